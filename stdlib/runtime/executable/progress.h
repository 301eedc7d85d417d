// The progress bar that a run of more than a second shows on a terminal.
#pragma once

#include "stdlib/runtime/host.h"

namespace dslc::runtime {

class Progress {
public:
  explicit Progress(Run &run) : run(run) {}
  ~Progress() { stop(); }

  /// Does nothing unless standard error is a terminal. A limit of 0 stands for none.
  void start(int32_t limit);
  void stop();
  void report(StrandCounts latest);
  /// Prints a line on standard error, clear of the bar.
  void say(const char *label, const char *text);
  /// Safe to call in a signal handler.
  void erase();

private:
  struct Estimate {
    double fraction = -1; ///< negative if it is unknown
    double seconds = 0;   ///< that this fraction took
  };

  void tick();
  Estimate estimate(double now);
  void draw(double now);
  void shareTerminalWithPrint();

  Run &run;
  int32_t stepLimit = 0;
  pthread_t thread{};
  bool running = false;
  FILE *printStream = nullptr;
  std::atomic<bool> visible = false;

  Mutex mutex; // guards the terminal, and what follows
  Condition stopped;
  bool stopping = false, printIsMidLine = false;
  StrandCounts counts;
  double startTime = 0, loopStartTime = 0;
  uint32_t loopSeen = 0;
};

} // namespace dslc::runtime

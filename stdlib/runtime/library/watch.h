// Tells the watcher of library.h how a run is getting on, and what it prints.
#pragma once

#include "stdlib/runtime/context.h"
#include "stdlib/runtime/formats/containers.h"

namespace dslc::runtime {

class WatchedRun final : public Run, Observer {
public:
  WatchedRun();

  /// Hands on what was printed. Only the run's own thread may call it.
  void flush();
  /// The caller's thread calls these two, whichever thread the run has.
  void report();
  /// False if the watcher has stopped the run.
  bool endCall();

private:
  void print(std::string_view text) override;
  void look() override;
  void send(std::string_view text, double seconds, double fraction, bool hasEnded);

  formats::Text printed;
  double flushTime = 0;
  // The caller's thread alone uses these.
  double startTime = 0, reportTime = 0, loopTime = 0;
  uint32_t loopSeen = 0;
  bool hasReported = false;
};

} // namespace dslc::runtime

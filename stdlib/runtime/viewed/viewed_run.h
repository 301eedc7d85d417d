// One run for the viewer, in a process of its own.
#pragma once

#include "stdlib/runtime/viewed/packets.h"

#include <optional>

namespace dslc::runtime {

class ViewedRun final : public Host, Observer {
public:
  using Host::Host;

  /// Runs with the inputs that the ports hold, and serves `commands` until they end.
  [[noreturn]] void serve(const char *serial, int32_t steps, const Options &options, int commands);

  bool publish(dsl_context &context, Port &output) override;
  int32_t nextRequest(dsl_context &context, StrandCounts latest) override;

private:
  void print(std::string_view text) override;
  void addState(Event &event);
  void showOutputs(bool isOver);
  void write(const char *name, const char *path);
  /// Gives the number of steps that are asked for, or 0 if the commands end.
  int32_t awaitSteps();
  void reportProgress();

  const char *serial = "";
  const Options *options = nullptr;
  int commands = -1;
  Run *run = nullptr;
  std::optional<Event> outputs;
  List<List<formats::Leaf>> shown; ///< for each port
  int64_t stepsWanted = 0;
  bool hasStepped = false, hasAskedForSnapshot = false;
  double seconds = 0;

  Mutex mutex; // guards what follows
  StrandCounts counts;
  Text printed;
  double resumed = 0; ///< 0 while it waits
};

} // namespace dslc::runtime

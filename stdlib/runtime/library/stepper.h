// Runs a program a few steps at a time. Compiled code cannot return in the middle of a run, so it
// gets a thread of its own, which takes turns with the caller's: only one of the two ever runs.
#pragma once

#include "stdlib/runtime/host.h"
#include "stdlib/runtime/library/watch.h"

#include <optional>

namespace dslc::runtime {

/// An `int` result is 0, or 1 after reportFault.
class Stepper : public Host {
public:
  enum class State { Unstarted, Paused, Done, Failed };

  using Host::Host;

  State state() const { return currentState; }
  StrandCounts counts() const { return latestCounts; }

  /// Starts the run if need be. It finishes when no strand is left active.
  int step(int32_t steps);
  /// Ends the run as a step limit would.
  int finish();
  /// Has a paused run publish its outputs.
  int snapshot();
  /// Abandons the run.
  void stop();

  int32_t nextRequest(dsl_context &context, StrandCounts counts) override;

protected:
  ~Stepper() = default;

private:
  enum class Order { Step, Snapshot, Finish, Abort };

  int give(Order newOrder);
  int start();
  void runProgram();
  void passTurn(bool toProgram);
  void awaitTurn(bool ofProgram);

  std::optional<WatchedRun> run;
  pthread_t thread{};
  Mutex mutex;
  Condition turnPassed;
  bool isProgramsTurn = false;

  State currentState = State::Unstarted;
  Text fault;
  Order order = Order::Step;
  int32_t stepsWanted = 0; // since the start
  bool hasStepped = false, snapshotIsTaken = false;
  StrandCounts latestCounts;
};

} // namespace dslc::runtime

#include "stdlib/runtime/library/stepper.h"

#include "stdlib/runtime/library/shared_state.h"
#include "stdlib/runtime/thread_pool.h"

#include <algorithm>

namespace dslc::runtime {

int Stepper::step(int32_t steps) {
  stepsWanted = latestCounts.steps + std::min(steps, INT32_MAX - latestCounts.steps);
  return give(Order::Step);
}

int Stepper::finish() { return give(Order::Finish); }

int Stepper::snapshot() {
  snapshotIsTaken = false;
  return give(Order::Snapshot);
}

void Stepper::stop() {
  if (currentState == State::Paused)
    give(Order::Abort);
  currentState = State::Unstarted;
  latestCounts = {};
  hasStepped = false;
  grid = {};
}

int Stepper::give(Order newOrder) {
  order = newOrder;
  if (currentState == State::Unstarted && start() != 0)
    return 1;
  if (currentState == State::Paused) {
    passTurn(true);
    awaitTurn(false);
  }
  bool isInterrupted = run && !run->endCall();
  if (isInterrupted && currentState == State::Paused)
    run->isInterrupted = false; // it has paused in time, and may go on
  if (currentState != State::Paused && run) {
    pthread_join(thread, nullptr);
    run.reset();
  }
  bool hasFailed = currentState == State::Failed && order != Order::Abort;
  return hasFailed || isInterrupted ? reportFault("%s", hasFailed ? fault.str() : "interrupted")
                                    : 0;
}

int Stepper::start() {
  run.emplace().host = this;
  auto body = [](void *stepper) -> void * {
    static_cast<Stepper *>(stepper)->runProgram();
    return nullptr;
  };
  if (!startThread(thread, body, this)) {
    run.reset();
    return reportFault("error: cannot start a thread for the program");
  }
  currentState = State::Paused;
  return 0;
}

void Stepper::runProgram() {
  awaitTurn(true);
  int32_t status = program.run(&run->root);
  bool hasFailed = run->conclude(status != 0 || !run->root.fault().empty()) != 0;
  fault = Text(run->root.fault());
  currentState = hasFailed ? State::Failed : State::Done;
  passTurn(false);
}

int32_t Stepper::nextRequest(dsl_context &context, StrandCounts counts) {
  latestCounts = counts;
  while (order != Order::Abort) {
    if (order == Order::Finish || (hasStepped && counts.active == 0)) {
      const char *problem = whyNoOutput(counts);
      if (!problem)
        return DSL_REQUEST_FINISH;
      context.addToFault(problem);
      break;
    }
    if (order == Order::Step && counts.steps < stepsWanted) {
      hasStepped = true;
      return stepsWanted == INT32_MAX ? INT32_MAX : stepsWanted - counts.steps;
    }
    if (order == Order::Snapshot && !std::exchange(snapshotIsTaken, true))
      return DSL_REQUEST_SNAPSHOT;
    passTurn(false);
    awaitTurn(true);
  }
  return DSL_REQUEST_ABORT;
}

void Stepper::passTurn(bool toProgram) {
  if (!toProgram)
    run->flush();
  Lock lock(mutex);
  isProgramsTurn = toProgram;
  turnPassed.wakeAll();
}

void Stepper::awaitTurn(bool ofProgram) {
  constexpr double napSeconds = 0.05;
  for (;; run->report()) {
    Lock lock(mutex);
    if (ofProgram || !run->observer)
      turnPassed.wait(mutex, [&] { return isProgramsTurn == ofProgram; });
    else if (isProgramsTurn)
      turnPassed.waitAtMost(mutex, napSeconds);
    if (isProgramsTurn == ofProgram)
      return;
  }
}

} // namespace dslc::runtime

#include "stdlib/runtime/viewed/viewed_run.h"

#include "stdlib/runtime/clock.h"
#include "stdlib/runtime/executable/ranks.h"
#include "stdlib/runtime/thread_pool.h"

#include <algorithm>
#include <sys/mman.h>
#include <unistd.h>

namespace dslc::runtime {

void ViewedRun::print(std::string_view text) {
  constexpr size_t kept = 8000;
  Lock lock(mutex);
  if (printed.append(text).size() > 2 * kept)
    printed = Text(printed.str() + printed.size() - kept);
}

void ViewedRun::addState(Event &event) {
  event.string("printed", printed.view()).number("steps", counts.steps);
  event.number("active", counts.active).number("stable", counts.stable);
}

void ViewedRun::reportProgress() {
  for (;;) {
    usleep(200000);
    Lock lock(mutex);
    if (resumed == 0)
      continue;
    Event event("progress", serial);
    addState(event);
    bool hasLimit = options->stepLimit > 0 && counts.steps > 0;
    event.number("fraction",
                 hasLimit ? double(counts.steps) / options->stepLimit : double(run->loopProgress));
    event.number("seconds", secondsNow() - resumed);
    event.send();
  }
}

bool ViewedRun::publish(dsl_context &context, Port &output) {
  double start = secondsNow();
  if (!outputs)
    outputs.emplace("outputs", serial).shape("grid", grid).open("ports", '[');
  List<formats::Leaf> &kept = shown[numberOf(output)];
  for (const formats::Leaf &leaf : kept)
    munmap(const_cast<void *>(leaf.data), leaf.shape.count() * sizeOf(leaf.scalar));
  kept.clear();
  if (!outputs->addPort(output, /*keeps=*/true)) {
    context.addToFault("error: there is not enough memory to show the outputs");
    return false;
  }
  for (const formats::Leaf &leaf : output.value.leaves)
    kept.add(leaf);
  seconds -= secondsNow() - start;
  return true;
}

void ViewedRun::showOutputs(bool isOver) {
  Lock lock(mutex);
  if (!outputs)
    outputs.emplace("outputs", serial).shape("grid", grid).open("ports", '[');
  outputs->close(']').string("space", files.space).number("isOver", isOver);
  outputs->number("seconds", seconds += secondsNow() - std::exchange(resumed, 0));
  addState(*outputs);
  outputs->send();
  outputs.reset();
}

void ViewedRun::write(const char *name, const char *path) {
  files.error.clear();
  const Port *port = findPort(name, &Port::isOutput);
  if (!port || shown[numberOf(*port)].empty())
    files.error.print("there is no output '%s'", name);
  else if (std::span<const formats::Leaf> leaves = shown[numberOf(*port)];
           port->isOfStrands() ? writeStrandOutput(files, port->type, leaves, {.grid = grid}, path,
                                                   options->writing)
                               : writeFile(files, port->type, leaves, path, options->writing))
    files.error.clear();
  Event event("written", serial);
  event.string("message", files.error.view());
  event.send();
}

int32_t ViewedRun::awaitSteps() {
  for (Command command; command.receive(commands);) {
    if (command.is("write", 4))
      write(command.words[2], command.words[3]);
    if (command.is("step", 3))
      return int32_t(std::clamp<long>(std::strtol(command.words[2], nullptr, 10), 1, INT32_MAX));
  }
  return 0;
}

int32_t ViewedRun::nextRequest(dsl_context &context, StrandCounts latest) {
  {
    Lock lock(mutex);
    counts = latest;
  }
  int64_t limit = options->stepLimit > 0 ? options->stepLimit : INT32_MAX;
  if (hasStepped && (latest.active == 0 || latest.steps >= limit)) {
    const char *fault = whyNoOutput(latest);
    context.addToFault(fault ? fault : "");
    return fault ? DSL_REQUEST_ABORT : DSL_REQUEST_FINISH;
  }
  if (latest.steps >= stepsWanted) {
    if (!std::exchange(hasAskedForSnapshot, true))
      return DSL_REQUEST_SNAPSHOT;
    showOutputs(/*isOver=*/false);
    int32_t more = awaitSteps();
    if (more == 0)
      return DSL_REQUEST_ABORT;
    stepsWanted += more;
    hasAskedForSnapshot = false;
    Lock lock(mutex);
    resumed = secondsNow();
  }
  hasStepped = true;
  int64_t end = std::min(stepsWanted, limit);
  return end == INT32_MAX ? INT32_MAX : int32_t(end - latest.steps);
}

void ViewedRun::serve(const char *ownSerial, int32_t steps, const Options &given, int socket) {
  ThreadPool pool;
  Ranks ranks(nullptr);
  Run own;
  own.host = this;
  own.ranks = &ranks;
  own.observer = this;
  own.pool = &pool;
  own.deviceChoice = given.device;
  own.threads = files.threads;
  own.isWatched = true;
  run = &own;
  serial = ownSerial;
  options = &given;
  commands = socket;
  stepsWanted = steps < 0 ? INT32_MAX : steps;
  shown.resize(ports.size());
  resumed = secondsNow();
  auto report = [](void *self) -> void * {
    static_cast<ViewedRun *>(self)->reportProgress();
    return nullptr;
  };
  pthread_t reporter;
  startThread(reporter, report, this);

  if (own.conclude(program.run(&own.root)) == 0 && own.root.fault().empty()) {
    showOutputs(/*isOver=*/true);
  } else {
    Lock lock(mutex);
    resumed = 0;
    Event event("failed", serial);
    addState(event);
    event.string("message", own.root.fault());
    event.send();
  }
  while (awaitSteps() > 0) {
  }
  _exit(0);
}

} // namespace dslc::runtime

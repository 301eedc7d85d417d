#include "stdlib/runtime/library/watch.h"

#include "stdlib/runtime/clock.h"
#include "stdlib/runtime/library/library.h"
#include "stdlib/runtime/library/shared_state.h"

namespace dslc::runtime {
namespace {

constexpr double tickSeconds = 0.05;
/// A loop that has lasted this long is taken to be the work that the user waits for.
constexpr double longLoopSeconds = 0.5;
constexpr size_t mostHeldBytes = 4096;

struct {
  int (*watcher)(const void *) = nullptr;
  int (*printer)(const void *) = nullptr;
  pthread_t thread{};
} hooks;

bool isWatchedThread() { return hooks.watcher && pthread_equal(pthread_self(), hooks.thread); }

} // namespace

WatchedRun::WatchedRun() {
  lendResources(*this);
  if (hooks.watcher)
    observer = this;
}

void WatchedRun::send(std::string_view text, double seconds, double fraction, bool hasEnded) {
  dsl_event event{text.data(), int64_t(text.size()), seconds, fraction, hasEnded};
  if ((isWatchedThread() ? hooks.watcher : hooks.printer)(&event) == 0)
    isInterrupted = true;
}

void WatchedRun::flush() {
  if (printed.empty())
    return;
  send(printed.view(), -1, -1, false);
  printed.clear();
  flushTime = secondsNow();
}

void WatchedRun::print(std::string_view text) {
  printed.append(text);
  if (printed.size() > mostHeldBytes ||
      (text.ends_with('\n') && secondsNow() > flushTime + tickSeconds))
    flush();
}

void WatchedRun::look() {
  if (!printed.empty() && secondsNow() > flushTime + tickSeconds)
    flush();
  report();
}

void WatchedRun::report() {
  if (!isWatchedThread())
    return;
  double now = secondsNow();
  if (startTime == 0)
    startTime = reportTime = loopTime = now;
  if (now < reportTime + tickSeconds)
    return;
  if (uint32_t loop = loopsStarted; std::exchange(loopSeen, loop) != loop)
    loopTime = now;
  bool isInLongLoop = loopSeen > 0 && now > loopTime + longLoopSeconds && loopProgress < 1;
  isWatched = hasReported = true;
  send({}, now - startTime, isInLongLoop ? loopProgress.load() : -1, false);
  reportTime = secondsNow();
}

bool WatchedRun::endCall() {
  startTime = 0;
  if (std::exchange(hasReported, false))
    send({}, -1, -1, true);
  return !isInterrupted;
}

} // namespace dslc::runtime

void dsl_set_watcher(int (*watcher)(const void *), size_t thread, int (*printer)(const void *)) {
  dslc::runtime::hooks = {watcher, printer, thread};
}

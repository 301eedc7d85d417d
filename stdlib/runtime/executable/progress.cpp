#include "stdlib/runtime/executable/progress.h"

#include "stdlib/runtime/clock.h"
#include "stdlib/runtime/thread_pool.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sys/ioctl.h>
#include <unistd.h>

namespace dslc::runtime {
namespace {

constexpr double quietSeconds = 1, tickSeconds = 0.1;
/// A loop that has lasted this long is taken to be the work that the user waits for.
constexpr double longLoopSeconds = 0.5;
constexpr int barWidth = 30;

void writeToTerminal(std::string_view text) {
  [[maybe_unused]] ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

bool isForegroundTerminal() {
  const char *kind = std::getenv("TERM");
  pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return isatty(STDERR_FILENO) && !(kind && std::strcmp(kind, "dumb") == 0) &&
         (foreground < 0 || foreground == getpgrp());
}

size_t terminalWidth() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void addDuration(Text &line, double time) {
  long seconds = std::lround(time);
  if (seconds >= 3600)
    line.print("%ld:%02ld:%02ld", seconds / 3600, seconds / 60 % 60, seconds % 60);
  else
    line.print("%ld:%02ld", seconds / 60, seconds % 60);
}

} // namespace

void Progress::start(int32_t limit) {
  if (!isForegroundTerminal())
    return;
  auto body = [](void *progress) -> void * {
    static_cast<Progress *>(progress)->tick();
    return nullptr;
  };
  stepLimit = limit;
  startTime = loopStartTime = secondsNow();
  running = startThread(thread, body, this);
  run.isWatched = running;
  if (running && !run.printTo && isatty(STDOUT_FILENO))
    shareTerminalWithPrint();
}

void Progress::shareTerminalWithPrint() {
  cookie_io_functions_t functions{};
  functions.write = [](void *cookie, const char *bytes, size_t count) -> ssize_t {
    auto &progress = *static_cast<Progress *>(cookie);
    Lock lock(progress.mutex);
    progress.erase();
    progress.printIsMidLine = count > 0 && bytes[count - 1] != '\n';
    return ssize_t(std::fwrite(bytes, 1, count, stdout));
  };
  run.printTo = printStream = fopencookie(this, "w", functions);
  if (printStream)
    setvbuf(printStream, nullptr, _IOLBF, BUFSIZ);
}

void Progress::stop() {
  if (!std::exchange(running, false))
    return;
  {
    Lock lock(mutex);
    stopping = true;
    stopped.wakeAll();
  }
  pthread_join(thread, nullptr);
  erase();
  if (printStream) {
    std::fclose(printStream);
    run.printTo = nullptr;
  }
}

void Progress::report(StrandCounts latest) {
  if (!running)
    return;
  Lock lock(mutex);
  counts = latest;
}

void Progress::say(const char *label, const char *text) {
  Lock lock(mutex);
  erase();
  std::fprintf(stderr, "%s%s\n", label, text);
}

void Progress::erase() {
  if (visible.exchange(false))
    writeToTerminal("\r\033[K");
}

void Progress::tick() {
  Lock lock(mutex);
  while (!stopping) {
    stopped.waitAtMost(mutex, tickSeconds);
    if (!stopping)
      draw(secondsNow());
  }
}

Progress::Estimate Progress::estimate(double now) {
  if (uint32_t loop = run.loopsStarted; loop != loopSeen) {
    loopSeen = loop;
    loopStartTime = now - tickSeconds / 2;
  }
  if (stepLimit > 0 && counts.steps > 0)
    return {double(counts.steps) / stepLimit, now - startTime};
  double loopFraction = run.loopProgress;
  if (now - loopStartTime >= longLoopSeconds && loopSeen > 0 && loopFraction < 1)
    return {loopFraction, now - loopStartTime};
  return {};
}

void Progress::draw(double now) {
  Estimate done = estimate(now);
  if (now - startTime < quietSeconds || printIsMidLine)
    return;
  Text line("\r");
  if (done.fraction >= 0) {
    line.append('[');
    for (int cell = 0; cell < barWidth; ++cell)
      line.append(cell + 1 <= done.fraction * barWidth ? '#' : '.');
    line.print("] %2d%%  ", int(100 * done.fraction));
  }
  addDuration(line, now - startTime);
  line.append(" elapsed");
  if (done.fraction > 0) {
    addDuration(line.append(", "), done.seconds * (1 - done.fraction) / done.fraction);
    line.append(" left");
  }
  if (counts.steps > 0)
    line.print(", step %d, %d active", counts.steps, counts.active);
  visible = true;
  writeToTerminal({line.str(), std::min(line.size(), terminalWidth())});
  writeToTerminal("\033[K");
}

} // namespace dslc::runtime

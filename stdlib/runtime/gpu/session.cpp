#include "stdlib/runtime/gpu/session.h"

#include "stdlib/runtime/clock.h"

#include <algorithm>
#include <cinttypes>

namespace dslc::runtime::gpu {
namespace {

/// A desktop's watchdog allows a launch about two seconds.
constexpr double launchSeconds = 0.05;
/// The host goes on without waiting for a launch that should take less.
constexpr double briefSeconds = 1e-3, leastSeconds = 1e-5;
/// Elements may differ in their work, so a quick part is trusted only so far.
constexpr double mostGrowth = 8;
/// A compute unit runs about so many items side by side.
constexpr int64_t itemsOfUnit = 2048;
/// The groups' scratch memory and faults may take this part of the device's, within a limit.
constexpr int64_t shareOfMemory = 32, mostBytesOfGroups = 1 << 30;

} // namespace

Session::Session(Device &device, Run &run, double secondsToOpen)
    : device(device), mirrors(device, run), run(run), isProfiled(std::getenv("DSLC_GPU_PROFILE")) {
  startingSeconds = secondsToOpen;
}

void Session::forget(const void *block) {
  Lock lock(Device::mutex);
  mirrors.forget(block);
}

void Session::describe(char *line, size_t room) const {
  std::snprintf(line, room,
                "device %s: %" PRId64 " kernels launched; %" PRId64
                " bytes copied to it, and %" PRId64 " from it; %.3f s to start it and load them",
                device.describe(CL_DEVICE_NAME).str(), launches, mirrors.sentBytes,
                mirrors.receivedBytes, startingSeconds);
}

void Session::end() {
  Lock lock(Device::mutex);
  if (queuedSeconds > 0)
    device.driver.clFinish(device.queue);
  std::ranges::sort(profile, std::greater(), &Timing::seconds);
  for (const Timing &timing : profile)
    std::fprintf(stderr, "%10.3f ms in %6" PRId64 " launches  %s\n", 1e3 * timing.seconds,
                 timing.launches, timing.place);
  for (Buffer *buffer : {&words, &faults, &scratch})
    device.release(*buffer);
  this->~Session();
  std::free(this);
}

bool Session::confirm(bool holds) {
  if (!holds && !std::exchange(hasFailed, true))
    run.root.addToFault(Text("error: ").append(device.error.view()).view());
  device.error.clear();
  return !hasFailed;
}

int64_t Session::addArgument(const void *base, bool writes) {
  int64_t offset = 0;
  confirm(!hasFailed && mirrors.offer(base, writes, arguments.add(), offset));
  return offset;
}

int32_t Session::launch(const Launch &wanted) {
  double start = secondsNow();
  Kernel *kernel = hasFailed ? nullptr : device.kernelFor(wanted.source);
  double loaded = secondsNow();
  startingSeconds += loaded - start;
  bool hasFaulted = false;
  bool ran = confirm(kernel && runInParts(*kernel, wanted, hasFaulted));
  if (isProfiled)
    record(wanted, secondsNow() - loaded);
  arguments.clear();
  ++launches;
  return ran ? int32_t(hasFaulted) : -1;
}

void Session::record(const Launch &wanted, double seconds) {
  Timing *timing = std::ranges::find_if(profile, [&](const Timing &own) {
    return own.source == wanted.source && own.place == wanted.place;
  });
  if (timing == profile.end())
    timing = &profile.add({wanted.source, wanted.place});
  ++timing->launches;
  timing->seconds += seconds;
}

bool Session::reserve(Buffer &buffer, int64_t bytes) {
  return buffer.bytes >= bytes || device.allocate(buffer, bytes);
}

bool Session::finish() {
  queuedSeconds = 0;
  return device.succeeded(device.driver.clFinish(device.queue), "finish its work");
}

/// The first launch is of the groups that the device runs side by side.
int32_t Session::groupsAtOnce(const Kernel &kernel, const Launch &wanted) const {
  double brief = kernel.workAtOnce > 0
                     ? kernel.workAtOnce / wanted.work * wanted.groups
                     : double(device.computeUnits * itemsOfUnit) / wanted.groupSize;
  int64_t bytes = wanted.scratchBytes + int64_t(8) * wanted.faultWords * wanted.groupSize;
  int64_t room = std::min(device.memoryBytes / shareOfMemory, mostBytesOfGroups);
  int64_t most =
      std::min<int64_t>(room / std::max<int64_t>(bytes, 1), INT32_MAX / wanted.groupSize);
  return int32_t(
      std::max(std::min(std::max(brief, double(device.computeUnits)), double(most)), 1.0));
}

bool Session::runInParts(Kernel &kernel, const Launch &wanted, bool &hasFaulted) {
  int64_t wordBytes = 8 * int64_t(wanted.wordCount);
  if (wanted.wordCount + arguments.size() > DSL_GPU_MOST_ARGUMENTS &&
      !(reserve(words, wordBytes) && device.write(words, 0, wanted.words, wordBytes)))
    return false;
  run.loopProgress = 0;
  ++run.loopsStarted;
  for (int32_t first = 0; first < wanted.groups && !hasFaulted;) {
    int32_t count = std::min(groupsAtOnce(kernel, wanted), wanted.groups - first);
    double work = wanted.work * count / wanted.groups, expected = work * kernel.secondsForWork;
    bool isTimed = expected == 0 || expected > briefSeconds || count < wanted.groups || isProfiled;
    if (!reserve(faults, int64_t(8) * count * wanted.groupSize * wanted.faultWords) ||
        !reserve(scratch, count * wanted.scratchBytes) ||
        (queuedSeconds > (isTimed ? 0 : launchSeconds) && !finish()))
      return false;
    double start = secondsNow();
    queuedSeconds += std::max(expected, leastSeconds);
    if (!enqueue(kernel, wanted, first, count) ||
        !(wanted.faultWords > 0 ? takeFault(wanted, hasFaulted) : !isTimed || finish()))
      return false;
    if (isTimed) {
      double seconds = std::max(secondsNow() - start, leastSeconds);
      double brief = work * std::min(launchSeconds / seconds, mostGrowth);
      kernel.secondsForWork = seconds / work;
      kernel.workAtOnce = seconds > launchSeconds ? brief : std::max(kernel.workAtOnce, brief);
    }
    first += count;
    run.loopProgress = float(first) / float(wanted.groups);
  }
  return true;
}

bool Session::takeFault(const Launch &wanted, bool &hasFaulted) {
  int32_t failed = INT32_MAX, none = INT32_MAX;
  int64_t bytes = 8 * int64_t(wanted.faultWords);
  queuedSeconds = 0;
  if (!device.read(device.faultStatus, 0, &failed, sizeof failed))
    return false;
  hasFaulted = failed != none;
  return !hasFaulted || (device.write(device.faultStatus, 0, &none, sizeof none) &&
                         device.read(faults, failed * bytes, wanted.words, bytes));
}

bool Session::enqueue(const Kernel &kernel, const Launch &wanted, int32_t first, int32_t count) {
  cl_uint position = 0;
  cl_int status = CL_SUCCESS;
  auto pass = [&](const void *value, size_t bytes) {
    if (status == CL_SUCCESS)
      status = device.driver.clSetKernelArg(kernel.handle, position++, bytes, value);
  };
  // Any buffer stands in for one that is not used.
  auto passBuffer = [&](cl_mem memory) {
    pass(static_cast<const void *>(memory ? &memory : &device.faultStatus.memory), sizeof(cl_mem));
  };
  pass(&first, sizeof first);
  passBuffer(device.faultStatus.memory);
  passBuffer(faults.memory);
  passBuffer(scratch.memory);
  pass(&wanted.scratchBytes, sizeof wanted.scratchBytes);
  passBuffer(words.memory);
  size_t direct = std::min<size_t>(wanted.wordCount, DSL_GPU_MOST_ARGUMENTS - arguments.size());
  for (const int64_t &word : std::span(wanted.words, direct))
    pass(&word, sizeof word);
  for (cl_mem argument : arguments)
    passBuffer(argument);
  size_t group = wanted.groupSize, items = count * group;
  if (status == CL_SUCCESS)
    status = device.driver.clEnqueueNDRangeKernel(device.queue, kernel.handle, 1, nullptr, &items,
                                                  &group, 0, nullptr, nullptr);
  return device.succeeded(status, "launch a kernel");
}

} // namespace dslc::runtime::gpu

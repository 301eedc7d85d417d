// The functions of abi.h that concern the GPU.
#include "stdlib/runtime/clock.h"
#include "stdlib/runtime/gpu/listing.h"
#include "stdlib/runtime/gpu/mirrors.h"

#include <algorithm>
#include <cinttypes>

namespace dslc::runtime::gpu {
namespace {

/// A desktop's watchdog allows a launch about two seconds.
constexpr double launchSeconds = 0.05;
constexpr int64_t fewestItemsAtOnce = 256;
/// For the items' scratch memory and faults.
constexpr int64_t mostBytesOfItems = 64 << 20;

struct Launch {
  const dsl_string *source;
  int32_t items;
  int64_t *words;
  int32_t wordCount, faultWords;
  int64_t scratchBytes;
};

class Session final : public DeviceUse {
public:
  Session(Device &device, Run &run) : device(device), mirrors(device, run), run(run) {}

  void forget(const void *block) override {
    Lock lock(Device::mutex);
    mirrors.forget(block);
  }

  void describe(char *line, size_t room) const override {
    std::snprintf(line, room,
                  "device %s: %" PRId64 " kernels launched; %" PRId64
                  " bytes copied to it, and %" PRId64 " from it",
                  device.describe(CL_DEVICE_NAME).str(), launches, mirrors.sentBytes,
                  mirrors.receivedBytes);
  }

  void end() override {
    Lock lock(Device::mutex);
    for (Buffer *buffer : {&words, &faults, &scratch})
      device.release(*buffer);
    this->~Session();
    std::free(this);
  }

  /// Moves the device's message to the run, if `holds` is false.
  bool confirm(bool holds) {
    if (!holds && !std::exchange(hasFailed, true))
      run.root.addToFault(Text("error: ").append(device.error.view()).view());
    device.error.clear();
    return !hasFailed;
  }

  int64_t addArgument(const void *base, bool writes) {
    int64_t offset = 0;
    confirm(!hasFailed && mirrors.offer(base, writes, arguments.add(), offset));
    return offset;
  }

  int32_t launch(const Launch &wanted) {
    Kernel *kernel = hasFailed ? nullptr : device.kernelFor(wanted.source);
    bool hasFaulted = false;
    bool ran = confirm(kernel && runInParts(*kernel, wanted, hasFaulted));
    arguments.clear();
    ++launches;
    return ran ? int32_t(hasFaulted) : -1;
  }

  Device &device;
  Mirrors mirrors;

private:
  bool reserve(Buffer &buffer, int64_t bytes) {
    return (buffer.memory && buffer.bytes >= bytes) || device.allocate(buffer, bytes);
  }

  bool runInParts(Kernel &kernel, const Launch &wanted, bool &hasFaulted) {
    int64_t faultBytes = 8 * int64_t(wanted.faultWords);
    int64_t most = std::max<int64_t>(
        mostBytesOfItems / std::max<int64_t>(wanted.scratchBytes + faultBytes, 1), 1);
    wanted.words[0] = INT32_MAX;
    if (!reserve(words, 8 * int64_t(wanted.wordCount)) ||
        !device.write(words, 0, wanted.words, 8 * int64_t(wanted.wordCount)))
      return false;
    run.loopProgress = 0;
    ++run.loopsStarted;
    for (int32_t first = 0; first < wanted.items;) {
      auto count = int32_t(std::min({kernel.itemsAtOnce, most, int64_t(wanted.items - first)}));
      int32_t failed = INT32_MAX;
      double start = secondsNow();
      if (!reserve(faults, count * faultBytes) || !reserve(scratch, count * wanted.scratchBytes) ||
          !enqueue(kernel, wanted, first, count) || !device.read(words, 0, &failed, sizeof failed))
        return false;
      if ((hasFaulted = failed != INT32_MAX))
        return device.read(faults, failed * faultBytes, wanted.words, faultBytes);
      // Items may differ in their work, so a quick part is trusted only so far.
      double growth = std::min(launchSeconds / std::max(secondsNow() - start, 1e-9), 4.0);
      if (growth < 1 || count == kernel.itemsAtOnce)
        kernel.itemsAtOnce = std::max(int64_t(count * growth), fewestItemsAtOnce);
      first += count;
      run.loopProgress = float(first) / float(wanted.items);
    }
    return true;
  }

  bool enqueue(const Kernel &kernel, const Launch &wanted, int32_t first, int32_t count) {
    cl_uint position = 0;
    cl_int status = CL_SUCCESS;
    auto pass = [&]<typename T>(const T &value) {
      if (status ==
          CL_SUCCESS) // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer passes as its handle
        status = device.driver.clSetKernelArg(kernel.handle, position++, sizeof(T),
                                              static_cast<const void *>(&value));
    };
    pass(first);
    pass(first + count);
    pass(words.memory);
    pass(faults.memory);
    pass(wanted.faultWords);
    pass(scratch.memory);
    pass(wanted.scratchBytes);
    for (cl_mem argument : arguments)
      pass(argument ? argument : scratch.memory);
    size_t items = (count + kernel.groupSize - 1) / kernel.groupSize * kernel.groupSize;
    if (status == CL_SUCCESS)
      status = device.driver.clEnqueueNDRangeKernel(device.queue, kernel.handle, 1, nullptr, &items,
                                                    &kernel.groupSize, 0, nullptr, nullptr);
    return device.succeeded(status, "launch a kernel");
  }

  Run &run;
  List<cl_mem> arguments; ///< of the next launch
  Buffer words, faults, scratch;
  int64_t launches = 0;
  bool hasFailed = false;
};

/// The run's session, with the device to itself.
struct Turn {
  explicit Turn(dsl_context *context) : session(*static_cast<Session *>(context->run.device)) {}

  Lock lock{Device::mutex};
  Session &session;
  Mirrors &mirrors = session.mirrors;
};

} // namespace

bool listDevices(Text &lines, Text &error) { return Device::list(lines, error); }

} // namespace dslc::runtime::gpu

using namespace dslc::runtime;
using gpu::Turn;

bool dsl_gpu_begin(dsl_context *context) {
  Run &run = context->run;
  if (run.device) // a batch calls its function for each row
    std::exchange(run.device, nullptr)->end();
  gpu::Text error;
  gpu::Device *device = nullptr;
  {
    Lock lock(gpu::Device::mutex);
    device =
        gpu::Device::open(run.deviceChoice ? run.deviceChoice : std::getenv("DSLC_DEVICE"), error);
  }
  if (device)
    run.device = new (dslc::formats::reallocateOrStop(nullptr, sizeof(gpu::Session)))
        gpu::Session(*device, run);
  else
    context->addToFault(gpu::Text("error: ").append(error.view()).view());
  return device != nullptr;
}

void dsl_gpu_track(dsl_context *context, const void *start, int64_t bytes, int32_t content) {
  Turn(context).mirrors.track(start, bytes, dsl_gpu_content(content));
}

bool dsl_gpu_fetch(dsl_context *context, const void *base, bool writes) {
  Turn turn(context);
  return turn.session.confirm(turn.mirrors.fetch(base, writes));
}

bool dsl_gpu_will_load(dsl_context *context, const void *base, void *place, int64_t bytes) {
  Turn turn(context);
  return turn.session.confirm(turn.mirrors.willLoad(base, place, bytes));
}

bool dsl_gpu_has_stored(dsl_context *context, const void *base, const void *place, int64_t bytes) {
  Turn turn(context);
  return turn.session.confirm(turn.mirrors.hasStored(base, place, bytes));
}

bool dsl_gpu_copy(dsl_context *context, const void *to_base, void *to, const void *from_base,
                  const void *from, int64_t bytes) {
  Turn turn(context);
  return turn.session.confirm(turn.mirrors.copy(to_base, to, from_base, from, bytes));
}

int64_t dsl_gpu_argument(dsl_context *context, const void *base, bool writes) {
  return Turn(context).session.addArgument(base, writes);
}

int32_t dsl_gpu_launch(dsl_context *context, const dsl_string *source, int32_t items, void *words,
                       int32_t word_count, int32_t fault_words, int64_t scratch_bytes) {
  return Turn(context).session.launch(
      {source, items, static_cast<int64_t *>(words), word_count, fault_words, scratch_bytes});
}

// One run's use of the device: its launches, and the copies of its arrays.
#pragma once

#include "stdlib/runtime/gpu/mirrors.h"

namespace dslc::runtime::gpu {

/// The arguments of `dsl_gpu_launch`.
struct Launch {
  const char *source, *place;
  int32_t groups, groupSize;
  double work;
  int64_t *words;
  int32_t wordCount, faultWords = 0;
  int64_t scratchBytes = 0;
};

class Session final : public DeviceUse {
public:
  Session(Device &device, Run &run, double secondsToOpen);

  void forget(const void *block) override;
  void describe(char *line, size_t room) const override;
  void end() override;

  /// Moves the device's message to the run, if `holds` is false.
  bool confirm(bool holds);
  int64_t addArgument(const void *base, bool writes);
  int32_t launch(const Launch &wanted);

  Device &device;
  Mirrors mirrors;

private:
  struct Timing {
    const char *source, *place;
    int64_t launches;
    double seconds;
  };

  bool reserve(Buffer &buffer, int64_t bytes);
  bool finish();
  int32_t groupsAtOnce(const Kernel &kernel, const Launch &wanted) const;
  bool runInParts(Kernel &kernel, const Launch &wanted, bool &hasFaulted);
  bool takeFault(const Launch &wanted, bool &hasFaulted);
  bool enqueue(const Kernel &kernel, const Launch &wanted, int32_t first, int32_t count);
  void record(const Launch &wanted, double seconds);

  Run &run;
  List<cl_mem> arguments; ///< of the next launch
  Buffer words, faults, scratch;
  int64_t launches = 0;
  double queuedSeconds = 0; ///< what the launches that nobody has waited for should take
  bool hasFailed = false;
  bool isProfiled;
  List<Timing> profile;
};

/// The run's session, with the device to itself.
struct Turn {
  explicit Turn(dsl_context *context) : session(*static_cast<Session *>(context->run.device)) {}

  Lock lock{Device::mutex};
  Session &session;
  Mirrors &mirrors = session.mirrors;
};

} // namespace dslc::runtime::gpu

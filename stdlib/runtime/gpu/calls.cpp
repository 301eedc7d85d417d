// The functions of abi.h that concern the GPU, but for those of ordering.cpp.
#include "stdlib/runtime/clock.h"
#include "stdlib/runtime/gpu/listing.h"
#include "stdlib/runtime/gpu/session.h"

namespace dslc::runtime::gpu {

bool listDevices(Text &lines, Text &error) { return Device::list(lines, error); }

} // namespace dslc::runtime::gpu

using namespace dslc::runtime;
using gpu::Turn;

bool dsl_gpu_begin(dsl_context *context) {
  Run &run = context->run;
  if (run.device) // a batch calls its function for each row
    std::exchange(run.device, nullptr)->end();
  gpu::Text error;
  double start = secondsNow();
  gpu::Device *device = nullptr;
  {
    Lock lock(gpu::Device::mutex);
    device =
        gpu::Device::open(run.deviceChoice ? run.deviceChoice : std::getenv("DSLC_DEVICE"), error);
  }
  if (device)
    run.device = new (dslc::formats::reallocateOrStop(nullptr, sizeof(gpu::Session)))
        gpu::Session(*device, run, secondsNow() - start);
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

bool dsl_gpu_is_away(dsl_context *context, const void *base, bool writes) {
  return Turn(context).mirrors.isAway(base, writes);
}

int32_t dsl_gpu_launch(dsl_context *context, const dsl_string *source, const dsl_string *place,
                       int32_t groups, int32_t group_size, double work, void *words,
                       int32_t word_count, int32_t fault_words, int64_t scratch_bytes) {
  return Turn(context).session.launch({source->bytes, place->bytes, groups, group_size, work,
                                       static_cast<int64_t *>(words), word_count, fault_words,
                                       scratch_bytes});
}

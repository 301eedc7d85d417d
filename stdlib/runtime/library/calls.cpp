// The start and the end of a call of an exported function.
#include "stdlib/runtime/library/library.h"
#include "stdlib/runtime/library/shared_state.h"
#include "stdlib/runtime/library/watch.h"

#include <memory>

using namespace dslc::runtime;

dsl_context *dsl_begin(dsl_call *call, const char *features) {
  static_assert(sizeof(WatchedRun) + alignof(WatchedRun) <= sizeof(dsl_call));
  if (!cpuCanRun(features))
    return nullptr;
  void *room = call;
  size_t bytes = sizeof *call;
  return &(new (std::align(alignof(WatchedRun), sizeof(WatchedRun), room, bytes)) WatchedRun)->root;
}

int dsl_end(dsl_context *context, int32_t status) {
  auto &run = static_cast<WatchedRun &>(context->run);
  run.flush();
  if (!run.endCall() && status == 0)
    status = !dsl_goes_on(context);
  int outcome = run.conclude(status);
  if (outcome != 0)
    reportFault("%s", context->fault().empty() ? "error: out of memory" : context->fault().data());
  run.~WatchedRun();
  return outcome;
}

// The start and the end of a call of an exported function.
#include "stdlib/runtime/library/library.h"
#include "stdlib/runtime/library/shared_state.h"

#include <memory>

using namespace dslc::runtime;

dsl_context *dsl_begin(dsl_call *call, const char *features) {
  static_assert(sizeof(Run) + alignof(Run) <= sizeof(dsl_call));
  if (!cpuCanRun(features))
    return nullptr;
  void *room = call;
  size_t bytes = sizeof *call;
  Run *run = new (std::align(alignof(Run), sizeof(Run), room, bytes)) Run;
  lendThreads(*run);
  return &run->root;
}

int dsl_end(dsl_context *context, int32_t status) {
  Run &run = context->run;
  int outcome = run.conclude(status);
  if (outcome != 0)
    reportFault("%s", context->fault().empty() ? "error: out of memory" : context->fault().data());
  run.~Run();
  return outcome;
}

#include "stdlib/runtime/library/shared_state.h"

#include "stdlib/runtime/cpu_features.h"
#include "stdlib/runtime/library/library.h"
#include "stdlib/runtime/thread_pool.h"

#include <algorithm>
#include <cstdarg>

namespace dslc::runtime {
namespace {

thread_local char lastMessage[1024];
std::atomic<int> threadLimit = 1;
/// Its destructor ends the threads before the library's code is unloaded.
constinit ThreadPool pool;
constinit LargeHeap::Reserve reserve;

} // namespace

int allowedThreads() { return threadLimit.load(std::memory_order_relaxed); }

void lendResources(Run &run) {
  run.heap.reserve = &reserve;
  run.pool = &pool;
  run.threads = allowedThreads();
}

int reportFault(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(lastMessage, sizeof lastMessage, format, arguments);
  va_end(arguments);
  return 1;
}

bool cpuCanRun(const char *features) {
  static std::atomic<const char *> approved = nullptr;
  if (approved.load(std::memory_order_relaxed) == features)
    return true;
  char message[256];
  if (!checkCpuFeatures(features, message)) {
    reportFault("error: %s", message);
    return false;
  }
  approved.store(features, std::memory_order_relaxed);
  return true;
}

} // namespace dslc::runtime

using namespace dslc::runtime;

const char *dsl_last_error() { return lastMessage; }

void dsl_set_threads(int count) {
  threadLimit = count > 0 ? std::min(count, maxThreads) : usableCores();
}

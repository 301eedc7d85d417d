// Shares the elements of a parallel loop among the threads of the run's pool.
#include "stdlib/runtime/context.h"
#include "stdlib/runtime/thread_pool.h"

#include <algorithm>
#include <new>

namespace dslc::runtime {
namespace {

/// Each turn takes this fraction of a thread's fair share of what is left: few turns at first, and
/// fine ones at the end, where they even out ragged work.
constexpr int turnsPerShare = 8;
constexpr int watchedTurns = 128; // so that a progress bar moves smoothly

class Loop {
public:
  Loop(dsl_context *caller, dsl_task task, const void *captures, int32_t count, void *workspace,
       int64_t workspaceBytes)
      : caller(caller), task(task), captures(captures), count(count), workspace(workspace),
        workspaceBytes(workspaceBytes), threads(std::min(caller->run.threads, count)) {}

  int32_t run() {
    Run &run = caller->run;
    auto job = [](void *loop, int helper) { static_cast<Loop *>(loop)->join(helper); };
    run.loopProgress.store(0, std::memory_order_relaxed);
    run.loopsStarted.fetch_add(1, std::memory_order_relaxed);
    caller->insideParallel = true;
    run.pool->run(job, this, threads - 1);
    caller->insideParallel = false;
    run.loopProgress.store(1, std::memory_order_relaxed);
    if (firstFailure && firstFailure != caller) {
      caller->clearFault();
      caller->addToFault(firstFailure->fault());
    }
    return firstFailure ? 1 : 0;
  }

private:
  void join(int helper) {
    if (helper < 0)
      return work(caller, workspace);
    if (next.load(std::memory_order_relaxed) == count)
      return;
    dsl_context *context = &caller->run.workers[helper];
    context->clearFault();
    // A helper that finds no memory leaves the work to the others.
    if (void *scratch = dsl_alloc(context, workspaceBytes)) {
      work(context, scratch);
      dsl_free(context, scratch);
    }
  }

  void work(dsl_context *context, void *scratch) {
    int turns = std::max(threads * turnsPerShare, caller->run.isWatched ? watchedTurns : 0);
    int32_t begin = next.load(std::memory_order_relaxed);
    while (begin < count) {
      int32_t end = begin + std::max(1, (count - begin) / turns);
      if (!next.compare_exchange_weak(begin, end, std::memory_order_relaxed))
        continue;
      if (task(context, captures, scratch, begin, end) != 0)
        return fail(context, begin);
      if (context == caller)
        caller->run.loopProgress.store(float(end) / float(count), std::memory_order_relaxed);
      begin = next.load(std::memory_order_relaxed);
    }
  }

  /// Ranges go out in order, so every lower one is already taken and will report too.
  void fail(dsl_context *context, int32_t begin) {
    next = count;
    Lock lock(mutex);
    if (!firstFailure || begin < firstFailedElement) {
      firstFailure = context;
      firstFailedElement = begin;
    }
  }

  dsl_context *const caller;
  const dsl_task task;
  const void *const captures;
  const int32_t count;
  void *const workspace;
  const int64_t workspaceBytes;
  const int threads;

  alignas(64) std::atomic<int32_t> next = 0;
  Mutex mutex;
  dsl_context *firstFailure = nullptr;
  int32_t firstFailedElement = 0;
};

bool makeWorkers(Run &run) {
  if (run.workers)
    return true;
  int count = run.threads - 1;
  void *memory = dsl_alloc(&run.root, count * int64_t(sizeof(dsl_context)));
  if (!memory)
    return false;
  run.workers = static_cast<dsl_context *>(memory);
  for (int number = 0; number < count; ++number)
    (new (run.workers + number) dsl_context(run))->insideParallel = true;
  return true;
}

} // namespace
} // namespace dslc::runtime

int32_t dsl_parallel(dsl_context *context, dsl_task task, const void *captures, int32_t count,
                     void *workspace, int64_t workspace_bytes) {
  using namespace dslc::runtime;
  if (count <= 0)
    return 0;
  Run &run = context->run;
  if (count == 1 || (run.threads == 1 && !run.isWatched) || context->insideParallel ||
      !makeWorkers(run))
    return task(context, captures, workspace, 0, count);
  return Loop(context, task, captures, count, workspace, workspace_bytes).run();
}

int32_t dsl_threads(dsl_context *context) {
  return context->insideParallel ? 1 : context->run.threads;
}

// Shares the elements of a parallel loop among the threads of the run's pool.
#include "stdlib/runtime/context.h"
#include "stdlib/runtime/thread_pool.h"

#include <algorithm>
#include <new>

namespace dslc::runtime {
namespace {

/// Each thread starts on a share of its own, so that it meets the same data in one loop after
/// another. Then it helps with the others, from the first on.
constexpr int mostShares = 64;
/// Each turn takes this fraction of what is left of a share: few turns at first, and fine ones at
/// the end, where they even out ragged work.
constexpr int turnsPerShare = 8;
constexpr int watchedTurns = 128; // so that a progress bar moves smoothly

class Loop {
public:
  Loop(dsl_context *caller, dsl_task task, const void *captures, int32_t count, void *workspace,
       int64_t workspaceBytes)
      : caller(caller), task(task), captures(captures), count(count), workspace(workspace),
        workspaceBytes(workspaceBytes), threads(std::min(caller->run.threads, count)),
        shareCount(std::min(threads, mostShares)) {
    for (int share = 0; share < shareCount; ++share)
      shares[share].next = startOf(share);
  }

  int32_t run() {
    Run &run = caller->run;
    auto job = [](void *loop, int helper) { static_cast<Loop *>(loop)->join(helper); };
    run.loopProgress.store(0, std::memory_order_relaxed);
    run.loopsStarted.fetch_add(1, std::memory_order_relaxed);
    caller->insideParallel = true;
    auto look = [](void *loop) { static_cast<Loop *>(loop)->caller->run.observer->look(); };
    run.pool->run(job, this, threads - 1, run.observer ? +look : nullptr);
    caller->insideParallel = false;
    run.loopProgress.store(1, std::memory_order_relaxed);
    if (firstFailure && firstFailure != caller) {
      caller->clearFault();
      caller->addToFault(firstFailure->fault());
    }
    return firstFailure ? 1 : 0;
  }

private:
  int32_t startOf(int share) const { return int32_t(int64_t(count) * share / shareCount); }

  void join(int helper) {
    if (helper < 0)
      return work(caller, workspace, 0);
    dsl_context *context = &caller->run.workers[helper];
    context->clearFault();
    // A helper that finds no memory leaves the work to the others.
    if (void *scratch = dsl_alloc(context, workspaceBytes)) {
      work(context, scratch, (helper + 1) % shareCount);
      dsl_free(context, scratch);
    }
  }

  void work(dsl_context *context, void *scratch, int own) {
    bool goesOn = workOn(own, context, scratch);
    for (int share = 0; goesOn && share < shareCount; ++share)
      goesOn = workOn(share, context, scratch);
  }

  /// False after a fault. The caller takes its ranges in order, so all those below one are run.
  bool workOn(int share, dsl_context *context, void *scratch) {
    int turns = std::max(turnsPerShare, caller->run.isWatched ? watchedTurns / shareCount : 0);
    std::atomic_ref next(shares[share].next);
    int32_t begin = next.load(std::memory_order_relaxed), stop = startOf(share + 1);
    while (begin < std::min(stop, firstFailedElement.load(std::memory_order_relaxed))) {
      int32_t end = begin + std::max(1, (stop - begin) / turns);
      if (!next.compare_exchange_weak(begin, end, std::memory_order_relaxed))
        continue;
      if (task(context, captures, scratch, begin, end) != 0) {
        fail(context, begin);
        return false;
      }
      if (context == caller)
        showProgress();
      begin = next.load(std::memory_order_relaxed);
    }
    return true;
  }

  void showProgress() {
    if (!caller->run.isWatched)
      return;
    int32_t taken = 0;
    for (int share = 0; share < shareCount; ++share)
      taken += std::atomic_ref(shares[share].next).load(std::memory_order_relaxed) - startOf(share);
    caller->run.loopProgress.store(float(taken) / float(count), std::memory_order_relaxed);
  }

  void fail(dsl_context *context, int32_t begin) {
    Lock lock(mutex);
    if (begin < firstFailedElement) {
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
  const int threads, shareCount;

  Mutex mutex;
  dsl_context *firstFailure = nullptr;
  std::atomic<int32_t> firstFailedElement = INT32_MAX;
  struct alignas(64) {
    int32_t next;
  } shares[mostShares];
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

#pragma once

#include "stdlib/runtime/mutex.h"

#include <atomic>
#include <cstdint>
#include <sys/types.h>

namespace dslc::runtime {

constexpr int maxThreads = 1024;

/// The number of cores that this process may use, by its affinity and its container's quota.
int usableCores();

/// Starts a thread that has a large stack and takes no asynchronous signal.
bool startThread(pthread_t &thread, void *(*body)(void *), void *argument);

/// Threads that help with one job at a time. They start when first needed.
class ThreadPool {
public:
  using Job = void (*)(void *argument, int helper);

  ~ThreadPool();

  /// Calls `job` as helper -1 on this thread, and as each of the helpers 0 to `helpers` - 1 that
  /// arrives before that call returns. So the job must not count on any: none comes if the pool is
  /// busy with another thread's job. It calls `whileWaiting` now and then if they take long to
  /// finish.
  void run(Job job, void *argument, int helpers, void (*whileWaiting)(void *argument) = nullptr);

private:
  struct Helper {
    ThreadPool *pool;
    int number;
    pthread_t thread;
    Helper *previous;
  };

  /// A condition that is spun on for a moment first, since jobs often come back to back.
  class Event {
  public:
    template <typename Predicate>
    void await(Predicate isDone, void (*meanwhile)(void *) = nullptr, void *argument = nullptr);
    bool hasSleepers() const { return sleepers > 0; }
    void announce();

  private:
    Mutex mutex;
    Condition condition;
    std::atomic<int> sleepers = 0;
  };

  void startHelpers(int count);
  void serve(int helper);
  bool enter();
  void leave();

  static constexpr uint32_t gateOpen = 1u << 31;
  std::atomic<uint32_t> gate = 0; // that flag, plus the number of helpers inside the job
  std::atomic<uint64_t> jobsPosted = 0;
  Job job = nullptr;
  void *argument = nullptr;
  int helpersWanted = 0;

  std::atomic<bool> busy = false, stopping = false;
  Event posted, drained;
  Helper *lastHelper = nullptr;
  pid_t process = 0; // the threads do not exist in a child of fork
};

} // namespace dslc::runtime

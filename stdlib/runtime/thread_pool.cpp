#include "stdlib/runtime/thread_pool.h"

#include "stdlib/runtime/clock.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <sched.h>
#include <unistd.h>
#include <utility>

namespace dslc::runtime {
namespace {

constexpr size_t stackBytes = 16 << 20;
constexpr double spinSeconds = 1e-3, napSeconds = 0.05;

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

int coresOfQuota() {
  long quota = 0, period = 0;
  if (FILE *file = std::fopen("/sys/fs/cgroup/cpu.max", "re")) {
    if (std::fscanf(file, "%ld %ld", &quota, &period) != 2)
      period = 0;
    std::fclose(file);
  }
  return period > 0 ? int(std::min<long>((quota + period - 1) / period, maxThreads)) : maxThreads;
}

} // namespace

int usableCores() {
  cpu_set_t cores;
  long count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                               : sysconf(_SC_NPROCESSORS_ONLN);
  return int(std::max<long>(1, std::min<long>(count, coresOfQuota())));
}

bool startThread(pthread_t &thread, void *(*body)(void *), void *argument) {
  sigset_t blocked, previous;
  sigfillset(&blocked);
  for (int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF})
    sigdelset(&blocked, signal);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  bool started = pthread_create(&thread, &attributes, body, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_attr_destroy(&attributes);
  return started;
}

template <typename Predicate>
void ThreadPool::Event::await(Predicate isDone, void (*meanwhile)(void *), void *argument) {
  if (isDone())
    return;
  for (double deadline = secondsNow() + spinSeconds; secondsNow() < deadline;) {
    for (int turn = 0; turn < 64; ++turn) {
      if (isDone())
        return;
      relax();
    }
    sched_yield(); // the thread that we wait for may want this core
  }
  for (; !isDone(); meanwhile ? meanwhile(argument) : void()) {
    Lock lock(mutex);
    ++sleepers;
    if (!meanwhile)
      condition.wait(mutex, isDone);
    else if (!isDone())
      condition.waitAtMost(mutex, napSeconds);
    --sleepers;
  }
}

void ThreadPool::Event::announce() {
  if (!hasSleepers())
    return;
  Lock lock(mutex);
  condition.wakeAll();
}

ThreadPool::~ThreadPool() {
  bool threadsExist = process == getpid();
  stopping = true;
  if (threadsExist)
    posted.announce();
  while (lastHelper) {
    if (threadsExist)
      pthread_join(lastHelper->thread, nullptr);
    std::free(std::exchange(lastHelper, lastHelper->previous));
  }
}

void ThreadPool::run(Job newJob, void *newArgument, int helpers, void (*whileWaiting)(void *)) {
  if (busy.exchange(true, std::memory_order_acquire))
    return newJob(newArgument, -1);
  startHelpers(helpers);
  job = newJob;
  argument = newArgument;
  helpersWanted = helpers;
  gate = gateOpen;
  ++jobsPosted;
  // A fork may have copied the event's mutex while a helper, absent here, held it.
  if (posted.hasSleepers() && process == getpid())
    posted.announce();

  job(argument, -1);

  gate &= ~gateOpen;
  drained.await([&] { return gate == 0; }, whileWaiting, argument);
  busy.store(false, std::memory_order_release);
}

/// Fewer may start, if the system refuses.
void ThreadPool::startHelpers(int count) {
  auto body = [](void *argument) -> void * {
    auto *helper = static_cast<Helper *>(argument);
    helper->pool->serve(helper->number);
    return nullptr;
  };
  for (int number = lastHelper ? lastHelper->number + 1 : 0; number < count; ++number) {
    if (number == 0)
      process = getpid();
    auto *helper = static_cast<Helper *>(std::malloc(sizeof(Helper)));
    if (!helper)
      return;
    *helper = {.pool = this, .number = number, .previous = lastHelper};
    if (process != getpid() || !startThread(helper->thread, body, helper))
      return std::free(helper);
    lastHelper = helper;
  }
}

void ThreadPool::serve(int helper) {
  for (uint64_t seen = 0;;) {
    posted.await([&] { return jobsPosted != seen || stopping; });
    if (stopping)
      return;
    seen = jobsPosted;
    if (!enter())
      continue;
    if (helper < helpersWanted)
      job(argument, helper);
    leave();
  }
}

bool ThreadPool::enter() {
  for (uint32_t state = gate; state & gateOpen;)
    if (gate.compare_exchange_weak(state, state + 1))
      return true;
  return false;
}

void ThreadPool::leave() {
  if (--gate == 0)
    drained.announce();
}

} // namespace dslc::runtime

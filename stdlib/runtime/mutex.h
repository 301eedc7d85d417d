// std::mutex would bring in the C++ library, which programs do not link.
#pragma once

#include <pthread.h>

namespace dslc::runtime {

class Mutex {
public:
  Mutex() = default;
  Mutex(const Mutex &) = delete;

private:
  friend class Lock;
  friend class Condition;
  pthread_mutex_t handle = PTHREAD_MUTEX_INITIALIZER;
};

class Lock {
public:
  explicit Lock(Mutex &mutex) : mutex(mutex) { pthread_mutex_lock(&mutex.handle); }
  Lock(const Lock &) = delete;
  ~Lock() { pthread_mutex_unlock(&mutex.handle); }

private:
  Mutex &mutex;
};

class Condition {
public:
  /// The caller holds `mutex`.
  template <typename Predicate> void wait(Mutex &mutex, Predicate isDone) {
    while (!isDone())
      pthread_cond_wait(&handle, &mutex.handle);
  }
  /// The caller holds `mutex`. It may wake early.
  void waitAtMost(Mutex &mutex, double seconds) {
    constexpr long second = 1'000'000'000;
    timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    long nanoseconds = end.tv_nsec + long(seconds * second);
    end = {end.tv_sec + nanoseconds / second, nanoseconds % second};
    pthread_cond_clockwait(&handle, &mutex.handle, CLOCK_MONOTONIC, &end);
  }
  void wakeAll() { pthread_cond_broadcast(&handle); }

private:
  pthread_cond_t handle = PTHREAD_COND_INITIALIZER;
};

} // namespace dslc::runtime

// The state of one call or run. It is cheap to make, and what it acquires is free at its end.
#pragma once

#include "stdlib/runtime/abi.h"
#include "stdlib/runtime/heap.h"

#include <cstdio>
#include <string_view>

namespace dslc::runtime {
class Host;
class Ranks;
class ThreadPool;
struct Run;
} // namespace dslc::runtime

struct alignas(64) dsl_context {
  explicit dsl_context(dslc::runtime::Run &run);

  /// The message of a fault. A NUL follows it.
  std::string_view fault() const { return {faultBytes ? faultBytes : "", size_t(faultLength)}; }
  void addToFault(std::string_view text);
  void clearFault();

  dslc::runtime::Run &run;
  dslc::runtime::ThreadHeap heap;
  bool insideParallel = false;

private:
  char *faultBytes = nullptr;
  int64_t faultLength = 0;
};

namespace dslc::runtime {

/// An open-addressed set of the strings that a run has made.
struct StringTable {
  Mutex mutex;
  const dsl_string **slots = nullptr;
  int64_t capacity = 0, count = 0;
};

/// A run's use of a GPU. It is virtual so that other programs link none of it.
class DeviceUse {
public:
  /// The heap block is about to be freed or to grow.
  virtual void forget(const void * /*block*/) {}
  virtual void describe(char * /*line*/, size_t /*room*/) const {}
  virtual void end() {}

  double startingSeconds = 0; ///< to open the device, and to build or load the kernels

protected:
  ~DeviceUse() = default;
};

/// A caller that follows a run while it lasts.
class Observer {
public:
  virtual void print(std::string_view /*text*/) {}
  /// The run's own thread calls it often, while it works and while it waits.
  virtual void look() {}

protected:
  ~Observer() = default;
};

struct Run {
  Run() : root(*this) {}
  ~Run() {
    if (device)
      device->end();
  }

  /// Turns the status of compiled code into the run's: 0, or 1 with a message in `root`.
  int32_t conclude(int32_t status);

  LargeHeap heap;
  StringTable strings;
  /// Set by an operation that has no way to report it.
  std::atomic<bool> ranOutOfMemory = false;
  std::atomic<bool> isInterrupted = false;

  Observer *observer = nullptr;
  Host *host = nullptr;       // serves a program's ports; null in a function's call
  Ranks *ranks = nullptr;     // null outside an executable
  FILE *printTo = nullptr;    // null for standard output
  ThreadPool *pool = nullptr; // may be null if `threads` is 1
  int threads = 1;
  DeviceUse *device = nullptr;
  const char *deviceChoice = nullptr;
  dsl_context *workers = nullptr; // `threads` - 1 of them, made when first needed
  /// How much of the current parallel loop is done, from 0 to 1. Any thread may read it.
  std::atomic<float> loopProgress = 0;
  std::atomic<uint32_t> loopsStarted = 0;
  std::atomic<bool> isWatched = false; // whether those two must be kept up even with one thread
  dsl_context root;
};

} // namespace dslc::runtime

inline dsl_context::dsl_context(dslc::runtime::Run &run) : run(run), heap(run.heap) {}

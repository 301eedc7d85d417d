// The copies on the device of one run's arrays. Each is made when a kernel first needs it, and
// nothing moves until the side that is out of date is about to be used.
#pragma once

#include "stdlib/runtime/context.h"
#include "stdlib/runtime/gpu/device.h"

namespace dslc::runtime::gpu {

/// Its functions are those of abi.h. As for `Device`, their caller holds the mutex.
class Mirrors {
public:
  Mirrors(Device &device, Run &run) : device(device), run(run) {}
  ~Mirrors();

  void track(const void *start, int64_t bytes, dsl_gpu_content content);
  void forget(const void *start);
  bool fetch(const void *base, bool writes);
  bool isOnlyOnDevice(const void *base) const;
  bool isAway(const void *base, bool writes) const;
  bool willLoad(const void *base, void *place, int64_t bytes);
  bool hasStored(const void *base, const void *place, int64_t bytes);
  bool copy(const void *toBase, void *to, const void *fromBase, const void *from, int64_t bytes);
  /// Gives the array's buffer, which is null if it is empty, and the offset of `base` in it.
  bool offer(const void *base, bool writes, cl_mem &memory, int64_t &offset);

  int64_t sentBytes = 0, receivedBytes = 0;

private:
  struct Array {
    char *start = nullptr;
    int64_t bytes = 0;
    dsl_gpu_content content = DSL_GPU_BLANK;
    Buffer buffer = {};
    bool onHost = false, onDevice = false; ///< which copies are current

    bool isReadOnly() const { return content != DSL_GPU_BLANK; }
    int64_t offsetOf(const void *place) const { return static_cast<const char *>(place) - start; }
  };

  /// The first that starts after this address.
  Array *after(const void *address) const;
  Array *find(const void *address) const;
  /// Looks in the heap and among the inputs too.
  Array *findOrTrack(const void *address);
  bool isEmptyArray(const void *address) const;
  void remove(Array *array);
  bool toHost(Array &array, bool writes);
  bool toDevice(Array &array, bool writes);
  bool send(const Array &array, const void *place, const void *from, int64_t bytes);
  bool receive(const Array &array, const void *place, void *to, int64_t bytes);

  Device &device;
  Run &run;
  List<Array> arrays; ///< by address; none is empty, and none overlap
  List<const void *> emptyArrays;
};

} // namespace dslc::runtime::gpu

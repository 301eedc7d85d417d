#include "stdlib/runtime/gpu/mirrors.h"

#include "stdlib/runtime/host.h"

#include <algorithm>
#include <cstring>

namespace dslc::runtime::gpu {

Mirrors::~Mirrors() {
  while (!arrays.empty())
    remove(&arrays.back());
}

Mirrors::Array *Mirrors::after(const void *address) const {
  return std::ranges::upper_bound(arrays, static_cast<const char *>(address),
                                  std::less<const char *>(), &Array::start);
}

Mirrors::Array *Mirrors::find(const void *address) const {
  Array *next = after(address);
  return next != arrays.begin() && next[-1].offsetOf(address) < next[-1].bytes ? next - 1 : nullptr;
}

void Mirrors::remove(Array *array) {
  if (array->content != DSL_GPU_CONSTANT)
    device.release(array->buffer);
  std::copy(array + 1, arrays.end(), array);
  arrays.resize(arrays.size() - 1);
}

void Mirrors::track(const void *start, int64_t bytes, dsl_gpu_content content) {
  if (!start || bytes <= 0) {
    if (!isEmptyArray(start))
      emptyArrays.add(start);
    return;
  }
  char *first = static_cast<char *>(const_cast<void *>(start)), *end = first + bytes;
  // Two arguments may share memory, as may two constants.
  for (Array *other = after(end - 1);
       other != arrays.begin() && other[-1].start + other[-1].bytes > first;
       other = after(end - 1)) {
    --other;
    if (other->start <= first && end <= other->start + other->bytes)
      return;
    first = std::min(first, other->start);
    end = std::max(end, other->start + other->bytes);
    remove(other);
  }
  size_t place = after(first) - arrays.begin();
  arrays.add({.start = first,
              .bytes = end - first,
              .content = content,
              .onHost = content != DSL_GPU_BLANK});
  std::rotate(arrays.begin() + place, arrays.end() - 1, arrays.end());
}

void Mirrors::forget(const void *start) {
  if (Array *array = find(start))
    remove(array);
}

bool Mirrors::isEmptyArray(const void *address) const {
  return !address || std::ranges::find(emptyArrays, address) != emptyArrays.end();
}

Mirrors::Array *Mirrors::findOrTrack(const void *address) {
  if (Array *known = find(address))
    return known;
  // The empty end of an array.
  if (Array *known = find(static_cast<const char *>(address) - 1);
      known && known->content == DSL_GPU_BLANK && known->start == run.heap.blockAround(address))
    return known;
  if (void *block = run.heap.blockAround(address)) {
    track(block, ThreadHeap::capacityOf(block), DSL_GPU_BLANK);
    find(block)->onHost = true;
    return find(block);
  }
  for (const Port &port : run.host ? std::span<Port>(run.host->ports) : std::span<Port>())
    for (const formats::Leaf &leaf : port.value.leaves) {
      int64_t bytes = leaf.shape.count() * int64_t(sizeOf(leaf.scalar));
      if (uintptr_t(address) - uintptr_t(leaf.data) <= uint64_t(bytes))
        track(leaf.data, bytes, DSL_GPU_READ_ONLY);
    }
  Array *found = find(address);
  return found || isEmptyArray(address) ? found : find(static_cast<const char *>(address) - 1);
}

bool Mirrors::send(const Array &array, const void *place, const void *from, int64_t bytes) {
  sentBytes += bytes;
  return device.write(array.buffer, array.offsetOf(place), from, bytes);
}

bool Mirrors::receive(const Array &array, const void *place, void *to, int64_t bytes) {
  receivedBytes += bytes;
  return device.read(array.buffer, array.offsetOf(place), to, bytes);
}

bool Mirrors::toHost(Array &array, bool writes) {
  if (array.onDevice && !array.onHost && !receive(array, array.start, array.start, array.bytes))
    return false;
  array.onHost = true;
  array.onDevice &= !writes || array.isReadOnly();
  return true;
}

bool Mirrors::toDevice(Array &array, bool writes) {
  if (!array.onDevice && array.content == DSL_GPU_CONSTANT)
    for (const Device::Constant &constant : device.constants)
      if (constant.address == array.start && constant.buffer.bytes >= array.bytes) {
        array.buffer = constant.buffer;
        array.onDevice = true;
      }
  if (!array.onDevice) {
    if ((!array.buffer.memory && !device.allocate(array.buffer, array.bytes)) ||
        (array.onHost && !send(array, array.start, array.start, array.bytes)))
      return false;
    if (array.content == DSL_GPU_CONSTANT)
      device.constants.add({array.start, array.buffer});
  }
  array.onDevice = true;
  array.onHost &= !writes || array.isReadOnly();
  return true;
}

bool Mirrors::offer(const void *base, bool writes, cl_mem &memory, int64_t &offset) {
  Array *array = base ? findOrTrack(base) : nullptr;
  if (!array && !isEmptyArray(base)) {
    device.error.append("a kernel uses an array of unknown extent; this is a fault in dslc");
    return false;
  }
  if (array && !toDevice(*array, writes))
    return false;
  memory = array ? array->buffer.memory : nullptr;
  offset = array ? array->offsetOf(base) : 0;
  return true;
}

bool Mirrors::fetch(const void *base, bool writes) {
  if (!base)
    return std::ranges::all_of(arrays, [&](Array &array) { return toHost(array, writes); });
  Array *array = find(base);
  return !array || toHost(*array, writes);
}

bool Mirrors::isOnlyOnDevice(const void *base) const {
  const Array *array = find(base);
  return array && array->onDevice && !array->onHost;
}

bool Mirrors::isAway(const void *base, bool writes) const {
  const Array *array = find(base);
  return array && array->bytes > DSL_GPU_SMALL_ARRAY_BYTES &&
         (!array->onHost || (writes && array->onDevice));
}

bool Mirrors::willLoad(const void *base, void *place, int64_t bytes) {
  Array *array = find(base);
  if (!array || array->onHost || !array->onDevice)
    return true;
  return array->bytes <= DSL_GPU_SMALL_ARRAY_BYTES ? toHost(*array, false)
                                                   : receive(*array, place, place, bytes);
}

bool Mirrors::hasStored(const void *base, const void *place, int64_t bytes) {
  Array *array = find(base);
  if (!array)
    return true;
  if (array->onDevice && (!array->onHost || array->bytes > DSL_GPU_SMALL_ARRAY_BYTES))
    return send(*array, place, place, bytes);
  return toHost(*array, true);
}

bool Mirrors::copy(const void *toBase, void *to, const void *fromBase, const void *from,
                   int64_t bytes) {
  if (bytes <= 0)
    return true;
  Array *target = find(toBase), *source = find(fromBase);
  bool isTargetAway = target && target->onDevice && !target->onHost;
  bool isSourceAway = source && source->onDevice && !source->onHost;
  bool overlaps = source == target &&
                  std::abs(static_cast<char *>(to) - static_cast<const char *>(from)) < bytes;
  if (!overlaps && target && source && source->onDevice && (isSourceAway || !target->onHost)) {
    target->onHost &= bytes < target->bytes; // or else nothing of it is left to send
    return toDevice(*target, true) &&
           device.succeeded(
               device.driver.clEnqueueCopyBuffer(device.queue, source->buffer.memory,
                                                 target->buffer.memory, source->offsetOf(from),
                                                 target->offsetOf(to), bytes, 0, nullptr, nullptr),
               "copy an array");
  }
  if (isSourceAway && !target)
    return receive(*source, from, to, bytes);
  if (source && !toHost(*source, false))
    return false;
  if (isTargetAway && !overlaps)
    return send(*target, to, from, bytes);
  if (target && !toHost(*target, true))
    return false;
  std::memmove(to, from, bytes);
  return true;
}

} // namespace dslc::runtime::gpu

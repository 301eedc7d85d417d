// The kernels of ordering.cpp. They take their arguments as those of a program do: the offset of
// each buffer, and then their own words.
#pragma once

namespace dslc::runtime::gpu {

#define DSLC_KERNEL                                                                                \
  "__kernel __attribute__((reqd_work_group_size(256, 1, 1)))\n"                                    \
  "void run(int first, __global int *status, __global long *faults, __global uchar *scratch,\n"    \
  "         long scratch_bytes, __global long *more_words,\n"

inline constexpr const char *ofFloats =
    "#define T float\n#define BITS uint\n#define as_bits as_uint\n#define DIGITS 23\n";
inline constexpr const char *ofDoubles =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#define T double\n#define BITS ulong\n#define as_bits as_ulong\n#define DIGITS 52\n";

inline constexpr const char *byValue =
    "#define T uchar\n#define precedes(a, b, points, dim) ((a) < (b))\n";

/// The numbers of points, along a Z-order curve through all space. The axis that decides is the one
/// on which two points differ in the highest binary place. So no bounds are needed, and outliers do
/// no harm.
inline constexpr const char *byPlace = R"(#define K int
bool precedes(int a, int b, __global const T *points, int dim) {
  int highest = -1;
  bool is_less = a < b, a_is_finite = true, b_is_finite = true;
  for (int axis = 0; axis < dim; ++axis) {
    T x = points[(long)a * dim + axis], y = points[(long)b * dim + axis];
    BITS u = as_bits(fabs(x)), v = as_bits(fabs(y));
    int place = (x < 0) != (y < 0) ? INT_MAX
                : u == v           ? -1
                : (int)(max(u, v) >> DIGITS) + min((int)(8 * sizeof(T) - 1 - clz(u ^ v)), DIGITS);
    if (place > highest) highest = place, is_less = x < y;
    a_is_finite &= isfinite(x) != 0;
    b_is_finite &= isfinite(y) != 0;
  }
  return a_is_finite && b_is_finite ? is_less : a_is_finite != b_is_finite ? a_is_finite : a < b;
}
)";

/// Batcher's bitonic network, with all comparisons in one direction, so that it needs no padding.
/// A step merges runs of `size`, comparing keys `stride` apart.
inline constexpr const char *sortHead = R"(
#define EXCHANGE(keys, pair, size, stride, end) { \
  long low = ((pair) & ~((stride) - 1)) * 2 + ((pair) & ((stride) - 1)); \
  long high = 2 * (stride) == (size) ? low ^ ((size) - 1) : low + (stride); \
  if (high < (end)) { \
    K a = keys[low], b = keys[high]; \
    if (precedes(b, a, points, (int)dim)) keys[low] = b, keys[high] = a; \
  } \
}
)" DSLC_KERNEL R"(long at_keys, long at_points, long count, long dim, long size, long stride,
         __global uchar *of_keys, __global uchar *of_points) {
  __global K *keys = (__global K *)(of_keys + at_keys);
  __global const T *points = (__global const T *)(of_points + at_points);
  long group = first + get_group_id(0);
  int item = get_local_id(0);
)";

inline constexpr const char *sortFar =
    "  EXCHANGE(keys, group * 256 + item, size, stride, count)\n}\n";

/// All the steps within blocks of 1024, for the runs from `size` up to the larger of it and a
/// block.
inline constexpr const char *sortNear = R"(  __local K block[1024];
  int end = (int)min(count - group * 1024, 1024L);
  for (int k = item; k < end; k += 256) block[k] = keys[group * 1024 + k];
  for (int run = (int)min(size, 2048L); run <= (size > 1024 ? 2048 : 1024); run *= 2)
    for (int apart = min(run, 1024) / 2; apart > 0; apart /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      EXCHANGE(block, item, run, apart, end)
      EXCHANGE(block, item + 256, run, apart, end)
    }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = item; k < end; k += 256) keys[group * 1024 + k] = block[k];
}
)";

/// Fills level 0 of an index, and repeats its order. With `counts` the order is first 0, 1, 2 and
/// so on. A point that is not finite goes where no search reaches.
inline constexpr const char *gatherPoints =
    DSLC_KERNEL R"(long at_index, long at_points, long at_copy, long count, long dim, long order_at,
         long level_at, long counts, __global uchar *of_index, __global uchar *of_points,
         __global uchar *of_copy) {
  __global int *order = (__global int *)(of_index + at_index + order_at);
  long entry = (long)first * 256 + get_global_id(0);
  if (counts && entry < count) order[entry] = (int)entry;
  if (counts || entry >= (count + 15) / 16 * 16) return;
  int number = order[min(entry, count - 1)];
  __global const T *point = (__global const T *)(of_points + at_points) + number * dim;
  __global T *to = (__global T *)(of_index + at_index + level_at) + entry / 16 * dim * 16 + entry % 16;
  bool is_finite = true;
  for (int axis = 0; axis < dim; ++axis) is_finite &= isfinite(point[axis]) != 0;
  for (int axis = 0; axis < dim; ++axis) to[16 * axis] = is_finite ? point[axis] : INFINITY;
  if (entry < count) ((__global int *)(of_copy + at_copy))[entry] = number;
}
)";

/// Fills a level of boxes from the one below, which has `sides` of 1 if it holds points.
inline constexpr const char *boundLevel =
    DSLC_KERNEL R"(long at_index, long count, long dim, long below_at, long sides, long level_at,
         __global uchar *of_index) {
  long entry = (long)first * 256 + get_global_id(0);
  if (entry >= (count + 15) / 16 * 16) return;
  __global const T *from = (__global const T *)(of_index + at_index + below_at) + min(entry, count - 1) * sides * dim * 16;
  __global T *to = (__global T *)(of_index + at_index + level_at) + entry / 16 * 2 * dim * 16 + entry % 16;
  for (int axis = 0; axis < dim; ++axis) {
    T low = INFINITY, high = -INFINITY;
    for (int child = 0; child < 16; ++child) {
      T least = from[16 * axis + child], greatest = from[16 * (axis + (sides - 1) * dim) + child];
      low = fmin(low, least);
      high = fmax(high, least < INFINITY ? greatest : -INFINITY);
    }
    to[16 * axis] = low;
    to[16 * (axis + dim)] = high;
  }
}
)";

/// One group adds up the sides of up to 4096 boxes of a level, and leaves that in the index.
inline constexpr const char *measureSpread =
    DSLC_KERNEL R"(long at_index, long count, long dim, long level_at, long result_at,
         __global uchar *of_index) {
  __local float sums[256];
  int item = get_local_id(0);
  long step = (count + 4095) / 4096;
  float sum = 0;
  for (long entry = item * step; entry < count; entry += 256 * step) {
    __global const T *box = (__global const T *)(of_index + at_index + level_at) + entry / 16 * 2 * dim * 16 + entry % 16;
    for (int axis = 0; axis < dim; ++axis) sum += fmax((float)(box[16 * (axis + dim)] - box[16 * axis]), 0.0f);
  }
  sums[item] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item > 0) return;
  for (int other = 1; other < 256; ++other) sum += sums[other];
  *(__global float *)(of_index + at_index + result_at) = sum;
}
)";

} // namespace dslc::runtime::gpu

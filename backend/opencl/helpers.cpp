#include "backend/opencl/helpers.h"

#include "backend/c/expression.h"
#include "backend/library/c_text.h"
#include "stdlib/runtime/abi.h"

#include <cstring>

namespace dslc::backend::opencl {

const char *const dialectOfC = R"(#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define bool uchar
#define int8_t char
#define int16_t short
#define int32_t int
#define int64_t long
#define uint8_t uchar
#define uint16_t ushort
#define uint32_t uint
#define uint64_t ulong
#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define INT64_MIN LONG_MIN
#define INT64_MAX LONG_MAX
#define UINT8_MAX UCHAR_MAX
#define UINT16_MAX USHRT_MAX
#define UINT32_MAX UINT_MAX
#define UINT64_MAX ULONG_MAX
#undef NULL
#define NULL 0
#define dsl_context __local long
#define dsl_barrier(context) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define dsl_fail(context, status) \
  { atomic_min((volatile __global int *)(status), (int)get_global_id(0)); goto rejoin; }
#define dsl_rejoin(context) rejoin:
#define memcpy(to, from, size) \
  for (uint k = 0; k < (size); ++k) ((uchar *)(to))[k] = ((const uchar *)(from))[k]
#define fabsf fabs
#define fmodf fmod
)";

namespace {

// In these texts $0 is the scalar's name in the IR, and $1 its type.

constexpr const char *fused = "#define dsl_fused_$0(context, a, b, c) fma(a, b, c)\n";
constexpr const char *shared = "#define dsl_shared_$0(context, at) ((__local $1 *)context)[at]\n";
constexpr const char *share =
    "#define dsl_share_$0(context, at, value) ((__local $1 *)context)[at] = (value)\n";

constexpr const char *wideAtomics = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n";

// These add `amount` at `place`, which is in the address space $2. $3 starts the names of the
// atomic functions, and $4 is an integer as wide as the scalar.
constexpr const char *integerAddition = "  $3_add((volatile $2 $1 *)place, amount);\n";
constexpr const char *floatAddition = R"(  $4 seen = 0, expected;
  do {
    expected = seen;
    seen = $3_cmpxchg((volatile $2 $4 *)place, expected, as_$4(as_$1(expected) + amount));
  } while (seen != expected);
)";

/// OpenCL has no atomic addition of floats, but NVIDIA's GPUs do; of doubles from Pascal on.
constexpr const char *nativeAddition = R"(#if DSL_NVIDIA_GENERATION >= 6
  asm volatile("red.global.add.$0 [%0], %1;" : : "l"(place), "$1"(amount) : "memory");
#else
$2#endif
)";

constexpr const char *scatter =
    "void dsl_scatter_$0(dsl_context *context, __global void *place, $1 amount) {\n$2}\n";
constexpr const char *tally = R"(void dsl_tally_$0(dsl_context *context, int at, $1 amount) {
  __local $1 *place = (__local $1 *)context + at;
$2}
)";

/// Walks the tree of stdlib/runtime/index.h, whose fields `Index_T` repeats. A query holds a window
/// of $2 of its candidates, which moves when a later one is read. $4 is a vector of four scalars.
constexpr const char *search = R"(typedef struct {
  int dim;
  uchar is_wide;
  int level_count, entry_counts[8];
  ulong groups[8], address;
} Index_$0;
typedef struct {
  $1 centre[3], reach;
  int count, first, slots[$2];
} Query_$0;

/* A bit for each entry of the group that is within reach, and holds a slot from `slot` on. */
uint meeting_$0(__global const Index_$0 *index, int dim, $4 ball, int slot, int level, int group) {
  int sides = level > 0 ? 2 : 1;
  __global const $4 *low =
      (__global const $4 *)((__global const uchar *)index + (index->groups[level] - index->address)) +
      (long)group * sides * dim * 4;
  __global const $4 *high = low + (sides - 1) * dim * 4;
  uint bits = 0;
  for (int part = 0; part < 4; ++part) {
    $4 squares = 0;
    for (int axis = 0; axis < dim; ++axis) {
      $1 at = axis == 0 ? ball.x : axis == 1 ? ball.y : ball.z;
      $4 gap = fmax(fmax(low[4 * axis + part] - at, at - high[4 * axis + part]), ($4)0);
      squares += gap * gap;
    }
    bits |= (uint)((squares.x <= ball.w) | (squares.y <= ball.w) << 1 | (squares.z <= ball.w) << 2 |
                   (squares.w <= ball.w) << 3) << 4 * part;
  }
  int first = max((slot >> 4 * level) - 16 * group, 0), end = min(index->entry_counts[level] - 16 * group, 16);
  return bits & ((1u << end) - 1) & ~0u << first;
}

/* Keeps the candidates from `slot` on, but for the first `skipped`, and counts up to `most`. */
int scan_$0(__global const Index_$0 *index, int dim, __global Query_$0 *query, int slot, int skipped, int most) {
  $4 ball = ($4)(query->centre[0], query->centre[1], query->centre[2], query->reach);
  int found = -skipped, levels = index->level_count, level = levels - 1, group = 0;
  uint waiting[8];
  while (slot < index->entry_counts[0] && found < most) {
    uint bits = meeting_$0(index, dim, ball, slot, level, group);
    for (; level == 0 && bits; bits &= bits - 1, ++found)
      if (found >= 0 && found < $2) query->slots[found] = 16 * group + 31 - clz(bits & -bits);
    for (; !bits && level + 1 < levels; group /= 16) bits = waiting[++level];
    if (!bits) break;
    waiting[level--] = bits & (bits - 1);
    group = 16 * group + 31 - clz(bits & -bits);
  }
  return found;
}

void dsl_search_$0(dsl_context *context, __global void *index, __global void *room, int dim, $1 x, $1 y, $1 z, $1 radius) {
  __global Query_$0 *query = (__global Query_$0 *)room;
  query->centre[0] = x;
  query->centre[1] = y;
  query->centre[2] = z;
  query->reach = radius * radius * (1 + 16 * $3_EPSILON) + $3_MIN; /* for the program's own rounding */
  query->first = 0;
  query->count = radius > 0 ? scan_$0((__global const Index_$0 *)index, dim, query, 0, 0, INT_MAX) : 0;
}

/* Item 0 is the count. */
int dsl_found_$0(dsl_context *context, __global void *tree, __global void *room, int item) {
  __global const Index_$0 *index = (__global const Index_$0 *)tree;
  __global Query_$0 *query = (__global Query_$0 *)room;
  if (item-- == 0) return query->count;
  if (item < query->first || item >= query->first + $2) {
    bool follows = item == query->first + $2;
    scan_$0(index, index->dim, query, follows ? query->slots[$2 - 1] + 1 : 0, follows ? 0 : item, $2);
    query->first = item;
  }
  return query->slots[item - query->first];
}
)";
constexpr int slotsOfQuery = (DSL_GPU_QUERY_BYTES - 4 * 8 - 2 * 4) / 4;

} // namespace

std::string helperNamed(llvm::StringRef name) {
  auto [stem, end] = name.drop_front(std::strlen("dsl_")).split('_');
  if (end.empty())
    return "";
  auto scalar = ir::Scalar::Bool;
  while (end != ir::nameOf(scalar))
    scalar = static_cast<ir::Scalar>(static_cast<int>(scalar) + 1);
  std::string suffix = end.str(), type = c::typeName(scalar);
  bool isWide = ir::byteSize(scalar) == 8;
  if (stem == "search")
    return fill(search,
                {suffix, type, std::to_string(slotsOfQuery), isWide ? "DBL" : "FLT", type + "4"});
  if (stem == "found")
    return "";
  if (stem != "scatter" && stem != "tally")
    return fill(stem == "fused" ? fused : stem == "shared" ? shared : share, {suffix, type});
  bool isGlobal = stem == "scatter";
  std::string addition = fill(ir::isFloat(scalar) ? floatAddition : integerAddition,
                              {suffix, type, isGlobal ? "__global" : "__local",
                               isWide ? "atom" : "atomic", isWide ? "long" : "int"});
  if (isGlobal && ir::isFloat(scalar))
    addition = fill(nativeAddition, {suffix, isWide ? "d" : "f", addition});
  return (isWide ? wideAtomics : "") + fill(isGlobal ? scatter : tally, {suffix, type, addition});
}

} // namespace dslc::backend::opencl

#include "backend/opencl/helpers.h"

#include "backend/c/expression.h"
#include "backend/library/c_text.h"
#include "stdlib/runtime/abi.h"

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
#define dsl_context void
#define memcpy(to, from, size) \
  for (uint k = 0; k < (size); ++k) ((uchar *)(to))[k] = ((const uchar *)(from))[k]
#define fabsf fabs
#define fmodf fmod
)";

namespace {

constexpr const char *fused = "$1 dsl_fused_$0($1 a, $1 b, $1 c) { return fma(a, b, c); }\n";

constexpr const char *wideAtomics = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n";

constexpr const char *integerScatter = R"(void dsl_scatter_$0(__global void *place, $1 amount) {
  $2_add((volatile __global $1 *)place, amount);
}
)";

constexpr const char *floatScatter = R"(void dsl_scatter_$0(__global void *place, $1 amount) {
  $3 seen = 0, expected;
  do {
    expected = seen;
    seen = $2_cmpxchg((volatile __global $3 *)place, expected, as_$3(as_$1(expected) + amount));
  } while (seen != expected);
}
)";

/// Walks the tree of stdlib/runtime/index.h, whose fields `Index_T` repeats. A query holds a window
/// of its candidates, which moves when a later one is read.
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

bool meets_$0(__global const Index_$0 *index, __global const Query_$0 *query, int level, int entry) {
  int dim = index->dim, sides = level > 0 ? 2 : 1;
  __global const $1 *low = (__global const $1 *)((__global const uchar *)index + (index->groups[level] - index->address)) +
                           (long)(entry / 16) * sides * dim * 16 + entry % 16;
  $1 squares = 0;
  for (int axis = 0; axis < dim; ++axis) {
    $1 at = query->centre[axis], gap = fmax(fmax(low[16 * axis] - at, at - low[16 * (axis + (sides - 1) * dim)]), ($1)0);
    squares += gap * gap;
  }
  return squares <= query->reach;
}

/* Keeps the candidates from `slot` on, but for the first `skipped`, and counts up to `most`. */
int scan_$0(__global const Index_$0 *index, __global Query_$0 *query, long slot, int skipped, int most) {
  int found = -skipped;
  while (slot < index->entry_counts[0] && found < most) {
    int level = 0;
    while (level + 1 < index->level_count && (slot >> 4 * level & 15) == 0) ++level;
    while (level >= 0 && meets_$0(index, query, level, (int)(slot >> 4 * level))) --level;
    if (level < 0 && found >= 0 && found < $2) query->slots[found] = (int)slot;
    found += level < 0;
    slot += 1L << 4 * max(level, 0);
  }
  return found;
}

void dsl_search_$0(__global void *index, __global void *room, $1 x, $1 y, $1 z, $1 radius) {
  __global Query_$0 *query = (__global Query_$0 *)room;
  query->centre[0] = x;
  query->centre[1] = y;
  query->centre[2] = z;
  query->reach = radius * radius * (1 + 16 * $3_EPSILON) + $3_MIN; /* for the program's own rounding */
  query->first = 0;
  query->count = radius > 0 ? scan_$0((__global const Index_$0 *)index, query, 0, 0, INT_MAX) : 0;
}

/* Item 0 is the count. */
int dsl_found_$0(__global void *index, __global void *room, int item) {
  __global Query_$0 *query = (__global Query_$0 *)room;
  if (item-- == 0) return query->count;
  if (item < query->first || item >= query->first + $2) {
    bool follows = item == query->first + $2;
    scan_$0((__global const Index_$0 *)index, query, follows ? query->slots[$2 - 1] + 1 : 0, follows ? 0 : item, $2);
    query->first = item;
  }
  return query->slots[item - query->first];
}
)";
constexpr int slotsOfQuery = (DSL_GPU_QUERY_BYTES - 4 * 8 - 2 * 4) / 4;

} // namespace

std::string helperNamed(const std::string &name, ir::Scalar scalar) {
  std::string suffix = ir::nameOf(scalar), type = c::typeName(scalar);
  bool isWide = ir::byteSize(scalar) == 8;
  if (name.starts_with("dsl_fused_"))
    return fill(fused, {suffix, type});
  if (name.starts_with("dsl_search_"))
    return fill(search, {suffix, type, std::to_string(slotsOfQuery), isWide ? "DBL" : "FLT"});
  if (name.starts_with("dsl_scatter_"))
    return (isWide ? wideAtomics : "") +
           fill(ir::isFloat(scalar) ? floatScatter : integerScatter,
                {suffix, type, isWide ? "atom" : "atomic", isWide ? "long" : "int"});
  return "";
}

} // namespace dslc::backend::opencl

#include "frontend/check/tensors/sorting.h"

#include "frontend/check/operations.h"

namespace dslc::checker {
namespace {

/// A vector of static length up to this is sorted by minima and maxima, which can run in SIMD
/// lanes, and of which a selection keeps only those that it needs.
constexpr int64_t longestNetwork = 64;

bool holdsKeys(const Value &value) {
  return value.is(Kind::Tensor) && value.type.rank() == 1 &&
         (value.type.scalar == Scalar::I32 || value.type.scalar == Scalar::I64);
}

bool suitsNetwork(const ir::Value *keys) {
  return keys->type.shape[0] > 0 && keys->type.shape[0] <= longestNetwork;
}

/// Batcher's odd-even merge sort.
ir::Value *throughNetwork(Context &c, ir::Value *keys) {
  ir::Values at = coordinatesOf(c, keys);
  for (size_t run = 1; run < at.size(); run *= 2)
    for (size_t gap = run; gap > 0; gap /= 2)
      for (size_t low = 0, high = gap; high < at.size(); ++low, ++high)
        if (low / (2 * run) == high / (2 * run) && low / gap % 2 == (gap == run ? 0 : 1))
          std::tie(at[low], at[high]) =
              std::tuple{c.b.min(at[low], at[high]), c.b.max(at[low], at[high])};
  return c.b.array(at);
}

Value sort(Context &c, const Call &call) {
  if (!holdsKeys(call.arguments[0]))
    return cannotApply(c, call);
  ir::Value *keys = call.arguments[0].leaf();
  return Value::of(suitsNetwork(keys) ? throughNetwork(c, keys)
                                      : c.b.create(ir::Opcode::Sort, keys, keys->type)[0]);
}

/// The index is not checked.
Value nth(Context &c, const Call &call) {
  if (!holdsKeys(call.arguments[0]) || !call.arguments[1].type.isInteger())
    return cannotApply(c, call);
  ir::Value *keys = call.arguments[0].leaf();
  ir::Value *index = c.b.convert(call.arguments[1].leaf(), Scalar::I32);
  return Value::of(suitsNetwork(keys)
                       ? c.b.extract(throughNetwork(c, keys), index)
                       : c.b.create(ir::Opcode::Nth, {keys, index}, keys->type.element())[0]);
}

} // namespace

void defineSorting(Context &c) {
  defineBuiltin(c, "_sort", {"keys"}, sort);
  defineBuiltin(c, "_nth", {"keys", "index"}, nth);
}

} // namespace dslc::checker

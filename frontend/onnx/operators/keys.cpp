#include "frontend/onnx/operators/keys.h"

#include <bit>
#include <cmath>

namespace dslc::onnx {

Keys::Keys(Node &node, const ir::Constant &keys) {
  require(keys.type().count() > 0, "it has no keys or categories");
  keys.type().scalar == Scalar::Str ? hash(node, keys) : sort(node, keys);
}

/// As `onnx.find_hashed` searches.
void Keys::hash(Node &node, const ir::Constant &keys) {
  int64_t count = keys.type().count();
  Sizes slots(std::bit_ceil<uint64_t>(2 * count), count);
  for (int64_t place = 0; place < count; ++place) {
    uint32_t hash = 2166136261;
    for (char byte : keys.at(place).asString())
      hash = (hash ^ static_cast<uint8_t>(byte)) * 16777619;
    size_t at = (hash ^ hash >> 16) % slots.size();
    while (slots[at] < count && keys.at(slots[at]) != keys.at(place))
      at = (at + 1) % slots.size();
    areDistinct &= slots[at] == count;
    slots[at] = std::min(slots[at], place);
  }
  before = cat("onnx.find_hashed(", node.constant(keys, "keys"), ", ",
               node.constant(Scalar::I32, {std::ssize(slots)}, slots, "slots"), ", ");
  after = ")";
}

void Keys::sort(Node &node, const ir::Constant &keys) {
  Scalar scalar = keys.type().scalar;
  auto isBefore = [&](int64_t a, int64_t b) {
    ir::Constant p = keys.at(a), q = keys.at(b);
    if (!ir::isFloat(scalar))
      return p.asInteger() < q.asInteger();
    return !std::isnan(p.asReal()) && !(p.asReal() >= q.asReal());
  };
  int64_t count = keys.type().count();
  Sizes order = sequence(0, count);
  std::ranges::stable_sort(order, isBefore);
  areDistinct = std::ranges::adjacent_find(order, std::not_fn(isBefore)) == order.end();
  Value sorted = node.constant(
      tabulate(scalar, {count}, [&](int64_t at) { return keys.at(order[at]); }), "keys");
  bool wasSorted = std::ranges::is_sorted(order);
  order.push_back(count);
  before =
      cat(wasSorted ? "int32(" : cat(node.constant(Scalar::I32, {count + 1}, order, "places"), "["),
          "onnx.find_key(", sorted, ", ");
  after = wasSorted ? "))" : ")]";
}

} // namespace dslc::onnx

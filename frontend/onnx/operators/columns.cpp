#include "frontend/onnx/operators/columns.h"

#include <cmath>

namespace dslc::onnx {
namespace {

bool hasColumns(const Value &x) {
  return x.columns && x.columns->name == x.text && x.shape[0] == x.columns->rows;
}

Value withColumns(Value x, Columns columns) {
  columns.name = x.text;
  x.columns = std::make_shared<Columns>(std::move(columns));
  return x;
}

} // namespace

Value asOneHot(Node &node, const Value &hot, const Value &places) {
  if (places.rank() == 0 || !isStatic(slice(places.shape, 1)))
    return hot;
  Size rows = places.shape[0];
  Value table = reshape(node, places, {rows, countOf(slice(places.shape, 1))});
  return withColumns(hot, {rows, {{table, hot.size(-1).value()}}});
}

Value keepingColumns(const Value &reshaped, const Value &source) {
  bool isKnown = source.columns && source.columns->name == source.text;
  return isKnown ? withColumns(reshaped, *source.columns) : reshaped;
}

Value withColumnsOf(Node &node, const Value &joined, const Value &left, const Value &right) {
  if ((!hasColumns(left) && !hasColumns(right)) || !isStatic(slice(joined.shape, 1)))
    return joined;
  Columns all{joined.shape[0]};
  for (const Value &x : {left, right})
    if (hasColumns(x))
      llvm::append_range(all.parts, x.columns->parts);
    else
      all.parts.push_back({reshape(node, x, {x.shape[0], countOf(slice(x.shape, 1))})});
  return withColumns(joined, std::move(all));
}

std::optional<Value> multiplyColumns(Node &node, const Value &x, const Value &weights) {
  if (x.rank() != 2 || !hasColumns(x) || !weights.constant || weights.rank() != 2 ||
      weights.shape[0] != x.shape[1] || weights.count() == 0)
    return std::nullopt;
  std::vector<double> all = realsOf(*weights.constant);
  if (!llvm::all_of(all, [](double weight) { return std::isfinite(weight); }))
    return std::nullopt;
  int64_t results = weights.shape[1].value();
  auto next = all.begin();
  Words terms;
  for (const auto &[values, categories] : x.columns->parts) {
    int64_t count = values.shape[1].value(), each = std::max<int64_t>(categories, 1) * results;
    std::vector<double> own;
    for (int64_t column = 0; column < count; ++column, next += each) {
      own.insert(own.end(), next, next + each);
      own.resize(own.size() + (categories > 0 ? results : 0));
    }
    if (categories == 0) {
      terms.push_back(
          multiply(node, values, node.constant(x.scalar, {count, results}, own, "weights")).text);
      continue;
    }
    Value table = node.constant(x.scalar, {count, categories + 1, results}, own, "weights");
    std::string weight = table.at({"k", values.at({"i0", "k"}), "i1"});
    terms.push_back(node.define(x.scalar, Loops("i", {x.shape[0], results}),
                                Loops("k", {count}).reduce("sum", weight))
                        .text);
  }
  return node.define(x.scalar, {x.shape[0], results}, join(terms, " + "), "product");
}

} // namespace dslc::onnx

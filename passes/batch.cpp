#include "passes/batch.h"

#include "ir/analysis.h"
#include "ir/ports.h"
#include "ir/rewriter.h"

#include <llvm/ADT/DenseSet.h>

namespace dslc::passes {
namespace {

using namespace ir;

/// A row with a tensor this large fills the lanes and the cache by itself.
constexpr int64_t largestRowTensor = 1 << 14;

/// The size of the largest static array that depends on the arguments.
int64_t largestVaryingArray(const Block &body) {
  llvm::DenseSet<const Value *> varying(body.arguments.begin(), body.arguments.end());
  int64_t largest = 0;
  auto note = [&](ValueRange values) {
    for (const Value *value : values)
      if (value->type.isStatic())
        largest = std::max(largest, value->type.count());
  };
  note(body.arguments);
  note(body.yields);
  for (const auto &op : body.ops) {
    // A variable may be given a varying value later.
    if (op->opcode != Opcode::Var &&
        llvm::none_of(usedValues(*op), [&](const Value *used) { return varying.contains(used); }))
      continue;
    varying.insert(op->results.begin(), op->results.end());
    walk(*op, [&](const Op &inner) {
      if (inner.opcode == Opcode::Map || inner.opcode == Opcode::Accumulate)
        note(inner.results);
    });
  }
  return largest;
}

bool gainsFromBatching(const Function &function) {
  const Block &body = *function.body;
  auto isPlain = [](const Value *leaf) {
    return leaf->type.isStatic() && leaf->type.scalar != Scalar::Str &&
           leaf->type.scalar != Scalar::Ptr;
  };
  return function.exported && sizeParameterCount(function) == 0 && !body.yields.empty() &&
         llvm::all_of(body.arguments, isPlain) && llvm::all_of(body.yields, isPlain) &&
         largestVaryingArray(body) <= largestRowTensor;
}

Function batched(const Function &function) {
  const Block &body = *function.body;
  Types parameters{Scalar::I32};
  parameters.append(body.arguments.size() + body.yields.size(), Scalar::Ptr);

  Rewriter b;
  b.location = function.location;
  auto mapRows = [&](ValueRange arguments) {
    Value *rows = arguments[0];
    Values columns;
    for (auto [leaf, pointer] : llvm::zip(body.arguments, arguments.drop_front()))
      columns.push_back(b.load(leaf->type.stacked({dynamicExtent}), pointer, b.i32(0), rows, View));
    Values results = b.map(rows, [&](ValueRange row) {
      Values leaves;
      for (Value *column : columns)
        leaves.push_back(b.extract(column, row));
      return b.inlineBlock(body, leaves);
    });
    for (auto [result, pointer] : llvm::zip(results, arguments.take_back(results.size())))
      b.create(Opcode::Store, {pointer, b.i32(0), result}, {}, {.flags = Exclusive});
    return Values();
  };
  return {.name = function.name + ".batch",
          .exported = true,
          .body = b.makeBlock(parameters, mapRows),
          .location = function.location};
}

} // namespace

void addBatchFunctions(Module &module) {
  for (size_t at = 0, count = module.functions.size(); at < count; ++at)
    if (gainsFromBatching(module.functions[at]))
      module.functions.push_back(batched(module.functions[at]));
}

} // namespace dslc::passes

#include "ir/rewriter.h"

#include "ir/index/sizes.h"

namespace dslc::ir {

void Rewriter::rewrite(Function &function) {
  function.body = cloneBlock(*function.body);
  replacements_.clear();
}

Value *Rewriter::lookup(Value *old) const {
  Value *replacement = replacements_.lookup(old);
  return replacement ? replacement : old;
}

Values Rewriter::lookup(ValueRange old) const {
  Values values;
  for (Value *value : old)
    values.push_back(lookup(value));
  return values;
}

void Rewriter::bind(const Value *old, Value *replacement) {
  replacements_[old] = replacement;
  if (!replacement->name && !replacement->constant())
    replacement->name = old->name;
}

void Rewriter::bind(ValueRange old, ValueRange replacements) {
  assert(old.size() == replacements.size());
  for (size_t i = 0; i < old.size(); ++i)
    bind(old[i], replacements[i]);
}

Values Rewriter::inlineBlock(const Block &block, ValueRange arguments) {
  bind(block.arguments, arguments);
  Location outer = location;
  for (const auto &op : block.ops) {
    location = op->location.file ? op->location : outer;
    visit(*op);
  }
  location = outer;
  return lookup(block.yields);
}

std::unique_ptr<Block> Rewriter::cloneBlock(const Block &block) {
  return makeBlock(typesOf(block.arguments),
                   [&](ValueRange arguments) { return inlineBlock(block, arguments); });
}

Values Rewriter::clone(const Op &op) {
  Values operands = lookup(op.operands);
  Regions regions;
  for (const auto &region : op.regions)
    regions.push_back(cloneBlock(*region));
  if (op.opcode == Opcode::Map)
    for (auto [position, element] : llvm::enumerate(op.region().yields))
      if (!element->type.isStatic() && isSizedOutside(op.region(), element))
        sizeElement(*regions[0], position, lookup(elementExtents(element)));
  Values results =
      create(op.opcode, operands, typesOf(op.results), op.attributes, std::move(regions));
  bind(op.results, results);
  return results;
}

} // namespace dslc::ir

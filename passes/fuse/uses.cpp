#include "passes/fuse/uses.h"

namespace dslc::passes::fusion {

using namespace ir;

bool mayOverwrite(const Op &op, const Value *array) {
  switch (op.opcode) {
  case Opcode::Update:
  case Opcode::Sort:
  case Opcode::Nth:
  case Opcode::Append: return op.operands[0] == array;
  case Opcode::For:
  case Opcode::Loop:
  case Opcode::Accumulate: return array->type.isArray() && llvm::is_contained(op.operands, array);
  default: return false;
  }
}

void Uses::scan(const Block &block) {
  for (const auto &op : block.ops) {
    int position = ++count_;
    hasViews_ |= op->opcode == Opcode::Load && op->has(View);
    if (op->is(Writes) && !op->has(Extern))
      writes_.push_back(position);
    for (const Value *operand : op->operands) {
      if (!operand->type.isArray() || op->opcode == Opcode::Extent)
        continue;
      OfArray &uses = arrays_[operand];
      ++uses.count;
      if (op->opcode == Opcode::Extract)
        uses.loads.push_back(op.get());
      else
        uses.isNeededWhole = true;
      if (mayOverwrite(*op, operand))
        uses.overwrites.push_back(position);
    }
    for (const auto &region : op->regions)
      scan(*region);
    spans_[op.get()] = {position, count_};
  }
  for (const Value *yielded : block.yields)
    if (yielded->type.isArray()) {
      arrays_[yielded].isNeededWhole = true;
      ++arrays_[yielded].count;
    }
}

bool Uses::mayDelay(const Value *array, ValueRange sources) {
  const Op *reader = of(array).loads.back();
  int lastLoad = spans_[reader].first;
  while (reader->parent != array->block())
    reader = reader->parent->parent;
  return mayDelay(array, sources, lastLoad, spans_[reader].last);
}

bool Uses::mayDelayTo(const Value *array, ValueRange sources, const Op &reader) {
  return mayDelay(array, sources, spans_[&reader].last, spans_[&reader].last);
}

bool Uses::mayDelay(const Value *array, ValueRange sources, int lastLoad, int end) {
  int first = spans_[array->op].last;
  auto anyBefore = [&](const std::vector<int> &positions, int last) {
    auto next = llvm::upper_bound(positions, first);
    return next != positions.end() && *next <= last;
  };
  // In a loop, a write after the load comes before the next turn's.
  if (hasViews_ && !sources.empty() && anyBefore(writes_, end))
    return false;
  return llvm::none_of(
      sources, [&](const Value *source) { return anyBefore(of(source).overwrites, lastLoad); });
}

} // namespace dslc::passes::fusion

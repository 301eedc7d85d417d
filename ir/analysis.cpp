#include "ir/analysis.h"

#include "ir/index/sizes.h"

#include <llvm/ADT/DenseSet.h>

namespace dslc::ir {
namespace {

/// Collects the values that are used without having been seen before.
struct FreeValues {
  llvm::SmallDenseSet<const Value *, 64> seen;
  Values found;

  void use(ValueRange values) {
    for (Value *value : values)
      if (seen.insert(value).second)
        found.push_back(value);
  }
  void scan(const Op &op) {
    use(op.operands);
    for (const auto &region : op.regions)
      scan(*region);
    // A map needs the extents of its elements before it runs, even of one that it does not make.
    for (const Value *element : op.opcode == Opcode::Map ? op.region().yields : ValueRange())
      for (Value *extent : elementExtents(element))
        if (extent)
          use(extent);
    seen.insert(op.results.begin(), op.results.end());
  }
  void scan(const Block &block) {
    seen.insert(block.arguments.begin(), block.arguments.end());
    for (const auto &op : block.ops)
      scan(*op);
    use(block.yields);
  }
};

} // namespace

void walk(const Block &block, llvm::function_ref<void(const Op &)> visit) {
  for (const auto &op : block.ops)
    walk(*op, visit);
}

void walk(const Op &op, llvm::function_ref<void(const Op &)> visit) {
  visit(op);
  for (const auto &region : op.regions)
    walk(*region, visit);
}

bool contains(const Block &block, Opcode opcode) {
  bool found = false;
  walk(block, [&](const Op &op) { found |= op.opcode == opcode; });
  return found;
}

bool isLoop(const Op &op) { return op.opcode == Opcode::For || op.opcode == Opcode::Loop; }

bool isAccess(const Op &op) {
  return llvm::is_contained(
      {Opcode::Extract, Opcode::Update, Opcode::AddAt, Opcode::StoreAt, Opcode::ReadAt}, op.opcode);
}

bool encloses(const Block &outer, const Block *inner) {
  while (inner && inner != &outer)
    inner = inner->parent ? inner->parent->parent : nullptr;
  return inner != nullptr;
}

bool isDefinedWithin(const Value *value, const Block &block) {
  return encloses(block, value->block());
}

Values freeValues(const Block &block) {
  FreeValues values;
  values.scan(block);
  return std::move(values.found);
}

Values usedValues(const Op &op) {
  FreeValues values;
  values.scan(op);
  return std::move(values.found);
}

unsigned effectsOf(const Op &op) {
  unsigned effects = 0;
  walk(op, [&](const Op &inner) {
    unsigned traits = infoOf(inner.opcode).traits & (Partial | orderedEffects);
    if (inner.opcode == Opcode::Call && inner.has(Extern)) {
      bool onPointers = false;
      for (const Value *operand : inner.operands)
        onPointers |= operand->type.scalar == Scalar::Ptr;
      traits = onPointers ? traits : Partial;
    }
    if (inner.opcode == Opcode::Rows && inner.operands[0]->type.scalar == Scalar::Ptr)
      traits |= Reads;
    if ((traits & Accumulates) || inner.opcode == Opcode::ReadAt)
      for (const auto &region : op.regions)
        if (isDefinedWithin(inner.operands[0], *region))
          traits = Partial;
    effects |= traits;
  });
  return effects;
}

void replaceUses(Block &block, const llvm::DenseMap<const Value *, Value *> &replacements) {
  auto replace = [&](Values &values) {
    for (Value *&value : values)
      if (Value *replacement = replacements.lookup(value))
        value = replacement;
  };
  for (auto &op : block.ops) {
    replace(op->operands);
    for (auto &region : op->regions)
      replaceUses(*region, replacements);
  }
  replace(block.yields);
}

int64_t sizeOf(const Block &block) {
  int64_t size = 0;
  walk(block, [&](const Op &op) { size += op.opcode != Opcode::Const; });
  return size;
}

} // namespace dslc::ir

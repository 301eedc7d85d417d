#include "passes/contraction.h"

namespace dslc::passes {

using namespace ir;

namespace {

bool reducesToScalars(const Op &op) {
  return (isReduction(op) || op.opcode == Opcode::For) && !op.results.empty() &&
         llvm::none_of(op.results, [](const Value *total) { return total->type.isArray(); });
}

bool isProduct(const Value *term) {
  const Op *op = term->op;
  if (op && op->opcode == Opcode::Add)
    return isProduct(op->operands[1]) || op->operands[0]->definedBy(Opcode::Mul);
  if (op && op->opcode == Opcode::Map)
    return op->attributes.combine[term->position] == Combine::Add &&
           isProduct(op->region().yields[term->position]);
  return op && (op->opcode == Opcode::Mul || op->opcode == Opcode::Scale) &&
         op->operands[0] != op->operands[1];
}

} // namespace

bool isCheapReduction(const Op &op) {
  // A longer body overlaps with itself, and a shorter loop is over before latency matters.
  constexpr int64_t mostOps = 120;
  constexpr double leastWork = 32;
  if (!reducesToScalars(op) || sizeOf(op.region()) > mostOps || workOf(op) < leastWork)
    return false;
  bool isCheap = (effectsOf(op) & orderedEffects) == 0;
  walk(op.region(), [&](const Op &inner) {
    isCheap &= !inner.is(Costly) && (inner.opcode != Opcode::Map || isReduction(inner));
  });
  return isCheap;
}

std::vector<const Op *> cheapSums(const Block &block) {
  std::vector<const Op *> sums;
  for (const auto &op : block.ops)
    if (op->opcode == Opcode::Map && isCheapReduction(*op))
      sums.push_back(op.get());
  return sums;
}

bool sumsProducts(const Op &op) {
  return isReduction(op) && (effectsOf(op) & orderedEffects) == 0 &&
         llvm::all_of(op.results, [](const Value *total) {
           return !total->type.isArray() && isFloat(total->type.scalar) && isProduct(total);
         });
}

std::optional<Contraction> Contraction::of(const Op &map) {
  if (map.opcode != Opcode::Map)
    return std::nullopt;
  std::vector<const Op *> found;
  for (const auto &op : map.region().ops)
    if (isCheapReduction(*op))
      found.push_back(op.get());
  return found.empty() ? std::nullopt : std::optional(Contraction(map, found));
}

Contraction::Contraction(const Op &map, llvm::ArrayRef<const Op *> reductions)
    : map(&map), reductions(reductions) {
  for (const Op *reduction : reductions)
    walk(*reduction, [&](const Op &op) {
      if (op.opcode == Opcode::Extract && !isView(op))
        loads.push_back(&op);
    });
}

int Contraction::sharingAxes() const {
  // A shorter axis fills neither a register nor a tile.
  constexpr double shortestSide = 8;
  return static_cast<int>(llvm::count_if(map->region().arguments, [&](const Value *counter) {
    Dependents along(map->region(), counter);
    size_t differing =
        llvm::count_if(loads, [&](const Op *load) { return along.contains(load->result()); });
    return differing > 0 && differing < loads.size() &&
           tripsOf(map->operands[counter->position]) >= shortestSide;
  }));
}

} // namespace dslc::passes

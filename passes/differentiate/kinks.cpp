#include "passes/differentiate/kinks.h"

#include "ir/analysis.h"
#include "passes/differentiate/signs.h"

#include <cmath>
#include <set>

namespace dslc::passes::derivatives {

using namespace ir;

namespace {

/// Where a number comes from, but for its sign: a constant, or a value and a digest of the constant
/// indices into it.
using Origin = std::pair<const Value *, double>;

Origin originOf(const Value *value) {
  if (std::optional<double> known = numberOf(value))
    return {nullptr, std::abs(*known)};
  double digest = 0;
  while (const Op *op = value->op) {
    if (op->opcode == Opcode::Extract)
      for (const Value *index : op->operandsFrom(1))
        digest = index->integer() ? 1021 * digest + double(*index->integer() + 1) : digest;
    if (op->opcode == Opcode::Extract || op->opcode == Opcode::Neg)
      value = op->operands[0];
    else if (op->opcode == Opcode::Map && op->attributes.combine[value->position] == Combine::Stack)
      value = op->region().yields[value->position];
    else
      break;
  }
  return {value, digest};
}

/// The two numbers that are equal at the kink of an `abs`, a `min` or a `max`.
using Kink = std::pair<Origin, Origin>;

Kink kinkOf(const Op &op) {
  const Origin zero{nullptr, 0};
  Origin a = originOf(op.operands[0]);
  Origin b = op.opcode == Opcode::Abs ? zero : originOf(op.operands[1]);
  if (a == zero)
    std::swap(a, b);
  if (const Op *difference = a.first && b == zero ? a.first->definedBy(Opcode::Sub) : nullptr) {
    a = originOf(difference->operands[0]);
    b = originOf(difference->operands[1]);
  }
  return {std::min(a, b), std::max(a, b)};
}

} // namespace

llvm::DenseSet<const Op *> findSharedKinks(const Block &body, const Activity &activity) {
  std::set<std::pair<Opcode, Kink>> kinks;
  std::vector<const Op *> choices;
  walk(body, [&](const Op &op) {
    bool chooses = op.opcode == Opcode::Min || op.opcode == Opcode::Max;
    if ((!chooses && op.opcode != Opcode::Abs) || !activity.isActive(op))
      return;
    kinks.insert({op.opcode, kinkOf(op)});
    if (chooses)
      choices.push_back(&op);
  });
  llvm::DenseSet<const Op *> shared;
  for (const Op *choice : choices) {
    Opcode opposite = choice->opcode == Opcode::Min ? Opcode::Max : Opcode::Min;
    bool hasBound =
        !activity.isActive(choice->operands[0]) || !activity.isActive(choice->operands[1]);
    Kink kink = kinkOf(*choice);
    if (kinks.contains({Opcode::Abs, kink}) || (hasBound && kinks.contains({opposite, kink})))
      shared.insert(choice);
  }
  return shared;
}

} // namespace dslc::passes::derivatives

// Where each lane reads four neighbouring floats, one short load per lane and a transposition are
// several times as fast as four gathers.
#include "ir/analysis.h"
#include "passes/lanes/widener.h"

namespace dslc::passes {

using namespace ir;

namespace {

constexpr int rowLength = 4;

/// An offset as a value plus a constant.
std::pair<const Value *, int64_t> split(const Value *offset) {
  const Op *sum = offset->definedBy(Opcode::Add);
  if (sum && sum->operands[1]->integer())
    return {sum->operands[0], *sum->operands[1]->integer()};
  return {offset, 0};
}

/// The loads of the row that starts at `first`, if nothing before them guards or changes it.
std::vector<const Op *> rowFrom(const Op &first) {
  constexpr int farthest = 400;
  auto [base, start] = split(first.operands[1]);
  std::vector<const Op *> row(rowLength);
  const auto &ops = first.parent->ops;
  auto op = llvm::find_if(ops, [&](const auto &other) { return other.get() == &first; });
  for (int seen = 0; op != ops.end() && seen < farthest; ++op, ++seen) {
    if (effectsOf(**op) & lastingEffects)
      break;
    if ((*op)->opcode != Opcode::Load || (*op)->operands[0] != first.operands[0] ||
        (*op)->result()->type != first.result()->type)
      continue;
    auto [otherBase, place] = split((*op)->operands[1]);
    if (otherBase == base && place >= start && place - start < rowLength)
      row[place - start] = op->get();
  }
  return llvm::is_contained(row, nullptr) ? std::vector<const Op *>() : row;
}

} // namespace

bool Widener::loadWithRow(const Op &op) {
  if (loadedEarly_.erase(&op))
    return true;
  Scalar scalar = op.result()->type.scalar;
  Value *pointer = lookup(op.operands[0]), *offset = lookup(op.operands[1]);
  auto ramp = rampOf(offset);
  bool isNarrow = offset->type.scalar == Scalar::I32;
  if (!isFloat(scalar) || variance_.varies(op.operands[0]) || lanes_ < rowLength ||
      (ramp ? ramp->stride < rowLength : !isNarrow))
    return false;
  std::vector<const Op *> row = rowFrom(op);
  if (row.empty() || row[0] != &op)
    return false;

  if (!isNarrow) {
    pointer = create(Opcode::Address, {pointer, ramp->first}, {Scalar::Ptr}, {.type = scalar})[0];
    offset = mul(laneNumbers(Scalar::I32), splat(Scalar::I32, ramp->stride));
  }
  if (mask_)
    offset = ifRunning(offset, laneOf(offset, create(Opcode::FirstLane, mask_, {Scalar::I32})[0]));
  Value *one = widen(real(scalar, 1));
  Values scalars =
      create(Opcode::Rows, {pointer, offset, i32(0), i32(0), one, one}, Types(rowLength, one->type),
             {.index = rowLength, .rows = {1, 1, 0, 0}, .type = scalar});
  for (auto [load, value] : llvm::zip(row, scalars))
    bind(load->result(), value);
  loadedEarly_.insert(row.begin() + 1, row.end());
  return true;
}

} // namespace dslc::passes

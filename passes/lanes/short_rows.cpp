// Where each lane reads four neighbouring floats, one short load per lane and a transposition are
// several times as fast as four gathers. Likewise stores.
#include "ir/analysis.h"
#include "ir/index/polynomial.h"
#include "passes/lanes/lanes.h"
#include "passes/lanes/widener.h"

namespace dslc::passes {

using namespace ir;

namespace {

/// The loads of the row that starts at `first`, if nothing before them guards or changes it.
std::vector<const Op *> rowFrom(const Op &first) {
  constexpr int farthest = 400;
  Polynomial start = polynomialOf(first.operands[1]);
  std::vector<const Op *> row(shortRow);
  const auto &ops = first.parent->ops;
  auto op = llvm::find_if(ops, [&](const auto &other) { return other.get() == &first; });
  for (int seen = 0; op != ops.end() && seen < farthest; ++op, ++seen) {
    if (effectsOf(**op) & lastingEffects)
      break;
    if ((*op)->opcode != Opcode::Load || (*op)->operands[0] != first.operands[0] ||
        (*op)->result()->type != first.result()->type)
      continue;
    int64_t place = (polynomialOf((*op)->operands[1]) - start).integer().value_or(-1);
    if (place >= 0 && place < shortRow)
      row[place] = op->get();
  }
  return llvm::is_contained(row, nullptr) ? std::vector<const Op *>() : row;
}

/// The stores of the row that starts at `first`, if they come in order, and can all wait for the
/// last.
std::vector<const Op *> storesFrom(const Op &first) {
  constexpr int farthest = 400;
  Polynomial start = polynomialOf(first.operands[1]);
  std::vector<const Op *> row;
  const auto &ops = first.parent->ops;
  auto op = llvm::find_if(ops, [&](const auto &other) { return other.get() == &first; });
  for (int seen = 0; op != ops.end() && seen < farthest && row.size() < shortRow; ++op, ++seen) {
    const Op &next = **op;
    if (next.opcode == Opcode::Store && next.operands[0] == first.operands[0] &&
        next.operands[2]->type == first.operands[2]->type &&
        (polynomialOf(next.operands[1]) - start).integer() == std::ssize(row))
      row.push_back(&next);
    else if (bool isApart = next.opcode == Opcode::Load && next.operands[0] != first.operands[0] &&
                            next.operands[0]->definedBy(Opcode::Local) &&
                            next.operands[0]->block() == first.parent &&
                            !first.operands[0]->definedBy(Opcode::Address);
             !isApart && (effectsOf(next) & ~Partial))
      break;
  }
  return row.size() == shortRow ? row : std::vector<const Op *>();
}

} // namespace

bool Widener::storeWithRow(const Op &op) {
  if (auto waiting = storedLater_.find(&op); waiting != storedLater_.end()) {
    std::vector<const Op *> row = std::move(waiting->second);
    storedLater_.erase(waiting);
    if (&op == row.back()) {
      Values operands = join({addressOf(*row[0]), mask()});
      for (const Op *store : row)
        operands.push_back(widen(lookup(store->operands[2])));
      create(Opcode::StoreRow, operands, {});
    }
    return true;
  }
  // The back end has shuffles for lanes that lie closer together.
  Value *offset = lookup(op.operands[1]);
  auto ramp = rampOf(offset);
  if (!isFloat(op.operands[2]->type.scalar) || variance_.varies(op.operands[0]) ||
      variance_.isInterleaved(op.operands[0]) || !isVector(offset) || lanes_ < shortRow ||
      (ramp && std::abs(ramp->stride) <= shortRow))
    return false;
  std::vector<const Op *> row = storesFrom(op);
  for (const Op *later : llvm::drop_begin(row, row.empty() ? 0 : 1))
    storedLater_[later] = row;
  return !row.empty();
}

bool Widener::loadWithRow(const Op &op) {
  if (loadedEarly_.erase(&op))
    return true;
  Scalar scalar = op.result()->type.scalar;
  Value *pointer = lookup(op.operands[0]), *offset = lookup(op.operands[1]);
  auto ramp = rampOf(offset);
  bool isNarrow = offset->type.scalar == Scalar::I32;
  if (!isFloat(scalar) || variance_.varies(op.operands[0]) || lanes_ < shortRow ||
      (ramp && ramp->stride < shortRow))
    return false;
  std::vector<const Op *> row = rowFrom(op);
  if (row.empty() || row[0] != &op)
    return false;

  auto advance = [&](Value *scalars) {
    pointer = create(Opcode::Address, {pointer, scalars}, {Scalar::Ptr}, {.type = scalar})[0];
  };
  if (!isNarrow && ramp) {
    advance(ramp->first);
    offset = mul(laneNumbers(Scalar::I32), splat(Scalar::I32, ramp->stride));
  } else if (!isNarrow) {
    // What the lanes share moves the pointer, so that their own offsets stay as they are in a loop.
    // No part of an address is negative, but what a constant is added to may be.
    Value *own = op.operands[1];
    for (const Op *sum = own->definedBy(Opcode::Add);
         sum && variance_.varies(sum->operands[0]) != variance_.varies(sum->operands[1]) &&
         !sum->operands[0]->constant() && !sum->operands[1]->constant();
         sum = own->definedBy(Opcode::Add)) {
      bool secondVaries = variance_.varies(sum->operands[1]);
      advance(lookup(sum->operands[!secondVaries]));
      own = sum->operands[secondVaries];
    }
    offset = widen(lookup(own));
  }
  if (mask_)
    offset = ifRunning(offset, inFirstRunning(offset));
  Value *one = widen(real(scalar, 1));
  Values scalars =
      create(Opcode::Rows, {pointer, offset, i32(0), i32(0), one, one}, Types(shortRow, one->type),
             {.length = shortRow, .rows = {1, 1, 0, 0}, .type = scalar});
  for (auto [load, value] : llvm::zip(row, scalars))
    bind(load->result(), value);
  loadedEarly_.insert(row.begin() + 1, row.end());
  return true;
}

} // namespace dslc::passes

// Loads and stores in lanes.
#include "ir/index/polynomial.h"
#include "ir/ops/views.h"
#include "passes/heap.h"
#include "passes/lanes/serial.h"
#include "passes/lanes/widener.h"
#include "passes/nests.h"
#include "passes/passes.h"

namespace dslc::passes {

using namespace ir;

void Widener::widenLocal(const Op &op) {
  const Type &each = *op.attributes.type;
  // Each lane gets as much room as any needs.
  Values extents = lookup(op.operands);
  for (Value *&extent : extents)
    if (isVector(extent))
      extent = create(Opcode::ReduceLanes, ifRunning(extent, i32(0)), {Scalar::I32},
                      {.combine = {Combine::Max}})[0];
  Type room = each.isStatic() ? Type(each.scalar, {each.count() * lanes_}) : each.stacked({lanes_});
  Value *all = create(Opcode::Local, extents, {Scalar::Ptr}, {.type = room})[0];
  if (variance_.isInterleaved(op.result())) {
    owners_[op.result()] = mask_;
    return bind(op.result(), all);
  }
  Value *count = each.isStatic() ? i32(each.count())
                                 : byteCount(*this, Scalar::U8, allExtents(*this, each, extents));
  Value *outer = std::exchange(mask_, nullptr);
  bind(op.results, laneByLane({Scalar::Ptr}, [&](Value *lane) {
         return create(Opcode::Address, {all, mul(convert(lane, count->type.scalar), count)},
                       {Scalar::Ptr}, {.type = each.scalar});
       }));
  mask_ = outer;
}

Values Widener::addressOf(const Op &op) {
  Value *pointer = lookup(op.operands[0]), *offset = lookup(op.operands[1]);
  Scalar scalar = offset->type.scalar;
  if (variance_.isInterleaved(op.operands[0])) {
    if (offset->type.lanes == 1)
      return {pointer, apply(Opcode::Mul, {offset, integer(scalar, lanes_)}, NoWrap)};
    scalar = op.operands[0]->op->operands.empty() ? Scalar::I32 : Scalar::I64;
    return {pointer, add(mul(convert(offset, scalar), splat(scalar, lanes_)), laneNumbers(scalar))};
  }
  auto ramp = rampOf(offset);
  bool isConsecutive = pointer->type.lanes == 1 && ramp && ramp->stride == 1;
  if (ramp && (ramp->stride > 1 || ramp->stride < 0)) // in this form the back end sees the stride
    offset = add(widen(ramp->first), mul(laneNumbers(scalar), splat(scalar, ramp->stride)));
  return {pointer, isConsecutive ? ramp->first : widen(offset)};
}

Values Widener::ifConsecutive(ValueRange address, llvm::function_ref<Values(Value *)> consecutive,
                              Arm apart) {
  if (!isVector(address[1]))
    return consecutive(address[1]);
  if (isVector(address[0]) || !nearRamps_.contains(address[1]))
    return apart();
  NearRamp near = nearRamps_.lookup(address[1]);
  return ifElse(near.isUnitStride, [&] { return consecutive(near.first); }, apart);
}

void Widener::prefetch(ValueRange address, Scalar scalar, Value *bytesAhead) {
  auto moved = [&](Value *pointer, Value *bytes) {
    return create(Opcode::Address, {pointer, bytes}, {Scalar::Ptr}, {.type = Scalar::U8})[0];
  };
  Value *start =
      moved(create(Opcode::Address, address, {Scalar::Ptr}, {.type = scalar})[0], bytesAhead);
  for (int64_t line = 0; line < int64_t{lanes_} * byteSize(scalar); line += machine_.lineBytes)
    create(Opcode::Prefetch, moved(start, i64(line)), {});
}

/// Goes one turn of the outer axis ahead, which may be a tile of rows, or further if that is near.
void Widener::prefetchRow(const Op &access, ValueRange address, Scalar scalar) {
  constexpr int64_t leastBytesAhead = 4096;
  ValueRange counters = body_.arguments;
  if (!prefetchesRows || counters.size() < 2 || isVector(address[1]) ||
      access.operands[0]->definedBy(Opcode::Local))
    return;
  auto step = polynomialOf(access.operands[1]).slope(counters[counters.size() - 2]);
  if (!step || step->integer() == 0 ||
      llvm::any_of(step->variables(), [&](Value *value) { return variance_.varies(value); }))
    return;
  Value *bytes = (*step * byteSize(scalar)).build(*this, Scalar::I64, [&](Value *value) {
    return lookup(value);
  });
  prefetch(address, scalar, max(bytes, i64(leastBytesAhead)));
}

void Widener::prefetchPanel(const Op &load, ValueRange address) {
  constexpr int64_t bytesAhead = 1024;
  int64_t cacheLine = machine_.lineBytes;
  constexpr size_t fewestSums = 4;
  const Op *panel = load.operands[0]->definedBy(Opcode::Local), *loop = load.parent->parent;
  Scalar scalar = load.result()->type.scalar;
  int64_t bytes = int64_t{lanes_} * byteSize(scalar);
  // A tile one register wide has a load for each multiply-add.
  bool hasSpareLoads = bytes <= 2 * cacheLine && 8 * bytes > machine_.vectorBits;
  if (!panel ||
      countOf(*panel->attributes.type) * static_cast<double>(bytes) <=
          static_cast<double>(machine_.firstCacheBytes) ||
      !hasSpareLoads || !loop || loop->opcode != Opcode::For || loop->results.size() < fewestSums)
    return;
  prefetch(address, scalar, i64(bytesAhead));
}

void Widener::widenLoad(const Op &op) {
  if (loadWithRow(op))
    return;
  Values address = addressOf(op);
  // Every lane has room in a local, whether it runs or not.
  bool isSafe = variance_.isInterleaved(op.operands[0]) && address[1]->type.lanes == 1;
  if (isSafe)
    prefetchPanel(op, address);
  prefetchRow(op, address, op.result()->type.scalar);
  auto loadAt = [&](Value *offset) {
    return create(Opcode::LoadLanes, {address[0], offset, isSafe ? splat(Scalar::Bool, 1) : mask()},
                  op.result()->type.withLanes(lanes_),
                  {.likelihood = nearRamps_.contains(offset) ? 1 : 0});
  };
  bind(op.results, ifConsecutive(address, loadAt, [&] { return loadAt(address[1]); }));
}

void Widener::widenStore(const Op &op) {
  if (storeWithRow(op))
    return;
  Values address = addressOf(op);
  // The lanes that were idle when a local was made never read it.
  bool isSafe = variance_.isInterleaved(op.operands[0]) && address[1]->type.lanes == 1 &&
                owners_.lookup(op.operands[0]) == mask_;
  Value *lanes = isSafe ? splat(Scalar::Bool, 1) : mask();
  prefetchRow(op, address, op.operands[2]->type.scalar);
  create(Opcode::StoreLanes, join({address, {widen(lookup(op.operands[2])), lanes}}), {});
}

Value *Widener::spill(ValueRange values) {
  Type room(values[0]->type.scalar, {std::ssize(values) * lanes_});
  Value *table = create(Opcode::Local, {}, {Scalar::Ptr}, {.type = room})[0];
  for (auto [number, value] : llvm::enumerate(values))
    create(
        Opcode::StoreLanes,
        {table, i32(static_cast<int64_t>(number) * lanes_), widen(value), splat(Scalar::Bool, 1)},
        {});
  return table;
}

/// The next addition at a fixed distance from this one, if this one can wait for it.
static const Op *nextAdditionBeside(const Op &op) {
  constexpr int farthest = 400;
  const auto &ops = op.parent->ops;
  auto later = llvm::find_if(ops, [&](const auto &other) { return other.get() == &op; }) + 1;
  for (int seen = 0; later != ops.end() && seen < farthest; ++later, ++seen) {
    const Op &other = **later;
    bool isAddition = other.opcode == Opcode::StoreAdd;
    if (isAddition && other.operands[0] == op.operands[0] &&
        other.operands[1]->type == op.operands[1]->type &&
        (polynomialOf(other.operands[1]) - polynomialOf(op.operands[1])).integer())
      return &other;
    bool isApart = (isAddition || other.opcode == Opcode::Load) &&
                   other.operands[0] != op.operands[0] &&
                   !other.operands[0]->definedBy(Opcode::Address) &&
                   !op.operands[0]->definedBy(Opcode::Address);
    if (!isApart && (effectsOf(other) & orderedEffects))
      break;
  }
  return nullptr;
}

/// Two lanes may add to one place, so they take turns. A lane does a whole row in its turn.
void Widener::addInTurn(llvm::ArrayRef<const Op *> row) {
  const Op &last = *row.back();
  Values amounts;
  for (const Op *op : row)
    amounts.push_back(lookup(op->operands[2]));
  Scalar scalar = amounts[0]->type.scalar;
  Value *pointer = lookup(last.operands[0]), *offset = lookup(last.operands[1]);
  Value *offsets = spill(offset), *table = spill(amounts);
  auto moved = [&](Value *start, Value *distance) {
    return create(Opcode::Address, {start, distance}, {Scalar::Ptr}, {.type = scalar})[0];
  };
  laneByLane({}, [&](Value *lane) {
    Value *at = moved(laneOf(pointer, lane), load(offset->type.scalar, offsets, lane));
    Value *column = moved(table, lane);
    for (auto [number, op] : llvm::enumerate(row)) {
      Value *place =
          i64(*(polynomialOf(op->operands[1]) - polynomialOf(last.operands[1])).integer());
      Value *amount = load(scalar, column, i32(static_cast<int64_t>(number) * lanes_));
      store(at, place, add(load(scalar, at, place), amount));
    }
    return Values();
  });
}

void Widener::widenStoreAdd(const Op &op) {
  Value *amount = widen(lookup(op.operands[2]));
  Scalar scalar = amount->type.scalar;
  Value *pointer = lookup(op.operands[0]), *offset = lookup(op.operands[1]);
  if (!variance_.anyVaries(ValueRange(op.operands).take_front(2))) {
    Value *amounts = ifRunning(amount, constant(identityOf(Combine::Add, scalar)));
    Value *sum = create(Opcode::ReduceLanes, amounts, {scalar}, {.combine = {Combine::Add}})[0];
    return store(pointer, offset, add(load(scalar, pointer, offset), sum));
  }
  Values address = addressOf(op);
  auto together = [&](Value *at) {
    Value *before = create(Opcode::LoadLanes, {address[0], at, mask()}, amount->type)[0];
    return create(Opcode::StoreLanes, {address[0], at, add(before, amount), mask()}, {});
  };
  std::vector<const Op *> row = std::exchange(waitingAdditions_[&op], {});
  row.push_back(&op);
  if (variance_.isInterleaved(op.operands[0]))
    together(address[1]);
  else if (row.size() == 1 && (!isVector(address[1]) || nearRamps_.contains(address[1])))
    ifConsecutive(address, together, [&] {
      addInTurn(row);
      return Values();
    });
  else if (const Op *next = nextAdditionBeside(op))
    llvm::append_range(waitingAdditions_[next], row);
  else
    addInTurn(row);
}

void Widener::widenRows(const Op &op) {
  RowsView rows(op);
  if (variance_.anyVaries({rows.samples, rows.strideY, rows.strideZ}))
    return runLaneByLane(op);
  Value *offset = ifRunning(widen(lookup(rows.offset)), i32(-1));
  Values weights = widen(lookup(rows.reals));
  Values operands =
      join({lookup(rows.samples), offset, lookup({rows.strideY, rows.strideZ}), weights});
  bind(op.results,
       create(Opcode::Rows, operands, Types(op.results.size(), weights[0]->type), op.attributes));
}

/// The lanes share one list, so they walk it together and each neighbour is loaded once.
void Widener::widenCandidates(const Op &op) {
  Values point = widen(lookup(op.operandsFrom(1)));
  for (Value *&coordinate : point)
    coordinate = ifRunning(coordinate, real(coordinate->type.scalar, 0));
  queries_.push_back(queryIndex(*this, lookup(op.operands[0]), point));
  bind(op.result(), queries_.back());
}

} // namespace dslc::passes

#include "frontend/check/emitter.h"

#include "frontend/check/types.h"
#include "ir/scalar.h"

#include <llvm/ADT/STLExtras.h>

#include <cstring>

namespace dslc::checker {

using namespace ir;

std::unique_ptr<Block> Emitter::detached(Action action) {
  auto made = std::make_unique<Block>();
  within(*made, action);
  return made;
}

void Emitter::splice(std::unique_ptr<Block> from) {
  for (auto &op : from->ops)
    block().append(std::move(op));
}

void Emitter::within(Block &target, Action action) {
  open(target);
  action();
  close();
}

void Emitter::before(const Op &anchor, Action action) {
  auto made = detached(action);
  auto &ops = anchor.parent->ops;
  auto place =
      std::find_if(ops.rbegin(), ops.rend(), [&](auto &op) { return op.get() == &anchor; });
  for (auto &op : made->ops)
    op->parent = anchor.parent;
  ops.insert(std::prev(place.base()), std::make_move_iterator(made->ops.begin()),
             std::make_move_iterator(made->ops.end()));
}

void Emitter::labelled(llvm::function_ref<void(Label &)> body) {
  auto region = std::make_unique<Block>();
  Label label{region->addArgument(ir::Type().withRole(ir::Role::Label))};
  within(*region, [&] { body(label); });
  if (label.used)
    create(Opcode::Scope, {}, {}, {}, regionsOf(std::move(region)));
  else
    splice(std::move(region));
}

Op &Emitter::jumpTo(Label &label) {
  label.used = true;
  leave(label.value);
  return *block().ops.back();
}

Values Emitter::enclose(std::unique_ptr<Block> region) {
  region->addArgument(ir::Type().withRole(ir::Role::Label));
  Types types = typesOf(region->yields);
  return create(Opcode::Scope, {}, types, {}, regionsOf(std::move(region)));
}

Values Emitter::loops(ValueRange counts, ValueRange initial,
                      llvm::function_ref<Values(ValueRange, ValueRange)> body) {
  if (counts.empty())
    return body({}, initial);
  return forLoop(counts[0], initial, [&](ValueRange turn) {
    return loops(counts.drop_front(), turn.drop_front(), [&](ValueRange inner, ValueRange carried) {
      return body(join({turn[0], inner}), carried);
    });
  });
}

Values Emitter::integers(llvm::ArrayRef<int64_t> values) {
  Values constants;
  for (int64_t value : values)
    constants.push_back(i32(value));
  return constants;
}

ir::Value *Emitter::element(ir::Value *array, llvm::ArrayRef<int64_t> indices) {
  return extract(array, integers(indices));
}

ir::Value *Emitter::elementCount(ValueRange extents) {
  ir::Value *count = extents.empty() ? i64(1) : convert(extents[0], ir::Scalar::I64);
  for (size_t axis = 1; axis < extents.size(); ++axis)
    count = mul(count, convert(extents[axis], ir::Scalar::I64));
  return count;
}

ir::Value *Emitter::zeros(const ir::Type &type) {
  Shape shape = type.shape;
  std::replace(shape.begin(), shape.end(), dynamicExtent, int64_t(0));
  ir::Type fixed(type.scalar, shape);
  if (fixed.count() <= 64)
    return constant(Constant::zeros(fixed));
  return filled(integers(shape), constant(Constant::zeros(type.scalar)));
}

ir::Value *Emitter::zerosOf(ir::Scalar scalar, ValueRange extents) {
  ir::Type type(scalar, shapeOf(extents));
  return type.isStatic() ? zeros(type) : filled(extents, constant(Constant::zeros(scalar)));
}

ir::Value *Emitter::convertAll(ir::Value *value, ir::Scalar to) {
  if (value->type.scalar == to)
    return value;
  return map(extents(value),
             [&](ValueRange index) { return Values{convert(extract(value, index), to)}; })[0];
}

bool Emitter::isVisible(const ir::Value *value) const {
  return llvm::is_contained(openBlocks(), value->block());
}

static bool isConstant(const ir::Value *value) { return value->constant() != nullptr; }

ir::Value *Emitter::foldElementwise(const Op &op) {
  if (op.opcode == Opcode::Select && isConstant(op.operands[0]))
    return op.operands[*op.operands[0]->integer() ? 1 : 2];
  bool isLogical = op.opcode == Opcode::And || op.opcode == Opcode::Or;
  for (int side : {0, 1})
    if (isLogical && op.result()->type.scalar == ir::Scalar::Bool &&
        isConstant(op.operands[side])) {
      bool isNeutral = (*op.operands[side]->integer() != 0) == (op.opcode == Opcode::And);
      return op.operands[isNeutral ? 1 - side : side];
    }
  if (op.opcode == Opcode::Add && op.operands[0]->integer() == 0)
    return op.operands[1];
  if ((op.opcode == Opcode::Add || op.opcode == Opcode::Sub) && op.operands[1]->integer() == 0)
    return op.operands[0];
  if (op.opcode == Opcode::Mul && op.operands[1]->integer() == 1)
    return op.operands[0];
  if (!llvm::all_of(op.operands, isConstant))
    return nullptr;
  llvm::SmallVector<Constant, 3> operands;
  for (const ir::Value *operand : op.operands)
    operands.push_back(*operand->constant());
  return constant(evaluateScalar(op.opcode, op.result()->type.scalar, operands));
}

ir::Value *Emitter::foldExtract(const Op &op) {
  ir::Value *source = op.operands[0];
  ValueRange indices = op.operandsFrom(1);
  auto isWithin = [&](size_t axis) {
    auto index = indices[axis]->integer();
    return index && *index >= 0 && *index < source->type.shape[axis];
  };
  if (const Op *parts = source->definedBy(Opcode::Array); parts && isWithin(0))
    return extract(parts->operands[*indices[0]->integer()], indices.drop_front());
  if (!isConstant(source))
    return nullptr;
  int64_t position = 0;
  for (size_t axis = 0; axis < indices.size(); ++axis) {
    if (!isWithin(axis))
      return nullptr;
    position = position * source->type.shape[axis] + *indices[axis]->integer();
  }
  const ir::Type &type = op.result()->type;
  return constant(type.isArray() ? source->constant()->view(position * type.count(), type)
                                 : source->constant()->at(position));
}

static Constant stackConstants(const Op &op) {
  Constant whole = Constant::zeros(op.result()->type);
  for (auto [number, operand] : llvm::enumerate(op.operands)) {
    const Constant &part = *operand->constant();
    if (!part.type().isArray())
      whole.set(static_cast<int64_t>(number), part);
    else if (part.byteCount() != 0)
      std::memcpy(whole.mutableData() + number * part.byteCount(), part.data(), part.byteCount());
  }
  return whole;
}

ir::Value *Emitter::fold(const Op &op) {
  constexpr int64_t largestFoldedArray = 1 << 22;
  if (op.is(Elementwise))
    return foldElementwise(op);
  if (op.opcode == Opcode::Extract)
    return foldExtract(op);
  if (op.opcode == Opcode::Extent)
    return foldExtent(op);
  if (op.opcode == Opcode::Array && llvm::all_of(op.operands, isConstant) &&
      op.result()->type.count() <= largestFoldedArray)
    return constant(stackConstants(op));
  return nullptr;
}

Values Emitter::insert(std::unique_ptr<Op> op) {
  if (op->opcode == Opcode::Check && op->operands[0]->integer() == 1)
    return {};
  if (ir::Value *folded = fold(*op))
    return {folded};
  ++operationCount_;
  if (op->opcode == Opcode::If || op->opcode == Opcode::Scope)
    for (const ir::Value *result : op->results) {
      llvm::SmallVector<Alternative, 2> alternatives;
      for (const auto &region : op->regions)
        alternatives.push_back({region->yields[result->position], region.get()});
      knowSharedExtents(result, alternatives);
    }
  return Builder::insert(std::move(op));
}

} // namespace dslc::checker

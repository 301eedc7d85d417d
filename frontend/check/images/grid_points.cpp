#include "frontend/check/images/grid_points.h"

#include "frontend/check/operations.h"
#include "ir/analysis.h"

namespace dslc::checker {

using ast::Operator;

namespace {

/// Arithmetic on the parts of points, which are no points themselves.
ir::Value *combine(Context &c, Operator op, ir::Value *a, ir::Value *b) {
  return applyOperator(c, op, {"", {}, {Value::of(a), Value::of(b)}}).leaf();
}

ir::Value *plus(Context &c, ir::Value *a, ir::Value *b) {
  return a && b ? combine(c, Operator::Add, a, b) : a ? a : b;
}

ir::Value *rounded(Context &c, ir::Value *exact) { return c.b.convertAll(exact, c.aliases.real); }

ir::Value *exactly(Context &c, ir::Value *value) { return c.b.convertAll(value, Scalar::F64); }

/// A point as a vector, even in one dimension.
ir::Value *asVector(Context &c, ir::Value *point) {
  return point->type.isArray() ? point : c.b.array({point});
}

ir::Value *shapedLike(Context &c, ir::Value *vector, const ir::Value *point) {
  return point->type.isArray() ? vector : c.b.element(vector, {0});
}

/// All of a point but its base.
ir::Value *nearPart(Context &c, const GridPoint &point) {
  if (!point.index)
    return point.offset;
  ir::Value *steps = combine(c, Operator::Dot, rounded(c, point.directions), point.index);
  return plus(c, shapedLike(c, steps, point.base), point.offset);
}

Value remembered(Context &c, const GridPoint &point) {
  ir::Value *sum = plus(c, rounded(c, point.base), nearPart(c, point));
  c.gridPoints[sum] = point;
  return Value::of(sum);
}

/// The index from which a point, or some coordinate of it, was made; or null.
ir::Value *sourceOf(const Context &c, const ir::Value *value) {
  if (c.gridPoints.contains(value))
    return c.gridPoints.lookup(value).source;
  if (const ir::Op *element = value->definedBy(ir::Opcode::Extract))
    return c.gridPoints.lookup(element->operands[0]).source;
  if (const ir::Op *stack = value->definedBy(ir::Opcode::Array); stack && value->type.rank() == 1)
    for (const ir::Value *part : stack->operands)
      if (ir::Value *source = sourceOf(c, part))
        return source;
  return nullptr;
}

/// Whether a value is plainly the same for every index, so that float64 arithmetic on it is free.
bool isFixed(const Context &c, const ir::Value *value, const ir::Value *source, int depth = 0) {
  auto outer = c.b.openBlocks().take_until([&](auto *block) { return block == source->block(); });
  auto isPartFixed = [&](const ir::Value *part) { return isFixed(c, part, source, depth + 1); };
  const ir::Op *op = value->op;
  return llvm::is_contained(outer, value->block()) ||
         (op && depth < 4 && !op->is(ir::Reads) && llvm::all_of(ir::usedValues(*op), isPartFixed));
}

GridPoint partsOf(Context &c, ir::Value *value, ir::Value *source) {
  Emitter &b = c.b;
  if (c.gridPoints.contains(value))
    return c.gridPoints.lookup(value);
  if (!sourceOf(c, value))
    return isFixed(c, value, source)
               ? GridPoint{source, exactly(c, value)}
               : GridPoint{source, b.zeros({Scalar::F64, value->type.shape}), value};
  const ir::Op &op = *value->op;
  if (op.opcode == ir::Opcode::Extract) {
    GridPoint whole = c.gridPoints.lookup(op.operands[0]);
    ir::Value *base = b.extract(whole.base, op.operandsFrom(1));
    return {source, base, b.extract(nearPart(c, whole), op.operandsFrom(1))};
  }
  ir::Values bases, offsets;
  for (ir::Value *coordinate : op.operands) {
    GridPoint part = partsOf(c, coordinate, source);
    ir::Value *offset = nearPart(c, part);
    bases.push_back(part.base);
    offsets.push_back(offset ? offset : b.real(c.aliases.real, 0));
  }
  ir::Value *base = b.array(bases);
  return {source, base, b.array(offsets)};
}

/// An operand that comes from no grid. A literal keeps all its digits.
GridPoint partsOfOther(Context &c, const Value &operand, ir::Value *source) {
  ir::Value *real = rounded(c, operand.leaf());
  if (!isFixed(c, operand.leaf(), source))
    return {source, c.b.zeros({Scalar::F64, real->type.shape}), real};
  return {source, tryCoerce(c, operand, Type::tensor(Scalar::F64, operand.type.shape))->leaf()};
}

Value shifted(Context &c, Operator op, Arguments operands, const Value &result, ir::Value *source) {
  GridPoint parts[2];
  for (auto [part, operand] : llvm::zip(parts, operands)) {
    part = sourceOf(c, operand.leaf()) ? partsOf(c, operand.leaf(), source)
                                       : partsOfOther(c, operand, source);
    if ((part.offset || part.index) && operand.type.shape != result.type.shape)
      return result;
  }
  if (op == Operator::Add && !parts[0].index)
    std::swap(parts[0], parts[1]);
  GridPoint moved = parts[0];
  ir::Value *other = nearPart(c, parts[1]);
  if (other && op == Operator::Subtract)
    other = combine(c, Operator::Multiply, other, c.b.real(c.aliases.real, -1));
  moved.base = combine(c, op, parts[0].base, parts[1].base);
  moved.offset = plus(c, moved.offset, other);
  Value sum = remembered(c, moved);
  if (ir::Value *wider = result.wider())
    sum.wide = {sum.leaf(), wider};
  return sum;
}

} // namespace

Value gridPoint(Context &c, const Value &image, const Value &index) {
  return remembered(c, {.source = index.leaf(),
                        .base = shapedLike(c, image.leaves[ImageOrigin], index.leaf()),
                        .directions = image.leaves[ImageDirections],
                        .index = asVector(c, index.leaf())});
}

ir::Values indexOfGridPoint(Context &c, const Value &image, ir::Value *point) {
  ir::Value *source = sourceOf(c, point);
  ir::Value *toIndex = source ? inverseDirections(c, image.leaves[ImageDirections]) : nullptr;
  if (!toIndex)
    return {};
  GridPoint parts = partsOf(c, point, source);
  auto inSteps = [&](ir::Value *x) { return rounded(c, combine(c, Operator::Dot, toIndex, x)); };
  ir::Value *index =
      inSteps(combine(c, Operator::Subtract, asVector(c, parts.base), image.leaves[ImageOrigin]));
  if (parts.index)
    index = plus(c, index, combine(c, Operator::Dot, inSteps(parts.directions), parts.index));
  if (parts.offset)
    index = plus(c, index,
                 combine(c, Operator::Dot, image.leaves[ImageToIndex], asVector(c, parts.offset)));
  return coordinatesOf(c, index);
}

Value movedGridPoint(Context &c, Operator op, Arguments operands, const Value &result) {
  auto isTensor = [](const Value &operand) { return operand.type.isNumericTensor(); };
  if (c.gridPoints.empty() || !result.is(Kind::Tensor) || result.type.scalar != c.aliases.real ||
      result.type.rank() > 1 || !llvm::all_of(operands, isTensor))
    return result;
  ir::Value *left = sourceOf(c, operands[0].leaf()), *right = sourceOf(c, operands[1].leaf());
  ir::Value *source = left ? left : right;
  if (source && (op == Operator::Add || op == Operator::Subtract))
    return shifted(c, op, operands, result, source);
  bool isLinear =
      op == Operator::Multiply || op == Operator::Dot || (op == Operator::Divide && left);
  const Value &factor = operands[left ? 1 : 0];
  if (!source || !isLinear || (left && right) || !isFixed(c, factor.leaf(), source))
    return result;
  auto times = [&](ir::Value *part, ir::Value *by) {
    return left ? combine(c, op, part, by) : combine(c, op, by, part);
  };
  GridPoint parts = partsOf(c, operands[left ? 0 : 1].leaf(), source);
  ir::Value *base = times(parts.base, partsOfOther(c, factor, source).base);
  ir::Value *near = nearPart(c, parts);
  c.gridPoints[result.leaf()] = {source, base, times(near, rounded(c, factor.leaf()))};
  return result;
}

void varyGridPoint(Context &c, ir::Value *varying, ir::Value *point) {
  ir::Value *source = sourceOf(c, point);
  if (!source)
    return;
  GridPoint parts = partsOf(c, point, source);
  parts.offset = plus(c, parts.offset, combine(c, Operator::Subtract, varying, point));
  c.gridPoints[varying] = parts;
}

} // namespace dslc::checker

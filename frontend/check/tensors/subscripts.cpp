#include "frontend/check/tensors/subscripts.h"

#include "frontend/check/syntax.h"

namespace dslc::checker {
namespace {

using Subscripts = std::vector<Subscript>;

bool isConstant(const Context &c, const ast::Expr &expr) {
  return !anyWithin(expr, [&](const ast::Expr &part) {
    const Symbol *symbol = part.kind == ast::ExprKind::Name ? c.find(part.name) : nullptr;
    return symbol && symbol->role != Role::Constant && symbol->role != Role::Definition;
  });
}

/// A short sequence of ints stands for that many indices.
bool addIndexTuple(Context &c, const Value &value, Subscripts &subscripts) {
  if (value.type.length == 0)
    return true;
  if (!value.type.element().isInteger() || !value.leaf()->type.isStatic() ||
      value.leaf()->type.shape[0] > maxRank)
    return false;
  for (int64_t i = 0; i < value.leaf()->type.shape[0]; ++i)
    subscripts.push_back({value.range, elementOf(c, value, c.b.i32(i))});
  return true;
}

/// A mask stands for a table of indices on each of its axes.
bool addMask(Context &c, const Value &mask, Subscripts &subscripts) {
  Emitter &b = c.b;
  ir::Values extents = b.extents(mask.leaf());
  Value flat = mask;
  if (extents.size() > 1) {
    ir::Value *count = asExtent(c, b.elementCount(extents), mask.range);
    if (!count)
      return false;
    flat = Value::of(b.withExtents(mask.leaf(), {count}));
  }
  Value places = invokePrelude(c, "_places", {"[…]", mask.range, {flat}});
  if (!places)
    return false;
  ir::Value *found = b.max(places.leaves[1], b.i32(0));
  c.simplestSizes.insert(found);
  for (auto [axis, extent] : llvm::enumerate(extents)) {
    ir::ValueRange later = ir::ValueRange(extents).drop_front(axis + 1);
    auto along = [&, extent = extent, isFirst = axis == 0](ir::ValueRange index) {
      ir::Value *place = b.extract(places.leaf(), index);
      for (ir::Value *faster : llvm::reverse(later))
        place = b.div(place, faster);
      return ir::Values{isFirst ? place : b.rem(place, extent)};
    };
    subscripts.push_back(
        {.range = mask.range, .table = b.map({found}, along)[0], .maskExtent = extent});
    if (mask.is(Kind::Image))
      subscripts.back().maskImage = mask;
  }
  return true;
}

bool addValue(Context &c, const ast::Expr &index, Subscripts &subscripts) {
  Value value = expression(c, index);
  if (value.is(Kind::Tensor) && value.operands)
    value = tryCoerce(c, value, Type::tensor(c.aliases.integer, value.type.shape)).value_or(value);
  bool isTensor = value.is(Kind::Tensor) && !value.type.isScalar();
  bool isScalarImage = value.is(Kind::Image) && value.type.shape.empty();
  if ((isTensor || isScalarImage) && value.type.scalar == Scalar::Bool)
    return addMask(c, value, subscripts);
  if (value.type.isInteger())
    subscripts.push_back({index.range, value, {}, false, isConstant(c, index)});
  else if (isTensor && ir::isInteger(value.type.scalar))
    subscripts.push_back({.range = index.range, .table = value.leaf()});
  else if (!value || !value.is(Kind::Sequence) || !addIndexTuple(c, value, subscripts)) {
    if (!value)
      return false;
    Diagnostic &error =
        c.error(index.range, "an index must be an integer or a range, not " + c.text(value));
    if (value.is(Kind::Sequence))
      error.note(
          "to_tensor(...) gives a tensor of indices or a mask, which picks several elements");
    else if (isTensor)
      error.note("a tensor of integers or of bools picks several elements; int(...) converts");
    else if (isScalarImage)
      error.note("an image of bools, such as labels != 0, picks the samples under it");
    return false;
  }
  return true;
}

bool addRange(Context &c, const ast::Expr &range, Subscripts &subscripts) {
  auto ends = rangeEnds(c, range);
  if (ends)
    subscripts.push_back({range.range, ends->first, ends->second, range.op == ast::Operator::Range,
                          isConstant(c, range)});
  return ends.has_value();
}

Value integer(Context &c, const ast::Expr &expr, const char *subject) {
  Value value = expression(c, expr);
  return value.type.isInteger() ? value : coerce(c, value, c.intType(), subject);
}

bool addStep(Context &c, const ast::Expr &index, Subscripts &subscripts) {
  const ast::Expr *span = index.operands.size() > 1 ? index.operands[1] : nullptr;
  if (span && isRange(*span)) {
    if (!addRange(c, *span, subscripts))
      return false;
  } else {
    subscripts.push_back({.start = span ? integer(c, *span, "the start of a slice") : Value()});
  }
  Subscript &subscript = subscripts.back();
  subscript.range = index.range;
  subscript.isConstant = isConstant(c, index);
  subscript.step = integer(c, *index.operands[0], "the step of a slice");
  return subscript.step && (subscript.start || !span);
}

} // namespace

std::optional<std::vector<Subscript>> evaluateSubscripts(Context &c, const ast::Expr &expr) {
  Subscripts subscripts;
  bool isValid = true;
  for (const ast::Expr *index : llvm::drop_begin(expr.operands)) {
    if (index->kind == ast::ExprKind::WholeAxis)
      subscripts.push_back({index->range});
    else if (index->kind == ast::ExprKind::Step)
      isValid &= addStep(c, *index, subscripts);
    else
      isValid &= (isRange(*index) ? addRange : addValue)(c, *index, subscripts);
  }
  return isValid ? std::optional(subscripts) : std::nullopt;
}

} // namespace dslc::checker

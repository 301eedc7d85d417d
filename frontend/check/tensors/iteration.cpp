// What loops and comprehensions run over.
#include "frontend/check/images/lists.h"
#include "frontend/check/images/parts.h"
#include "frontend/check/syntax.h"

namespace dslc::checker {
namespace {

/// In the form that ir/index can bound.
ir::Value *intRangeCount(Emitter &b, ir::Value *first, ir::Value *end, bool includesEnd) {
  ir::Value *last = b.max(end, first), *span = b.sub(last, first);
  b.check(includesEnd ? b.inRange(span, b.i32(INT32_MAX)) : b.le(b.i32(0), span),
          "the range from {} to {} has too many elements", {first, end});
  span = b.apply(ir::Opcode::Sub, {last, first}, ir::NoWrap);
  if (!includesEnd)
    return span;
  return b.select(b.lt(end, first), b.i32(0),
                  b.apply(ir::Opcode::Add, {span, b.i32(1)}, ir::NoWrap));
}

/// The number of integers from `first` up to `end`, as an i32.
ir::Value *rangeCount(Context &c, ir::Value *first, ir::Value *end, bool includesEnd) {
  Emitter &b = c.b;
  Scalar scalar = first->type.scalar;
  std::optional<int64_t> start = first->integer();
  if (auto known = knownDifference(first, end); known && *known < INT32_MAX && *known > INT32_MIN)
    return b.i32(std::max<int64_t>(*known + includesEnd, 0));
  if (scalar == Scalar::I32 && start && *start >= includesEnd) {
    ir::Value *before = b.i32(*start - includesEnd);
    return b.sub(b.max(end, before), before);
  }
  if (scalar == Scalar::I32)
    return intRangeCount(b, first, end, includesEnd);
  Scalar wide = coercesTo(scalar, Scalar::I32) ? Scalar::I32 : Scalar::I64;
  ir::Value *span = b.sub(b.convert(end, wide), b.convert(first, wide));
  ir::Value *isEmpty = includesEnd ? b.lt(end, first) : b.le(end, first);
  b.check(b.either(isEmpty, b.inRange(span, b.integer(wide, INT32_MAX))),
          "the range from {} to {} has too many elements", {first, end});
  return b.max(b.select(isEmpty, b.i32(0), b.add(b.convert(span, Scalar::I32), b.i32(includesEnd))),
               b.i32(0));
}

Iterable rangeIterable(Context &c, const ast::Expr &source, Iteration use) {
  auto ends = rangeEnds(c, source);
  if (!ends)
    return {};
  ir::Value *first = ends->first.leaf(), *end = ends->second.leaf();
  bool includesEnd = source.op == ast::Operator::Range;
  Iterable iterable{nullptr, ends->first.type, std::min(ends->first.level, ends->second.level)};
  iterable.at = [&c, first](ir::Value *index) {
    Scalar scalar = first->type.scalar;
    unsigned flags = ir::isSigned(scalar) && ir::byteSize(scalar) >= 4 ? ir::NoWrap : 0U;
    return Value::of(c.b.apply(ir::Opcode::Add, {first, c.b.convert(index, scalar)}, flags));
  };
  if (use != Iteration::Tensor) {
    llvm::SaveAndRestore location(c.b.location);
    c.locate(source.focus);
    iterable.count = rangeCount(c, first, end, includesEnd);
  } else {
    iterable.count = rangeLength(c, first, end, includesEnd, source.range);
  }
  return iterable;
}

bool callsSphere(const Context &c, const ast::Expr &source) {
  if (source.kind != ast::ExprKind::Call || source.operands[0]->kind != ast::ExprKind::Name)
    return false;
  const Symbol *symbol = c.find(source.operands[0]->name);
  return symbol && symbol->name.text == "sphere" && !symbol->name.range;
}

} // namespace

bool isRange(const ast::Expr &expr) {
  return expr.op == ast::Operator::Range || expr.op == ast::Operator::HalfOpenRange;
}

std::optional<std::pair<Value, Value>> rangeEnds(Context &c, const ast::Expr &range) {
  std::vector<Value> ends{expression(c, *range.operands[0]), expression(c, *range.operands[1])};
  if (!allValid(ends))
    return std::nullopt;
  auto leaves = commonScalars(c, ends, Domain::Integers);
  if (!leaves) {
    cannotApply(c, {std::string(ast::spelling(range.op)), range.focus, ends},
                "a range is of integers");
    return std::nullopt;
  }
  for (auto [end, leaf] : llvm::zip(ends, *leaves))
    end = {Type::tensor(leaf->type.scalar), {leaf}, end.range, end.level};
  return std::pair(ends[0], ends[1]);
}

Iterable iterableOf(Context &c, const ast::Expr &source, Iteration use) {
  if (isRange(source))
    return rangeIterable(c, source, use);
  if (isStrandSet(c, source))
    return strandSet(c, source, use);
  if (callsSphere(c, source) && use != Iteration::Tensor)
    return sphere(c, evaluateArguments(c, source));
  Value whole = expression(c, source);
  if (whole.type.isImageList()) {
    Iterable images{imageCount(c, whole), *whole.type.structure->listed, whole.level};
    images.at = [&c, whole](ir::Value *index) {
      return imageInList(c, whole, Value::of(index), whole.range);
    };
    return images;
  }
  if (whole.is(Kind::Image))
    whole = samplesInRow(c, whole);
  if (whole.is(Kind::Sequence) && whole.type.element().is(Kind::Unknown))
    whole = *tryCoerce(c, whole, Type::sequence(c.intType(), 0));
  if (!whole.is(Kind::Sequence) && (!whole.is(Kind::Tensor) || whole.type.isScalar())) {
    if (whole)
      c.error(source.range, "cannot iterate over " + c.text(whole));
    return {};
  }
  Iterable iterable{lengthOf(c, whole), {}, whole.level};
  iterable.element =
      whole.is(Kind::Sequence)
          ? whole.type.element()
          : Type::tensor(whole.type.scalar, llvm::ArrayRef(whole.type.shape).drop_front());
  iterable.at = [&c, whole](ir::Value *index) { return elementOf(c, whole, index); };
  if (use == Iteration::Tensor && whole.is(Kind::Sequence))
    iterable.count = asExtent(c, iterable.count, source.range);
  return iterable;
}

} // namespace dslc::checker

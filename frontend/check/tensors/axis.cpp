#include "frontend/check/tensors/axis.h"

#include "frontend/check/operations.h"

namespace dslc::checker {
namespace {

/// Whether a fault is reported while compiling, if it is known by then.
bool reportsNow(const Context &c, const Type &whole) {
  return !c.isDead() && !whole.isDynamicSequence() && !whole.is(Kind::Image);
}

std::optional<Axis> toPoint(Context &c, const Type &whole, ir::Value *length,
                            const Subscript &subscript) {
  ir::Value *index = subscript.start.leaf();
  if (subscript.isConstant && reportsNow(c, whole) && index->integer() && length->integer() &&
      (*index->integer() < 0 || *index->integer() >= *length->integer())) {
    c.error(subscript.range, "index " + constantText(*index->constant()) +
                                 " is out of range for an axis of length " +
                                 std::to_string(*length->integer()) + ", in " + c.text(whole));
    return std::nullopt;
  }
  return Axis{checkedIndex(c, index, length)};
}

/// In the type of `start`. It may be negative if it has wrapped.
ir::Value *countOfRange(Context &c, const Type &whole, const Subscript &subscript,
                        ir::Value *start) {
  Emitter &b = c.b;
  Scalar scalar = start->type.scalar;
  ir::Value *first = subscript.start.leaf(), *end = subscript.end.leaf();
  if (auto known = knownDifference(first, end))
    return b.integer(scalar, std::max<int64_t>(std::clamp<int64_t>(*known, -1, INT32_MAX - 1) +
                                                   subscript.includesEnd,
                                               0));
  if (whole.is(Kind::Tensor)) {
    ir::Value *count = rangeLength(c, first, end, subscript.includesEnd, subscript.range);
    return count ? b.convert(count, scalar) : nullptr;
  }
  end = widenedIndex(c, end);
  return b.select(b.lt(end, start), b.integer(scalar, 0),
                  b.add(b.sub(end, start), b.integer(scalar, subscript.includesEnd)));
}

std::optional<Axis> toRange(Context &c, const Type &whole, ir::Value *length,
                            const Subscript &subscript) {
  Emitter &b = c.b;
  ir::Value *start = widenedIndex(c, subscript.start.leaf());
  ir::Value *count = countOfRange(c, whole, subscript, start);
  if (!count)
    return std::nullopt;
  ir::Value *zero = b.integer(start->type.scalar, 0);
  ir::Value *lastStart = b.sub(b.convert(length, start->type.scalar), count);
  ir::Value *isValid = b.both(b.le(zero, count), b.both(b.le(zero, start), b.le(start, lastStart)));
  bool isCertain =
      lastStart->integer().value_or(0) < 0 || (subscript.isConstant && isValid->integer() == 0);
  if (isCertain && length->integer() && reportsNow(c, whole)) {
    c.error(subscript.range, "this slice leaves an axis of length " +
                                 std::to_string(*length->integer()) + ", in " + c.text(whole));
    return std::nullopt;
  }
  b.check(isValid, "the slice of {} elements from index {} leaves an axis of length {}",
          {count, start, length});
  ir::Value *narrow = count->definedBy(ir::Opcode::Convert) ? count->op->operands[0] : count;
  return Axis{b.convert(start, Scalar::I32),
              b.convert(narrow->type == Scalar::I32 ? narrow : count, Scalar::I32)};
}

/// What a step runs over from a start: the rest of the axis, or backward all that comes before.
Axis fromStart(Context &c, ir::Value *length, ir::Value *first, ir::Value *isBackward) {
  Emitter &b = c.b;
  ir::Value *start = widenedIndex(c, simplest(c, first));
  ir::Value *limit = b.convert(length, start->type.scalar);
  b.check(b.both(b.le(b.integer(start->type.scalar, 0), start),
                 b.either(b.invert(isBackward), b.lt(start, limit))),
          "index {} is out of range for an axis of length {}", {first, length});
  start = b.convert(b.min(start, limit), Scalar::I32);
  return {b.select(isBackward, b.i32(0), start),
          b.select(isBackward, b.add(start, b.i32(1)), b.sub(length, start))};
}

std::optional<Axis> toSteps(Context &c, const Type &whole, ir::Value *length,
                            const Subscript &subscript) {
  Emitter &b = c.b;
  ir::Value *given = b.convert(simplest(c, subscript.step.leaf()), Scalar::I64);
  const char *isZero = "the step of a slice cannot be 0";
  if (given->integer() == 0 && !c.isDead()) {
    c.error(subscript.step.range, isZero);
    return std::nullopt;
  }
  b.check(b.ne(given, b.i64(0)), isZero);
  ir::Value *step =
      b.convert(b.min(b.max(given, b.i64(-INT32_MAX)), b.i64(INT32_MAX)), Scalar::I32);
  ir::Value *zero = b.i32(0), *one = b.i32(1), *isBackward = b.lt(step, zero);
  std::optional<Axis> span = Axis{zero, length};
  if (subscript.end)
    span = toRange(c, whole, length, subscript);
  else if (subscript.start)
    span = fromStart(c, length, subscript.start.leaf(), isBackward);
  if (!span)
    return std::nullopt;
  ir::Value *last = b.sub(span->count, one), *stride = b.apply(ir::Opcode::Abs, {step});
  ir::Value *count = span->count;
  if (stride->integer() != 1)
    count = b.select(b.lt(last, zero), zero, b.add(b.div(last, stride), one));
  return Axis{b.select(isBackward, b.add(span->start, last), span->start),
              count == length ? length : b.max(count, zero), step};
}

} // namespace

ir::Value *Axis::at(Emitter &b, ir::Value *offset) const {
  if (step)
    offset = b.apply(ir::Opcode::Mul, {offset, step}, ir::NoWrap);
  return b.apply(ir::Opcode::Add, {start, offset}, ir::NoWrap);
}

ir::Value *checkedIndex(Context &c, ir::Value *index, ir::Value *length) {
  ir::Value *wide = widenedIndex(c, index);
  c.b.check(c.b.inRange(wide, c.b.convert(length, wide->type.scalar)),
            "index {} is out of range for an axis of length {}", {index, length});
  return c.b.convert(wide, Scalar::I32);
}

std::optional<Axis> narrow(Context &c, const Type &whole, ir::Value *length,
                           const Subscript &subscript) {
  if (subscript.step)
    return toSteps(c, whole, length, subscript);
  if (subscript.end)
    return toRange(c, whole, length, subscript);
  return subscript.start ? toPoint(c, whole, length, subscript) : Axis{c.b.i32(0), length};
}

} // namespace dslc::checker

#include "frontend/check/tensors/reducer.h"

#include "frontend/check/values/wider.h"

#include <limits>

namespace dslc::checker {

using ir::Combine;

std::optional<Scalar> workingScalar(const Context &c, Reduction reduction, Scalar scalar) {
  if (scalar == Scalar::Str || (reduction.isLogical() && scalar != Scalar::Bool))
    return std::nullopt;
  scalar = computedAs(scalar);
  if (reduction.isMean() && !ir::isFloat(scalar))
    return c.aliases.real;
  return scalar == Scalar::Bool && !reduction.isLogical() ? c.aliases.integer : scalar;
}

Reducer::Reducer(Context &c, Reduction reduction, Scalar elements, std::optional<int64_t> most)
    : c_(c), reduction_(reduction), result_(*workingScalar(c, reduction, elements)),
      working_(result_) {
  if (ir::isFloat(result_)) {
    hasWitness_ = reduction.nans == Nans::Skipped ||
                  (reduction.isExtreme() && reduction.nans == Nans::Spread);
  } else if (!reduction.wraps && !reduction.isExtreme() && !reduction.isLogical()) {
    isTotal_ = true;
    if (coercesTo(result_, c.aliases.integer))
      result_ = working_ = c.aliases.integer;
    int bits = elements == Scalar::Bool ? 1 : 8 * ir::byteSize(elements);
    bool isSum = reduction.combine == Combine::Add;
    if (!isSum || bits >= 32 || !most || *most > INT32_MAX >> bits)
      working_ = elements == Scalar::U64 ? elements : Scalar::I64;
    hasWitness_ = isSum ? bits == 64 : bits > 1;
  }
}

llvm::SmallVector<Combine, 8> Reducer::combineOf(Reduction reduction) {
  return {reduction.combine, reduction.isExtreme() ? Combine::Or : reduction.combine};
}

ir::Values Reducer::terms(ir::Value *elements) const {
  Emitter &b = c_.b;
  if (!hasWitness_)
    return {b.convertAll(elements, working_)};
  return b.map(b.extents(elements), [&](ir::ValueRange index) -> ir::Values {
    ir::Value *term = b.convert(b.extract(elements, index), working_);
    if (!ir::isFloat(working_))
      return {term, b.convert(term, Scalar::F64)};
    ir::Value *isNumber = b.eq(term, term);
    if (reduction_.isExtreme())
      return {term, asMask(reduction_.nans == Nans::Spread ? b.ne(term, term) : isNumber)};
    return {b.select(isNumber, term, b.real(working_, 0)), b.convert(isNumber, Scalar::I64)};
  });
}

ir::Values Reducer::over(ir::ValueRange extents,
                         llvm::function_ref<ir::Value *(ir::ValueRange)> at) const {
  return c_.b.map(extents, [&](ir::ValueRange index) { return terms(at(index)); },
                  {.combine = combineOf(reduction_)});
}

ir::Value *Reducer::finish(ir::ValueRange totals, ir::Value *count) const {
  Emitter &b = c_.b;
  if (!hasWitness_ && !reduction_.isMean())
    return totals[0];
  return b.map(b.extents(totals[0]), [&](ir::ValueRange index) {
    ir::Value *total = b.extract(totals[0], index);
    ir::Value *witness = hasWitness_ ? b.extract(totals[1], index) : count;
    return ir::Values{finishScalar(total, witness)};
  })[0];
}

Value Reducer::valueOf(ir::Value *finished) const {
  return isTotal_ ? totalOf(c_, finished, result_) : Value::of(finished);
}

/// SIMD lanes combine integers as wide as their floats much faster than bools.
ir::Value *Reducer::asMask(ir::Value *test) const {
  Scalar bits = working_ == Scalar::F32 ? Scalar::I32 : Scalar::I64;
  return c_.b.select(test, c_.b.integer(bits, -1), c_.b.integer(bits, 0));
}

ir::Value *Reducer::finishScalar(ir::Value *total, ir::Value *witness) const {
  Emitter &b = c_.b;
  if (reduction_.isMean())
    return b.div(total, b.convert(witness, working_));
  if (reduction_.isExtreme()) {
    ir::Value *none = b.integer(witness->type.scalar, 0);
    ir::Value *isNan = reduction_.nans == Nans::Spread ? b.ne(witness, none) : b.eq(witness, none);
    ir::Value *nan = b.real(working_, std::numeric_limits<double>::quiet_NaN());
    // As a factor, the NaN reaches the derivative too.
    return c_.derivativeOrder() == 0 ? b.select(isNan, nan, total)
                                     : b.mul(total, b.select(isNan, nan, b.real(working_, 1)));
  }
  return unwrapped(c_, total, witness);
}

} // namespace dslc::checker

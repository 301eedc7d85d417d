// An expression of literals and a total of integers have the type `real` or `int`, but are also
// known in 64 bits. So each is as exact as the type that it meets.
#pragma once

#include "frontend/check/context.h"

namespace dslc::checker {

using Operation = llvm::function_ref<Value(const Call &)>;

/// Applies an operation that has no effects. If the only reals among its arguments are literals,
/// the result is known in 64 bits too. With `takesIntegers` there need be no real at all.
Value applyToLiterals(Context &c, const Call &call, Operation apply, bool takesIntegers = true);
/// Applies an operator. Arithmetic on a total of integers gives another total.
Value applyToTotals(Context &c, const Call &call, Operation apply);
/// The value with nothing left to adapt but its wider form, if it is made of real literals.
Value settledButExact(Context &c, const Value &value);
/// The result of a conditional, known in 64 bits too if both arms are constants of literals.
Value withChosenLiteral(Context &c, Value result, ir::Value *test, Arguments arms);

/// `exact` as a tensor of `scalar`. The program stops if it uses that form of what does not fit.
Value totalOf(Context &c, ir::Value *exact, Scalar scalar);
/// Stops the program if a 64-bit total has wrapped, which its estimate in float64 shows.
ir::Value *unwrapped(Context &c, ir::Value *total, ir::Value *estimate);
/// The value with these elements, made from its wider form; or null if that does not apply.
ir::Value *fromWider(Context &c, const Value &value, Scalar scalar);
/// A total in its 64 bits, and any other value as it is.
Value wholeTotal(const Value &value);
/// Removes the tests of totals that are only used in 64 bits. Dead code must be gone already.
void dropUnusedNarrowings(ir::Block &body);
/// Likewise in the code of a constant, of which only `wanted` is read afterwards.
void setAsideUnusedNarrowings(Context &c, ir::Block &block, ir::ValueRange wanted);

} // namespace dslc::checker

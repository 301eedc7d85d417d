#include "frontend/check/tensors/scatter.h"

#include "frontend/check/operations.h"
#include "frontend/check/tensors/axis.h"

namespace dslc::checker {
namespace {

Type withScalar(Type type, Scalar scalar) {
  if (type.is(Kind::Sequence))
    type.parts[0] = withScalar(type.element(), scalar);
  else if (type.is(Kind::Tensor))
    type.scalar = scalar;
  return type;
}

/// Gives a literal, `[…]` or `{…}` these elements, if it coerces to them.
Value withLiteralsAs(Context &c, const Value &value, Scalar scalar) {
  if (!value.literal && !value.operands)
    return value;
  return tryCoerce(c, value, withScalar(value.type, scalar)).value_or(value);
}

/// The additions to the rows of a target. `values` has the last axes of those of the indices and of
/// a row.
class Scatter {
public:
  Scatter(Context &c, ir::Value *target, ir::Value *indices, ir::Value *values)
      : c_(c), b_(c.b), target_(target), indices_(indices), values_(values),
        extents_(c.b.extents(target)) {}

  ir::Value *run() {
    Scalar scalar = target_->type.scalar;
    if (ir::isFloat(scalar))
      return inAnyOrder(scalar);
    if (ir::byteSize(scalar) == 8)
      return inTurn();
    // Widening the whole target pays only if there are as many additions. These cannot leave 64
    // bits.
    ir::Value *additions = b_.elementCount(ir::join({b_.extents(indices_), row()}));
    ir::Value *widens =
        b_.both(b_.le(b_.elementCount(extents_), additions), b_.le(additions, b_.i64(INT32_MAX)));
    if (widens->constant())
      return *widens->integer() ? widened() : inTurn();
    return b_.ifElse(
        widens, [&] { return ir::Values{widened()}; }, [&] { return ir::Values{inTurn()}; })[0];
  }

private:
  ir::ValueRange row() const { return ir::ValueRange(extents_).drop_front(); }

  ir::Value *rowAt(ir::ValueRange at) {
    return checkedIndex(c_, b_.extract(indices_, at), extents_[0]);
  }

  ir::Value *valueAt(ir::ValueRange at, ir::ValueRange within, Scalar scalar) {
    ir::Values source = ir::join({at, within});
    return b_.convert(b_.extract(values_, ir::ValueRange(source).take_back(values_->type.rank())),
                      scalar);
  }

  std::string doesNotFit() const {
    return " does not fit in " + c_.text(Type::tensor(target_->type.scalar)) +
           "; scatter into a tensor of a wider type";
  }

  ir::Value *inAnyOrder(Scalar scalar) {
    return b_.accumulate({b_.convertAll(target_, scalar)}, [&](ir::ValueRange sums) {
      return b_.map(b_.extents(indices_), [&](ir::ValueRange at) {
        ir::Value *number = rowAt(at);
        return b_.map(row(), [&](ir::ValueRange within) {
          b_.addAt(sums[0], ir::join({number, within}), valueAt(at, within, scalar));
          return ir::Values();
        });
      });
    })[0];
  }

  ir::Value *widened() {
    ir::Value *sums = inAnyOrder(Scalar::I64);
    return b_.map(extents_, [&](ir::ValueRange index) {
      ir::Value *sum = b_.extract(sums, index), *narrow = b_.convert(sum, target_->type.scalar);
      b_.check(b_.eq(b_.convert(narrow, Scalar::I64), sum), "the sum {}" + doesNotFit(), {sum});
      return ir::Values{narrow};
    })[0];
  }

  /// So that each addition can be tested.
  ir::Value *inTurn() {
    Scalar scalar = target_->type.scalar;
    return b_.loops(b_.extents(indices_), {target_}, [&](ir::ValueRange at, ir::ValueRange before) {
      ir::Value *number = rowAt(at);
      return b_.loops(row(), before, [&](ir::ValueRange within, ir::ValueRange sums) {
        ir::Values place = ir::join({number, within});
        ir::Value *old = b_.extract(sums[0], place), *term = valueAt(at, within, scalar);
        ir::Value *sum = b_.add(old, term);
        b_.check(b_.eq(b_.lt(term, b_.integer(scalar, 0)), b_.lt(sum, old)),
                 "the sum of {} and {}" + doesNotFit(), {old, term});
        return ir::Values{b_.update(sums[0], place, sum)};
      });
    })[0];
  }

  Context &c_;
  Emitter &b_;
  ir::Value *target_, *indices_, *values_;
  ir::Values extents_;
};

Value scatterAdd(Context &c, const Call &call) {
  const Value &target = call.arguments[0];
  Value indices = withLiteralsAs(c, call.arguments[1], c.aliases.integer);
  Value values = withLiteralsAs(c, call.arguments[2], elementTypeOf(target.type).scalar);
  auto isArray = [](const Value &value) {
    return value.leaves.size() == 1 && elementTypeOf(value.type).isNumericTensor();
  };
  if (!isArray(target) || target.type.isScalar() || !isArray(indices) || !isArray(values) ||
      !elementTypeOf(indices.type).isInteger())
    return cannotApply(
        c, call,
        "it takes a tensor, integer indices along its first axis, and what to add at each");
  ir::Values rows = c.b.extents(indices.leaf()), given = c.b.extents(values.leaf());
  ir::Values wanted = ir::join({rows, ir::ValueRange(c.b.extents(target.leaf())).drop_front()});
  // With no axes of the indices, one value serves them all.
  bool fits =
      llvm::is_contained({wanted.size(), wanted.size() - rows.size(), size_t(0)}, given.size());
  Agreement agreement(c);
  for (auto [own, extent] : llvm::zip(llvm::reverse(given), llvm::reverse(wanted)))
    fits &= agreement.of(own, extent) != nullptr;
  if (!coercesTo(values.leaf()->type.scalar, target.leaf()->type.scalar) || !fits)
    return cannotApply(c, call,
                       "the values need the target's element type, and a row of it for each index");
  agreement.check([&](Message &message) {
    if (wanted.size() == 1 && rows.size() == 1)
      message << "scatter_add has " << rows[0] << " indices but " << given[0] << " values";
    else
      message << "scatter_add needs values of shape " << wanted << ", but has " << given;
  });
  return {target.type, {Scatter(c, target.leaf(), indices.leaf(), values.leaf()).run()}};
}

} // namespace

void defineScatter(Context &c) {
  defineBuiltin(c, "scatter_add", {"x", "indices", "values"}, scatterAdd);
}

} // namespace dslc::checker

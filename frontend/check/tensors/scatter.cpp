#include "frontend/check/tensors/scatter.h"

#include "frontend/check/operations.h"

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

/// `values` has the last axes of those of the indices and of a row.
ir::Values scatter(Context &c, ir::Value *target, ir::Value *indices, ir::Value *values) {
  Emitter &b = c.b;
  Scalar scalar = target->type.scalar;
  ir::Values extents = b.extents(target);
  ir::ValueRange row = ir::ValueRange(extents).drop_front();
  auto rowAt = [&](ir::ValueRange at) {
    ir::Value *number = widenedIndex(c, b.extract(indices, at));
    b.check(b.inRange(number, b.convert(extents[0], number->type.scalar)),
            "index {} is out of range for an axis of length {}", {number, extents[0]});
    return b.convert(number, Scalar::I32);
  };
  auto valueAt = [&](ir::ValueRange at, ir::ValueRange within) {
    ir::Values source = ir::join({at, within});
    return b.convert(b.extract(values, ir::ValueRange(source).take_back(values->type.rank())),
                     scalar);
  };
  if (ir::isFloat(scalar))
    return b.accumulate({target}, [&](ir::ValueRange sums) {
      return b.map(b.extents(indices), [&](ir::ValueRange at) {
        ir::Value *number = rowAt(at);
        return b.map(row, [&](ir::ValueRange within) {
          b.addAt(sums[0], ir::join({number, within}), valueAt(at, within));
          return ir::Values();
        });
      });
    });
  // Integers are added in turn, so that each addition can be tested.
  std::string text = "the sum of {} and {} does not fit in " + c.text(Type::tensor(scalar)) +
                     "; scatter into a tensor of a wider type";
  return b.loops(b.extents(indices), {target}, [&](ir::ValueRange at, ir::ValueRange before) {
    ir::Value *number = rowAt(at);
    return b.loops(row, before, [&](ir::ValueRange within, ir::ValueRange sums) {
      ir::Values place = ir::join({number, within});
      ir::Value *old = b.extract(sums[0], place), *term = valueAt(at, within);
      ir::Value *sum = b.add(old, term);
      b.check(b.eq(b.lt(term, b.integer(scalar, 0)), b.lt(sum, old)), text, {old, term});
      return ir::Values{b.update(sums[0], place, sum)};
    });
  });
}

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
  return {target.type, scatter(c, target.leaf(), indices.leaf(), values.leaf())};
}

} // namespace

void defineScatter(Context &c) {
  defineBuiltin(c, "scatter_add", {"x", "indices", "values"}, scatterAdd);
}

} // namespace dslc::checker

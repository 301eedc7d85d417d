// The built-in functions that make and rearrange tensors.
#include "frontend/check/operations.h"

#include <llvm/ADT/Sequence.h>

namespace dslc::checker {
namespace {

/// The one array of a tensor, or of a sequence of tensors whose length is static.
ir::Value *arrayOf(Context &c, const Call &call, const Value &value) {
  if (!elementTypeOf(value.type).isScalar() || value.leaves.size() != 1) {
    cannotApply(c, call, "it takes a tensor");
    return nullptr;
  }
  ir::Type type = value.leaf()->type;
  if (!type.isStatic()) {
    auto length = require(c, {lengthOf(c, value)}, value.range, "the length of this sequence");
    if (!length)
      return nullptr;
    type.shape[0] = length->front().asInteger();
  }
  return c.b.cast(value.leaf(), type);
}

Value reshape(Context &c, const Call &call) {
  ir::Value *array = arrayOf(c, call, call.arguments[0]);
  auto wanted = staticIntegers(c, call.arguments[1], "the shape");
  if (!array || !wanted)
    return {};
  ir::Shape shape = *wanted;
  auto free = llvm::find(shape, -1);
  if (free != shape.end())
    *free = 1;
  if (!checkShape(c, shape, call.arguments[1].range))
    return {};
  int64_t count = array->type.count();
  if (free != shape.end() && countOf(shape) != 0)
    *free = count / countOf(shape);
  if (countOf(shape) != count)
    return c.fail(call.range,
                  "cannot reshape " + c.text(call.arguments[0]) + ", which has " +
                      counted(count, "element") + ", to " + shapeText(*wanted),
                  call.arguments);
  if (!checkShape(c, shape, call.arguments[1].range))
    return {};
  if (shape.empty())
    return Value::of(c.b.element(array, ir::Shape(array->type.rank(), 0)));
  if (!array->type.isArray())
    return Value::of(c.b.filled(c.b.integers(shape), array));
  return Value::of(shape == array->type.shape ? array : c.b.reshape(array, shape));
}

Value transpose(Context &c, const Call &call) {
  auto matched = matchArguments(c, call, {"x", "axes"}, 1);
  if (!matched)
    return {};
  const Value &tensor = *(*matched)[0];
  if (!tensor.is(Kind::Tensor))
    return cannotApply(c, call, "it takes a tensor");
  int rank = tensor.type.rank();
  ir::Shape all = llvm::to_vector<4>(llvm::seq<int64_t>(0, rank));
  if (!(*matched)[1])
    return permuteAxes(c, tensor, llvm::to_vector(llvm::reverse(all)));
  auto given = staticIntegers(c, *(*matched)[1], "the order of the axes");
  if (!given)
    return {};
  ir::Shape order = *given;
  for (int64_t &axis : order)
    axis += axis < 0 ? rank : 0;
  if (!std::is_permutation(order.begin(), order.end(), all.begin(), all.end()))
    return c.fail((*matched)[1]->range,
                  shapeText(*given) + " does not name each axis of " + c.text(tensor) + " once",
                  {tensor});
  return permuteAxes(c, tensor, order);
}

Value tabulateBuiltin(Context &c, const Call &call) {
  auto shape = staticIntegers(c, call.arguments[0], "the shape");
  if (!shape)
    return {};
  const Value &function = call.arguments[1];
  return tabulate(c, *shape, call.range, [&](ir::ValueRange index) {
    Value at = indexSequence(c, index);
    at.range = function.range;
    at.level = c.level;
    return invoke(c, function,
                  {std::string(function.callable ? function.callable->name : call.name),
                   function.range,
                   {at}});
  });
}

Value broadcastTo(Context &c, const Call &call) {
  ir::Value *array = arrayOf(c, call, call.arguments[0]);
  auto shape = staticIntegers(c, call.arguments[1], "the shape");
  if (!array || !shape)
    return {};
  if (broadcastShape(array->type.shape, *shape) != *shape)
    return c.fail(call.range,
                  "cannot broadcast " + c.text(call.arguments[0]) + " to " + shapeText(*shape),
                  call.arguments);
  return tabulate(c, *shape, call.arguments[1].range, [&](ir::ValueRange index) {
    return Value::of(c.b.extract(array, broadcastIndex(c, array->type.shape, index)));
  });
}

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
  ir::Value *rows = b.extent(target, 0);
  auto addRow = [&](ir::Value *sum, ir::ValueRange at) {
    ir::Value *row = widenedIndex(c, b.extract(indices, at));
    b.check(b.inRange(row, b.convert(rows, row->type.scalar)),
            "index {} is out of range for an axis of length {}", {row, rows});
    return b.map(b.integers(target->type.element().shape), [&](ir::ValueRange within) {
      ir::Values source = ir::join({at, within});
      ir::Value *value = b.extract(values, ir::ValueRange(source).take_back(values->type.rank()));
      b.addAt(sum, ir::join({b.convert(row, Scalar::I32), within}),
              b.convert(value, target->type.scalar));
      return ir::Values();
    });
  };
  return b.accumulate({target}, [&](ir::ValueRange sums) {
    return b.map(b.extents(indices), [&](ir::ValueRange at) { return addRow(sums[0], at); });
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
  ir::Type part = target.leaf()->type.element();
  const ir::Type &given = values.leaf()->type;
  ir::Type wanted = part.stacked(indices.leaf()->type.shape);
  bool isShared = given.shape == part.shape || !given.isArray(); // one value for every index
  bool fits = given.rank() == wanted.rank();
  for (auto [a, b] : llvm::zip(given.shape, wanted.shape))
    fits &= a == b || a == ir::dynamicExtent || b == ir::dynamicExtent;
  if (!coercesTo(given.scalar, part.scalar) || (!fits && !isShared))
    return cannotApply(c, call,
                       "the values need the target's element type, and a row of it for each index");
  if (fits && indices.leaf()->type.isArray()) {
    ir::Values lengths{lengthOf(c, indices), lengthOf(c, values)};
    c.b.check(c.b.eq(lengths[0], lengths[1]), "scatter_add has {} indices but {} values", lengths);
  }
  return {target.type, scatter(c, target.leaf(), indices.leaf(), values.leaf())};
}

/// Indexing with no check, for the standard library's indices that are in range by construction.
Value uncheckedElement(Context &c, const Call &call) {
  if (call.arguments.empty() || call.arguments[0].leaves.size() != 1)
    return cannotApply(c, call);
  ir::Values index;
  for (const Value &part : llvm::drop_begin(call.arguments)) {
    if (!elementTypeOf(part.type).isInteger() || !part.leaf()->type.isStatic())
      return cannotApply(c, call, "an index is an integer, or a sequence of static length");
    for (ir::Value *position : coordinatesOf(c, part.leaf()))
      index.push_back(c.b.convert(position, Scalar::I32));
  }
  ir::Value *array = call.arguments[0].leaf();
  if (std::ssize(index) > array->type.rank() ||
      !array->type.element(static_cast<int>(index.size())).isStatic())
    return cannotApply(c, call, "the number of indices is wrong");
  return Value::of(c.b.extract(array, index));
}

} // namespace

void defineShapes(Context &c) {
  defineBuiltin(c, "reshape", {"x", "shape"}, reshape);
  defineBuiltin(c, "transpose", transpose);
  defineBuiltin(c, "tabulate", {"shape", "f"}, tabulateBuiltin);
  defineBuiltin(c, "broadcast_to", {"x", "shape"}, broadcastTo);
  defineBuiltin(c, "matmul", {"a", "b"}, matmul);
  defineBuiltin(c, "scatter_add", {"x", "indices", "values"}, scatterAdd);
  defineBuiltin(c, "_at", uncheckedElement);
  // A product that an addition may take unrounded, where no exact cancellation is counted on.
  defineBuiltin(c, "_fused", {"a", "b"}, [](Context &c, const Call &call) {
    auto factors = commonScalars(c, call.arguments, Domain::Numbers);
    return factors ? Value::of(c.b.apply(ir::Opcode::Mul, *factors, ir::Fusable))
                   : cannotApply(c, call);
  });
  // A product whose derivative is plain arithmetic, as convolutions may have.
  defineBuiltin(c, "_times", {"a", "b"}, [](Context &c, const Call &call) {
    auto factors = commonScalars(c, call.arguments, Domain::Numbers);
    return factors ? Value::of(c.b.apply(ir::Opcode::Mul, *factors, ir::Bilinear | ir::Fusable))
                   : cannotApply(c, call);
  });
}

} // namespace dslc::checker

// The built-in functions that ask about shapes and types, and that rearrange tensors.
#include "frontend/check/operations.h"

#include <llvm/ADT/Sequence.h>

namespace dslc::checker {
namespace {

/// Defines a function whose result is static, since it reads only its argument's type.
void defineQuery(Context &c, std::string_view name,
                 std::function<Value(Context &, const Call &, const Type &)> query) {
  auto run = [query](Context &c, const Call &call) {
    c.reads = staticLevel;
    return query(c, call, call.arguments[0].type);
  };
  defineBuiltin(c, name, {"x"}, run, Fields::Pass);
}

/// A tensor's shape, that of a field's values, or the lengths of fixed sequences and then that.
std::optional<ir::Shape> shapeOf(const Type &type) {
  if (type.is(Kind::Tensor))
    return type.shape;
  if (type.is(Kind::Field))
    return shapeOf(type.element());
  auto shape =
      type.is(Kind::Sequence) && !type.isDynamicSequence() ? shapeOf(type.element()) : std::nullopt;
  if (shape)
    shape->insert(shape->begin(), type.length);
  return shape;
}

Type elementTypeOf(const Type &type) {
  if (type.is(Kind::Sequence) || type.is(Kind::Field) || type.is(Kind::TypeName))
    return elementTypeOf(type.element());
  return type.is(Kind::Tensor) || type.is(Kind::Image) ? Type::tensor(type.scalar) : type;
}

void defineQueries(Context &c) {
  for (bool isRank : {false, true})
    defineQuery(
        c, isRank ? "rank" : "shape", [isRank](Context &c, const Call &call, const Type &type) {
          auto shape = shapeOf(type);
          if (!shape)
            return cannotApply(c, call,
                               type.is(Kind::Image)       ? "write size(...) for an image"
                               : type.isDynamicSequence() ? "write length(...) for a sequence"
                                                          : "it takes a tensor");
          return isRank ? c.integer(std::ssize(*shape)) : indexSequence(c, c.b.integers(*shape));
        });
  defineQuery(c, "type_of",
              [](Context &, const Call &, const Type &type) { return Value::naming(type); });
  defineQuery(c, "element_type", [](Context &, const Call &, const Type &type) {
    return Value::naming(elementTypeOf(type));
  });
  const std::pair<const char *, bool (*)(const Type &)> tests[] = {
      {"is_float", [](const Type &type) { return elementTypeOf(type).isFloatTensor(); }},
      {"is_integer", [](const Type &type) { return elementTypeOf(type).isInteger(); }},
      {"_is_tensor", [](const Type &type) { return type.is(Kind::Tensor); }},
      {"_is_sequence", [](const Type &type) { return type.is(Kind::Sequence); }},
      {"_is_image", [](const Type &type) { return type.is(Kind::Image); }},
      {"_is_struct", [](const Type &type) { return type.is(Kind::Struct); }}};
  for (auto [name, test] : tests)
    defineQuery(c, name, [test](Context &c, const Call &, const Type &type) {
      return Value::of(c.b.boolean(test(type)));
    });
}

Value length(Context &c, const Call &call) {
  const Value &whole = call.arguments[0];
  if (!whole.is(Kind::Sequence) && (!whole.is(Kind::Tensor) || whole.type.isScalar()))
    return cannotApply(c, call, "it takes a sequence or a tensor");
  if (!whole.type.isDynamicSequence())
    c.reads = staticLevel;
  return c.asInt(lengthOf(c, whole));
}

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

/// NumPy's rules: a vector counts as a row or a column, and the leading axes broadcast.
Value matmul(Context &c, const Call &call) {
  std::vector<Value> factors = call.arguments;
  adaptLiterals(c, factors);
  const Type &left = factors[0].type, &right = factors[1].type;
  if (!left.isNumericTensor() || !right.isNumericTensor() || left.isScalar() || right.isScalar() ||
      right.rank() <= 2)
    return product(c, ast::Operator::Dot, call);
  int64_t inner = right.shape[right.rank() - 2];
  if (left.shape.back() != inner)
    return cannotApply(c, call,
                       "the first has " + counted(left.shape.back(), "column") +
                           ", but the second has " + counted(inner, "row"));
  size_t rows = left.rank() > 1 ? 1 : 0;
  auto leftBatch = llvm::ArrayRef(left.shape).drop_back(rows + 1);
  auto rightBatch = llvm::ArrayRef(right.shape).drop_back(2);
  auto shape = broadcastShape(leftBatch, rightBatch);
  auto scalar = commonScalar(c, left.scalar, right.scalar);
  if (!shape || !scalar)
    return cannotApply(
        c, call, shape ? "no integer type holds both" : "their leading axes do not broadcast");
  if (rows != 0)
    shape->push_back(left.shape[left.rank() - 2]);
  shape->push_back(right.shape.back());
  ir::Value *a = c.b.convertAll(factors[0].leaf(), *scalar),
            *b = c.b.convertAll(factors[1].leaf(), *scalar);
  return tabulate(c, *shape, call.range, [&](ir::ValueRange index) {
    ir::ValueRange batch = index.drop_back(rows + 1), row = index.drop_back().take_back(rows);
    auto term = [&](ir::ValueRange k) {
      ir::Value *x = c.b.extract(a, ir::join({broadcastIndex(c, leftBatch, batch), row, k}));
      ir::Value *y =
          c.b.extract(b, ir::join({broadcastIndex(c, rightBatch, batch), k, index.back()}));
      return ir::Values{c.b.apply(ir::Opcode::Mul, {x, y}, ir::Plain)};
    };
    return Value::of(
        c.b.map({c.b.i32(inner)}, term, {.flags = ir::Plain, .combine = {ir::Combine::Add}})[0]);
  });
}

Value scatterAdd(Context &c, const Call &call) {
  Value target = call.arguments[0], indices = call.arguments[1], values = call.arguments[2];
  if (indices.is(Kind::Tensor) && indices.operands)
    indices = tryCoerce(c, indices, Type::tensor(c.aliases.integer, indices.type.shape))
                  .value_or(indices);
  auto isArray = [](const Value &value) {
    return value.leaves.size() == 1 && elementTypeOf(value.type).isNumericTensor();
  };
  if (!isArray(target) || target.type.isScalar() || !isArray(indices) || !isArray(values) ||
      !elementTypeOf(indices.type).isInteger())
    return cannotApply(
        c, call,
        "it takes a tensor, integer indices along its first axis, and what to add at each");
  ir::Type part = target.leaf()->type.element();
  if (values.is(Kind::Tensor))
    values = tryCoerce(c, values, Type::tensor(part.scalar, values.type.shape)).value_or(values);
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
  ir::Value *rows = lengthOf(c, target);
  return {target.type, c.b.accumulate(target.leaves, [&](ir::ValueRange sum) {
            return c.b.map(c.b.extents(indices.leaf()), [&](ir::ValueRange at) {
              ir::Value *row = widenedIndex(c, c.b.extract(indices.leaf(), at));
              c.b.check(c.b.inRange(row, c.b.convert(rows, row->type.scalar)),
                        "index {} is out of range for an axis of length {}", {row, rows});
              return c.b.map(c.b.integers(part.shape), [&](ir::ValueRange within) {
                ir::Values source = ir::join({at, within});
                ir::Value *value =
                    c.b.extract(values.leaf(), ir::ValueRange(source).take_back(given.rank()));
                c.b.addAt(sum[0], ir::join({c.b.convert(row, Scalar::I32), within}),
                          c.b.convert(value, part.scalar));
                return ir::Values();
              });
            });
          })};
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
  defineQueries(c);
  defineBuiltin(c, "length", {"x"}, length);
  defineBuiltin(c, "reshape", {"x", "shape"}, reshape);
  defineBuiltin(c, "transpose", transpose);
  defineBuiltin(c, "tabulate", {"shape", "f"}, tabulateBuiltin);
  defineBuiltin(c, "broadcast_to", {"x", "shape"}, broadcastTo);
  defineBuiltin(c, "matmul", {"a", "b"}, matmul);
  defineBuiltin(c, "scatter_add", {"x", "indices", "values"}, scatterAdd);
  defineBuiltin(c, "_at", uncheckedElement);
  // A product whose derivative is plain arithmetic, as convolutions may have.
  defineBuiltin(c, "_times", {"a", "b"}, [](Context &c, const Call &call) {
    auto factors = commonScalars(c, call.arguments, Domain::Numbers);
    return factors ? Value::of(c.b.apply(ir::Opcode::Mul, *factors, ir::Plain))
                   : cannotApply(c, call);
  });
}

} // namespace dslc::checker

// The built-in functions that make and rearrange tensors.
#include "frontend/check/operations.h"

#include <llvm/ADT/Sequence.h>

namespace dslc::checker {
namespace {

/// The one array of a tensor, or of a sequence of tensors.
ir::Value *arrayOf(Context &c, const Call &call, const Value &value) {
  if (!elementTypeOf(value.type).isScalar() || value.leaves.size() != 1) {
    cannotApply(c, call, "it takes a tensor");
    return nullptr;
  }
  ir::Values extents = c.b.extents(value.leaf());
  if (!value.is(Kind::Sequence) || extents[0]->constant())
    return value.leaf();
  extents[0] = asExtent(c, extents[0], value.range);
  return c.b.withExtents(value.leaf(), extents);
}

/// The number of elements over the product of the other extents, whose common factors cancel first,
/// so that the answer is static where it can be. It is in i64.
ir::Value *remainingExtent(Emitter &b, ir::Values have, ir::ValueRange others) {
  ir::Values divisors;
  for (ir::Value *other : others) {
    auto same = llvm::find_if(have, [&](ir::Value *own) { return areSameSize(own, other); });
    if (same == have.end() || other->constant())
      divisors.push_back(other);
    else
      have.erase(same);
  }
  return b.div(b.elementCount(have), b.elementCount(divisors));
}

Value reshape(Context &c, const Call &call) {
  Emitter &b = c.b;
  const Value &whole = call.arguments[0], &shape = call.arguments[1];
  ir::Value *array = arrayOf(c, call, whole);
  std::optional<ir::Values> wanted = integersOf(c, shape, "the shape");
  if (!array || !wanted)
    return {};
  ir::Values have = b.extents(array), extents;
  auto free = llvm::find_if(*wanted, [](ir::Value *size) { return size->integer() == -1; });
  for (ir::Value *const &size : *wanted)
    if (&size != free && !extents.emplace_back(asExtent(c, size, shape.range)))
      return {};
  if (!checkNewShape(c, extents, shape.range))
    return {};
  if (free != wanted->end()) {
    ir::Value *rest = asExtent(c, remainingExtent(b, have, extents), shape.range);
    if (!rest)
      return {};
    // Beside a static 0 any size would do.
    bool isOpen = b.elementCount(extents)->integer() == 0;
    extents.insert(extents.begin() + (free - wanted->begin()), isOpen ? b.i32(1) : rest);
  }
  ir::Value *count = b.elementCount(have);
  Agreement agreement(c);
  if (!agreement.of(count, b.elementCount(extents))) {
    std::string text;
    for (const ir::Value *size : *wanted)
      text += (text.empty() ? "" : ",") + std::to_string(*size->integer());
    return c.fail(call.range,
                  "cannot reshape " + c.text(whole) + ", which has " +
                      counted(*count->integer(), "element") + ", to [" + text + "]",
                  call.arguments);
  }
  agreement.check([&](Message &message) {
    (message << "cannot reshape ").add(c, sizedType(c, Value::of(array)));
    message << ", which has " << count << " elements, to " << *wanted;
  });
  if (!checkShape(c, shapeOf(extents), shape.range))
    return {};
  if (extents.empty())
    return Value::of(b.element(array, ir::Shape(array->type.rank(), 0)));
  if (!array->type.isArray())
    return Value::of(b.filled(extents, array));
  if (llvm::equal(have, extents))
    return Value::of(array);
  return Value::of(b.withExtents(array, extents));
}

Value toTensor(Context &c, const Call &call) {
  const Value &sequence = call.arguments[0];
  if (sequence.is(Kind::Sequence) && sequence.type.element().is(Kind::Unknown))
    return Value::of(c.b.zeros({c.aliases.real, {0}}));
  if (!sequence.is(Kind::Sequence) || !sequence.type.innermost().is(Kind::Tensor))
    return cannotApply(c, call, "it takes a sequence of scalars or tensors");
  return Value::of(c.canonical(sequence)[0]);
}

Value toSequence(Context &c, const Call &call) {
  const Value &tensor = call.arguments[0];
  if (!tensor.is(Kind::Tensor) || tensor.type.isScalar())
    return cannotApply(c, call, "it takes a tensor with at least one axis");
  llvm::ArrayRef<int64_t> shape = tensor.type.shape;
  return {Type::sequence(Type::tensor(tensor.type.scalar, shape.drop_front()), shape[0]),
          tensor.leaves};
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
                  shapeText(*given, "-1") + " does not name each axis of " + c.text(tensor) +
                      " once",
                  {tensor});
  return permuteAxes(c, tensor, order);
}

Value laidOut(Context &c, const Call &call) {
  Value moved = transpose(c, call);
  if (moved && moved.leaf() != call.arguments[0].leaf())
    if (ir::Op *map = withoutCasts(moved.leaf())->definedBy(ir::Opcode::Map))
      map->attributes.flags |= ir::Layout;
  return moved;
}

Value regrouped(Context &c, const Call &call) {
  const Value &x = call.arguments[0], &name = call.arguments[1];
  if (!x.is(Kind::Tensor) || x.type.isScalar() || x.type.shape.back() < 0 ||
      !name.is(Kind::TypeName))
    return cannotApply(c, call);
  ir::Type type = x.leaf()->type.withScalar(name.type.element().scalar);
  type.shape.back() = type.shape.back() * ir::byteSize(x.type.scalar) / ir::byteSize(type.scalar);
  return Value::of(c.b.create(ir::Opcode::Regroup, x.leaves, type)[0]);
}

/// A tensor whose elements are yet to be stored.
Value blank(Context &c, const Call &call) {
  std::optional<ir::Values> extents = extentsFrom(c, call.arguments[0]);
  if (!extents || !call.arguments[1].is(Kind::TypeName))
    return cannotApply(c, call);
  ir::Value *element = c.b.undefined(call.arguments[1].type.element().scalar);
  return Value::of(c.b.filled(*extents, element));
}

Value tabulateBuiltin(Context &c, const Call &call) {
  std::optional<ir::Values> extents = extentsFrom(c, call.arguments[0]);
  if (!extents)
    return {};
  const Value &function = call.arguments[1];
  return tabulate(c, *extents, call.range, [&](ir::ValueRange index) {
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
  std::optional<ir::Values> extents = extentsFrom(c, call.arguments[1]);
  if (!array || !extents)
    return {};
  Agreement agreement(c);
  bool fits = array->type.rank() <= std::ssize(*extents);
  ir::Values have = c.b.extents(array);
  for (auto [own, extent] : llvm::zip(llvm::reverse(have), llvm::reverse(*extents)))
    fits &= own->integer() == 1 || agreement.of(own, extent);
  if (!fits)
    return c.fail(call.range,
                  "cannot broadcast " + c.text(call.arguments[0]) + " to " +
                      shapeText(shapeOf(*extents)),
                  call.arguments);
  agreement.check([&](Message &message) {
    (message << "cannot broadcast ").add(c, sizedType(c, Value::of(array))) << " to " << *extents;
  });
  return stretched(c, array, *extents, call.arguments[1].range);
}

/// Indexing with no check, for the standard library's indices that are in range by construction.
Value uncheckedElement(Context &c, const Call &call) {
  if (call.arguments.empty() || call.arguments[0].leaves.size() != 1)
    return cannotApply(c, call);
  ir::Values index;
  for (const Value &part : llvm::drop_begin(call.arguments)) {
    ir::Value *positions = elementTypeOf(part.type).isInteger() ? part.leaf() : nullptr;
    if (positions && !positions->type.isStatic())
      positions = simplest(c, positions);
    if (!positions || !positions->type.isStatic())
      return cannotApply(c, call, "an index is an integer, or a sequence of static length");
    for (ir::Value *position : coordinatesOf(c, positions))
      index.push_back(c.b.convert(position, Scalar::I32));
  }
  ir::Value *array = call.arguments[0].leaf();
  if (std::ssize(index) > array->type.rank())
    return cannotApply(c, call, "the number of indices is wrong");
  return Value::of(c.b.extract(array, index));
}

} // namespace

void defineShapes(Context &c) {
  defineBuiltin(c, "reshape", {"x", "shape"}, reshape);
  defineBuiltin(c, "to_tensor", {"s"}, toTensor);
  defineBuiltin(c, "to_sequence", {"x"}, toSequence);
  defineBuiltin(c, "transpose", transpose);
  defineBuiltin(c, "tabulate", {"shape", "f"}, tabulateBuiltin);
  defineBuiltin(c, "broadcast_to", {"x", "shape"}, broadcastTo);
  defineBuiltin(c, "matmul", {"a", "b"}, matmul);
  defineBuiltin(c, "_laid_out", laidOut);
  defineBuiltin(c, "_regrouped", {"x", "type"}, regrouped);
  defineBuiltin(c, "_blank", {"shape", "type"}, blank);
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

// The one rule by which a function of scalars applies to everything that holds them.
#include "frontend/check/operations.h"

namespace dslc::checker {
namespace {

const Value *firstOf(Arguments values, Kind kind) {
  const Value *found = llvm::find_if(values, [&](const Value &value) { return value.is(kind); });
  return found == values.end() ? nullptr : found;
}

/// Lifts again, with each argument of this kind replaced by a part of it.
Value liftParts(Context &c, const Call &call, const Pointwise &function, Kind kind,
                llvm::function_ref<Value(const Value &)> part) {
  Call inner = call;
  for (Value &argument : inner.arguments)
    if (argument.is(kind)) {
      SourceRange range = argument.range;
      argument = part(argument);
      argument.range = range;
    }
  return lift(c, inner, function);
}

Value mismatch(Context &c, const Call &call, const Value &a, const Value &b, const char *reason) {
  return cannotApply(c, call.with({a, b}), reason);
}

Value liftOverTensors(Context &c, const Call &call, const Pointwise &function) {
  Agreement agreement(c);
  ir::Values extents;
  const Value *widest = nullptr;
  for (const Value &argument : call.arguments) {
    if (!argument.is(Kind::Tensor) || argument.type.isScalar())
      continue;
    auto both = agreement.broadcast(extents, c.b.extents(argument.leaf()));
    if (!both)
      return mismatch(c, call, *widest, argument, "their shapes do not broadcast");
    widest = *both == extents ? widest : &argument;
    extents = *both;
  }
  if (extents.empty())
    return function(c, call.arguments);
  agreement.check(call, "their shapes do not broadcast");
  return tabulate(c, extents, call.range, [&](ir::ValueRange index) {
    std::vector<Value> scalars = call.arguments;
    for (Value &scalar : scalars)
      if (scalar.is(Kind::Tensor) && !scalar.type.isScalar()) {
        scalar = settled(scalar);
        scalar.leaves = {c.b.extract(scalar.leaf(), broadcastIndex(c, scalar.type.shape, index))};
        scalar.type.shape.clear();
      }
    return function(c, scalars);
  });
}

Value liftOverSequences(Context &c, const Call &call, const Pointwise &function,
                        const Value &first) {
  const Value *model = &first;
  for (const Value &other : call.arguments) {
    if (!other.is(Kind::Sequence) || &other == &first)
      continue;
    if (!other.type.isDynamicSequence() && !model->type.isDynamicSequence() &&
        other.type.length != model->type.length)
      return mismatch(c, call, *model, other, "their lengths differ");
    ir::Values lengths{lengthOf(c, first), lengthOf(c, other)};
    c.b.check(c.b.eq(lengths[0], lengths[1]), "the sequences have different lengths, {} and {}",
              lengths);
    if (!other.type.isDynamicSequence())
      model = &other;
  }
  for (const Value &argument : call.arguments)
    if (argument.is(Kind::Sequence) && argument.type.element().is(Kind::Unknown))
      return settled(argument);
  Value result = mapElements(c, {lengthOf(c, *model)}, [&](ir::ValueRange index) {
    Value element = liftParts(c, call, function, Kind::Sequence,
                              [&](const Value &whole) { return elementOf(c, whole, index[0]); });
    return checkElementType(c, element.type, call.range) ? element : Value();
  });
  if (result)
    result.type = Type::sequence(result.type, model->type.length);
  return result;
}

Value liftOverStructs(Context &c, const Call &call, const Pointwise &function, const Value &first) {
  for (const Value &other : call.arguments)
    if (other.is(Kind::Struct) && other.type != first.type)
      return mismatch(c, call, first, other, "they are different structs");
  Value result{first.type};
  for (auto [number, type] : llvm::enumerate(first.type.members())) {
    Value member = liftParts(c, call, function, Kind::Struct,
                             [n = number](const Value &whole) { return whole.member(n); });
    member.range = call.range;
    member = coerce(c, member, type,
                    "the member " + quoted(first.type.structure->names[number]) + " of " +
                        c.text(first));
    if (!member)
      return {};
    result.leaves.append(member.leaves);
  }
  return result;
}

Value liftOverImages(Context &c, const Call &call, const Pointwise &function, const Value &first) {
  for (const Value &other : call.arguments) {
    if (!other.is(Kind::Image) || &other == &first)
      continue;
    if (other.type.dimension != first.type.dimension)
      return mismatch(c, call, first, other, "their dimensions differ");
    checkSameGrid(c, first, other, call.range);
  }
  Value samples = mapElements(c, gridExtents(c, first), [&](ir::ValueRange index) {
    Value sample = liftParts(c, call, function, Kind::Image, [&](const Value &image) {
      return Value::of(c.b.extract(image.leaf(), index));
    });
    return checkSampleType(c, sample.type, call.range) ? sample : Value();
  });
  return samples ? withSamples(c, first, samples.leaf()) : Value();
}

} // namespace

Value lift(Context &c, const Call &call, const Pointwise &function) {
  if (anyField(call.arguments))
    return liftOverFields(c, call, [call, function](Context &c, Arguments values) {
      return lift(c, call.with(values), function);
    });
  for (Kind kind : {Kind::Sequence, Kind::Struct, Kind::Image}) {
    const Value *first = firstOf(call.arguments, kind);
    if (!first)
      continue;
    for (const Value &other : call.arguments) {
      bool isBroadcast = other.type.isScalar() || !other.type.isData() ||
                         (kind == Kind::Image && other.is(Kind::Tensor));
      if (!other.is(kind) && !isBroadcast)
        return mismatch(c, call, *std::min(first, &other), *std::max(first, &other),
                        "only a scalar is broadcast over a sequence, a struct or an image");
    }
    return kind == Kind::Sequence ? liftOverSequences(c, call, function, *first)
           : kind == Kind::Struct ? liftOverStructs(c, call, function, *first)
                                  : liftOverImages(c, call, function, *first);
  }
  return liftOverTensors(c, call, function);
}

ir::Values broadcastIndex(Context &c, llvm::ArrayRef<int64_t> shape, ir::ValueRange index) {
  ir::Values own(index.take_back(shape.size()));
  for (auto [position, extent] : llvm::zip(own, shape))
    if (extent == 1)
      position = c.b.i32(0);
  return own;
}

} // namespace dslc::checker

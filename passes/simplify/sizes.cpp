// Rules for run-time extents. Two that a check has compared become one value, and one that turns
// out constant becomes static: an operation is rebuilt in the more static type, and its result is
// cast to the old one, which its users see through.
#include "ir/analysis.h"
#include "ir/index/extents.h"
#include "passes/simplify/simplifier.h"

namespace dslc::passes {

using namespace ir;

void Simplifier::assumeEqual(Value *a, Value *b, size_t level) {
  a = known_.representative(a);
  b = known_.representative(b);
  auto age = [&](const Value *value) {
    return std::tuple(!value->constant(), known_.rangeOf(value).low < 0,
                      depths_.lookup(value->block()), serials_.lookup(value));
  };
  if (age(b) < age(a))
    std::swap(a, b);
  // A counter must stay in the indices, where the passes over nests look for it.
  if (a == b || b->constant() || known_.countOf(b))
    return;
  known_.assumeEqual(a, b);
  equalSince_[b] = level;
}

Value *Simplifier::valueOf(Size size) const {
  bool isAxis = size.source && size.source->type.isArray();
  return isAxis ? extents_.lookup({size.source, static_cast<int>(size.number)}) : size.source;
}

Size Simplifier::sizeHere(Size size) {
  Value *value = valueOf(size);
  return value ? sizes_.of(known_.representative(value)) : size;
}

Value *Simplifier::retyped(Value *array, const Type &type) {
  return array->type == type ? array : withExtents(*this, array, type, extents(array));
}

Value *Simplifier::refined(Value *array) {
  Type type = array->type;
  for (auto [axis, extent] : llvm::enumerate(type.shape))
    if (extent == dynamicExtent)
      extent = sizeHere(sizes_.of(array, static_cast<int>(axis))).inType();
  return retyped(array, type);
}

Simplifier::Forms Simplifier::formsOf(ValueRange old) {
  Forms forms;
  for (Value *value : old) {
    Form &form = forms.emplace_back(Form{value->type, Values(value->type.rank())});
    for (auto [axis, inType, extent] : llvm::enumerate(form.type.shape, form.extents)) {
      Size size = inType == dynamicExtent ? sizes_.of(value, static_cast<int>(axis)) : Size{value};
      if (size.source == value)
        continue;
      extent = known_.representative(Size{lookup(size.source), size.number}.build(*this));
      inType = sizes_.of(extent).inType();
    }
  }
  return forms;
}

Value *Simplifier::conform(Value *array, const Form &form) {
  array = retyped(array, form.type);
  Values wanted = form.extents;
  bool isPlain = true;
  for (auto [axis, extent] : llvm::enumerate(wanted))
    isPlain &= !extent || sizes_.of(array, static_cast<int>(axis)) == sizes_.of(extent);
  if (isPlain)
    return array;
  for (auto [axis, extent] : llvm::enumerate(wanted))
    extent = extent ? extent : this->extent(array, static_cast<int>(axis));
  // The rules would drop this cast, but later passes do not know what has been checked here.
  Builder plain(block());
  plain.location = location;
  return withExtents(plain, array, form.type, wanted);
}

Values Simplifier::conform(Values values, llvm::ArrayRef<Form> forms) {
  for (auto [value, form] : llvm::zip(llvm::reverse(values), llvm::reverse(forms)))
    value = conform(value, form);
  return values;
}

void Simplifier::assumeForm(const Value *argument, const Form &form) {
  for (auto [axis, extent] : llvm::enumerate(form.extents))
    if (extent && !argument->op)
      sizes_.assume(argument, static_cast<int>(axis), sizes_.of(extent));
}

Values Simplifier::castLike(Values values, ValueRange old) {
  for (auto [value, like] : llvm::zip(values, old)) {
    for (auto [axis, extent] : llvm::enumerate(value->type.shape))
      unfinished |= extent != sizes_.of(value, static_cast<int>(axis)).inType() && value->op &&
                    !value->op->regions.empty();
    if (value->type.role == Role::Data)
      value = cast(value, like->type);
  }
  return values;
}

Value *Simplifier::foldExtent(Value *array, int axis) {
  Size size = sizes_.of(array, axis);
  return size.source == array ? nullptr : size.build(*this);
}

/// Indexes the array under a cast, unless the cast makes it more static.
Value *Simplifier::extractFromReshape(Value *array, ValueRange indices) {
  const Op &view = *array->op;
  Value *source = view.operands[0];
  Type result = array->type.element(static_cast<int>(indices.size()));
  bool addsNothing = llvm::all_of(llvm::zip(source->type.shape, array->type.shape), [](auto axis) {
    return std::get<0>(axis) != dynamicExtent || std::get<1>(axis) == dynamicExtent;
  });
  if ((addsNothing || source->definedBy(Opcode::Extract)) &&
      (result.isArray() ? sizes_.isCast(view) : sizes_.keepsIndices(view)))
    return retyped(extract(source, indices), result);
  Value *fixed = refined(array);
  return fixed == array ? nullptr : retyped(extract(fixed, indices), result);
}

Value *Simplifier::foldReshape(Op &op) {
  Value *source = op.operands[0];
  const Type &result = op.result()->type;
  bool isSame = source->type.rank() == result.rank();
  for (int axis = 0; isSame && axis < result.rank(); ++axis)
    isSame = sizeHere(sizes_.of(source, axis)) == sizeHere(sizes_.given(op, axis));
  if (isSame && source->type == result)
    return source;
  if (isSame && !sizes_.isCast(op))
    op.attributes.flags |= Cast;
  if (const Op *inner = source->definedBy(Opcode::Reshape)) {
    bool areCasts = sizes_.isCast(op) && sizes_.isCast(*inner);
    return create(Opcode::Reshape, join({inner->operands[0], op.operandsFrom(1)}), result,
                  {.flags = areCasts ? op.attributes.flags | inner->attributes.flags : 0})[0];
  }
  if (!result.isStatic() || !source->type.isStatic())
    return nullptr;
  if (source->type.count() != result.count()) // a check fails before this is reached
    return undefined(result);
  if (const Constant *known = source->constant())
    return constant(known->view(0, result));
  return isSmall(source->type) && isSmall(result) ? joinSmall(splitSmall(source), result)[0]
                                                  : nullptr;
}

Value *Simplifier::refineArrayOp(Op &op) {
  Value *first = op.operands.empty() ? nullptr : op.operands.front();
  auto partOf = [&](const Value *array) {
    return retyped(op.operands.back(), array->type.element(static_cast<int>(indicesOf(op).size())));
  };
  switch (op.opcode) {
  case Opcode::Probe: op.operands[0] = refined(first); return nullptr;
  case Opcode::AddAt:
  case Opcode::StoreAt: op.operands.back() = partOf(first); return nullptr;
  case Opcode::Store: op.operands.back() = refined(op.operands.back()); return nullptr;
  case Opcode::Untouched:
    return first->type.shape == op.result()->type.shape ? nullptr
                                                        : cast(untouched(first), op.result()->type);
  case Opcode::Update: {
    Value *array = refined(first);
    return array == first ? nullptr
                          : cast(update(array, indicesOf(op), partOf(array)), op.result()->type);
  }
  case Opcode::Sort:
  case Opcode::StopGradient: {
    Value *array = refined(first);
    return array == first ? nullptr : cast(create(op.opcode, array, array->type)[0], first->type);
  }
  case Opcode::Load: {
    Type type = op.result()->type;
    Values dynamicExtents;
    for (auto [axis, extent] : llvm::enumerate(type.shape))
      if (extent == dynamicExtent) {
        Value *given = givenExtent(op.result(), static_cast<int>(axis));
        if ((extent = sizes_.of(given).inType()) == dynamicExtent)
          dynamicExtents.push_back(given);
      }
    if (type == op.result()->type)
      return nullptr;
    return cast(load(type, first, op.operands[1], dynamicExtents, op.attributes.flags),
                op.result()->type);
  }
  default: return nullptr;
  }
}

} // namespace dslc::passes

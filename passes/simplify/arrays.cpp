// Rules for arrays. A small one dissolves into scalars. No rule reads an array later than the
// program did, since keeping an old value alive would turn an update in place into a copy.
#include "ir/analysis.h"
#include "passes/simplify/simplifier.h"

namespace dslc::passes {

using namespace ir;

namespace {

constexpr int64_t longestSmallAxis = 8;
constexpr int64_t largestSmallCount = 36;
/// A computed index into at most this many scalars becomes a chain of selects.
constexpr int64_t mostSelects = 16;

/// A constant index that lies within the array's first axis, whose extent is static.
std::optional<int64_t> knownIndex(const Value *array, const Value *index) {
  auto known = index->integer();
  return known && *known >= 0 && *known < array->type.shape[0] ? known : std::nullopt;
}

} // namespace

bool Simplifier::isSmall(const Type &type) {
  return type.isArray() && type.role == Role::Data &&
         llvm::all_of(type.shape, [](int64_t n) { return n >= 1 && n <= longestSmallAxis; }) &&
         type.count() <= largestSmallCount;
}

Values Simplifier::splitSmall(ValueRange values) {
  Values scalars;
  for (Value *value : values) {
    if (!isSmall(value->type))
      scalars.push_back(value);
    else
      for (int64_t i = 0; i < value->type.shape[0]; ++i)
        scalars.append(splitSmall(extract(value, i32(i))));
  }
  return scalars;
}

Values Simplifier::joinSmall(ValueRange scalars, llvm::ArrayRef<Type> types) {
  Values values;
  for (const Type &type : types) {
    size_t count = isSmall(type) ? type.count() : 1;
    values.push_back(isSmall(type) ? assemble(scalars.take_front(count), type.shape) : scalars[0]);
    scalars = scalars.drop_front(count);
  }
  return values;
}

Value *Simplifier::foldArray(const Op &op) {
  if (!llvm::all_of(op.operands, [](const Value *part) { return part->constant(); }))
    return nullptr;
  const Type &part = op.operands[0]->type;
  constexpr int64_t largestCopied = 1 << 16;
  if (part.count() > largestCopied)
    return nullptr;
  Constant whole = Constant::zeros(op.result()->type);
  for (auto [position, operand] : llvm::enumerate(op.operands))
    for (int64_t i = 0; i < part.count(); ++i)
      whole.set(static_cast<int64_t>(position) * part.count() + i,
                part.isArray() ? operand->constant()->at(i) : *operand->constant());
  return constant(whole);
}

/// Recomputes an element of a fill or a ramp. `fuse` decides about maps that read arrays.
Value *Simplifier::extractFromMap(Value *array, ValueRange indices) {
  constexpr size_t cheapOps = 4;
  const Op *map = array->definedBy(Opcode::Map);
  if (!map || map->attributes.combine[array->position] != Combine::Stack ||
      indices.size() < map->operands.size())
    return nullptr;
  const Block &body = map->region();
  if (body.ops.size() > cheapOps || body.yields[array->position]->type.isArray() ||
      !llvm::all_of(body.ops,
                    [](const auto &op) { return op->is(Elementwise) && !op->is(Costly); }))
    return nullptr;
  return inlineBlock(body, indices)[array->position];
}

Value *Simplifier::foldExtract(Value *array, ValueRange indices) {
  Type result = array->type.element(static_cast<int>(indices.size()));
  ValueRange rest = indices.drop_front();
  auto first = knownIndex(array, indices[0]);
  if (array->definedBy(Opcode::Undefined) && result.isStatic())
    return undefined(result);
  if (const Constant *known = array->constant(); known && first) {
    Type row = array->type.element();
    return extract(constant(known->view(*first * row.count(), row)), rest);
  }
  if (const Op *stack = array->definedBy(Opcode::Array)) {
    if (first)
      return extract(stack->operands[*first], rest);
    if (!result.isArray() && isSmall(array->type) && array->type.count() <= mostSelects) {
      Value *chosen = extract(stack->operands[0], rest);
      for (size_t i = 1; i < stack->operands.size(); ++i)
        chosen = select(eq(indices[0], i32(i)), extract(stack->operands[i], rest), chosen);
      return chosen;
    }
  }
  if (const Op *outer = array->definedBy(Opcode::Extract))
    return extract(outer->operands[0], join({outer->operandsFrom(1), indices}));
  if (const Op *write = array->definedBy(Opcode::Update))
    if (indicesOf(*write) == indices)
      return write->operands.back();
  if (array->definedBy(Opcode::Reshape))
    if (Value *part = extractFromReshape(array, indices))
      return part;
  if (isSmall(result)) {
    Values rows;
    for (int64_t i = 0; i < result.shape[0]; ++i)
      rows.push_back(extract(array, join({indices, i32(i)})));
    return this->array(rows);
  }
  return extractFromMap(array, indices);
}

Value *Simplifier::foldUpdate(Value *array, ValueRange indices, Value *part) {
  auto first = knownIndex(array, indices[0]);
  if (isSmall(array->type) && (first || array->type.count() <= mostSelects)) {
    Values rows;
    for (int64_t i = 0; i < array->type.shape[0]; ++i) {
      Value *row = extract(array, i32(i));
      if (!first || *first == i) {
        Values before = splitSmall(row),
               after = splitSmall(update(row, indices.drop_front(), part));
        for (auto [old, changed] : llvm::zip(before, after))
          changed = select(eq(indices[0], i32(i)), changed, old);
        row = assemble(after, row->type.shape);
      }
      rows.push_back(row);
    }
    return this->array(rows);
  }
  if (!isSmall(part->type) || !part->definedBy(Opcode::Array))
    return nullptr;
  for (auto [i, row] : llvm::enumerate(part->op->operands))
    array = update(array, join({indices, i32(i)}), row);
  return array;
}

std::optional<Values> Simplifier::foldArrayOp(Op &op) {
  auto found = [](Value *value) { return value ? std::optional(Values{value}) : std::nullopt; };
  auto offsetBy = [&](Value *offset, int64_t i) {
    return apply(Opcode::Add, {offset, integer(offset->type.scalar, i)}, NoWrap);
  };
  if (Value *refined = refineArrayOp(op))
    return Values{refined};
  Value *first = op.operands.empty() ? nullptr : op.operands.front();
  Value *last = op.operands.empty() ? nullptr : op.operands.back();
  switch (op.opcode) {
  case Opcode::Array: return found(foldArray(op));
  case Opcode::Extract: return found(foldExtract(first, op.operandsFrom(1)));
  case Opcode::Update: return found(foldUpdate(first, indicesOf(op), last));
  case Opcode::Extent: return found(foldExtent(first, op.attributes.axis));
  case Opcode::Reshape: return found(foldReshape(op));
  case Opcode::StopGradient: return found(first->constant() ? first : nullptr);
  case Opcode::AddAt:
  case Opcode::StoreAt:
    if (!isSmall(last->type))
      return std::nullopt;
    for (int64_t i = 0; i < last->type.shape[0]; ++i)
      create(op.opcode, join({ValueRange(op.operands).drop_back(), i32(i), extract(last, i32(i))}),
             {}, op.attributes);
    return Values();
  case Opcode::Load: {
    const Type &type = op.result()->type;
    if (!isSmall(type))
      return std::nullopt;
    Values scalars;
    for (int64_t i = 0; i < type.count(); ++i)
      scalars.push_back(load(type.scalar, first, offsetBy(op.operands[1], i)));
    return joinSmall(scalars, type);
  }
  case Opcode::Store:
    if (!isSmall(last->type))
      return std::nullopt;
    for (auto [i, scalar] : llvm::enumerate(splitSmall(last)))
      store(first, offsetBy(op.operands[1], static_cast<int64_t>(i)), scalar);
    return Values();
  default: return std::nullopt;
  }
}

} // namespace dslc::passes

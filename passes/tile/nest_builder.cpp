#include "passes/tile/nest_builder.h"

#include "ir/analysis.h"
#include "ir/index/sizes.h"

namespace dslc::passes::scheduling {

using namespace ir;

void NestBuilder::restructure(const Op &map, llvm::function_ref<Values(Body)> nest) {
  withStacks(map, [&](ValueRange stacks) {
    return nest([&](ValueRange indices) {
      return placeElement(map, stacks, indices, inlineBlock(map.region(), indices));
    });
  });
}

void NestBuilder::withStacks(const Op &map, Body fill) {
  Values stacked, reduced, blanks;
  for (auto [result, how] : llvm::zip(map.results, map.attributes.combine)) {
    (how == Combine::Stack ? stacked : reduced).push_back(result);
    if (how == Combine::Stack)
      blanks.push_back(blankFor(map, result));
  }
  bind(join({stacked, reduced}), blanks.empty() ? fill({}) : accumulate(blanks, fill));
}

Values NestBuilder::placeElement(const Op &map, ValueRange stacks, ValueRange indices,
                                 ValueRange parts) {
  Values shares;
  const auto *next = stacks.begin();
  for (auto [part, how] : llvm::zip(parts, map.attributes.combine)) {
    if (how == Combine::Stack)
      storeAt(*next++, indices, part);
    else
      shares.push_back(part);
  }
  return shares;
}

Value *NestBuilder::blankFor(const Op &map, const Value *result) {
  if (result->type.isStatic())
    return undefined(result->type);
  Values extents = lookup(map.operands);
  const Value *yielded = map.region().yields[result->position];
  Values dynamicExtents = lookup(elementExtents(yielded));
  const auto *next = dynamicExtents.begin();
  for (int64_t extent : yielded->type.shape)
    extents.push_back(extent == dynamicExtent ? *next++ : i32(extent));
  Value *element = undefined(result->type.scalar);
  auto body = makeBlock(typesOf(extents), [&](ValueRange) { return Values{element}; });
  return create(Opcode::Map, extents, {result->type}, {.combine = {Combine::Stack}},
                regionsOf(std::move(body)))[0];
}

Blocks NestBuilder::cut(Value *extent, Value *size) {
  if (extent->integer() && size->integer())
    return {extent, size, i32((*extent->integer() + *size->integer() - 1) / *size->integer())};
  Value *partial = convert(ne(rem(extent, size), i32(0)), Scalar::I32);
  return {extent, size, add(div(extent, size), partial)};
}

Value *NestBuilder::lengthOf(const Blocks &blocks, Value *block) {
  auto extent = blocks.extent->integer(), size = blocks.size->integer();
  if (extent && size && *extent % *size == 0)
    return blocks.size;
  Value *start = apply(Opcode::Mul, {block, blocks.size}, NoWrap);
  // No block is empty, which its length shows in this form.
  return min(max(apply(Opcode::Sub, {blocks.extent, start}, NoWrap), i32(1)), blocks.size);
}

Value *NestBuilder::indexIn(const Blocks &blocks, Value *block, Value *offset) {
  return apply(Opcode::Add, {apply(Opcode::Mul, {block, blocks.size}, NoWrap), offset}, NoWrap);
}

void NestBuilder::keep(const Op &op) {
  Rewriter copier(block());
  copier.location = location;
  for (Value *used : usedValues(op))
    copier.bind(used, lookup(used));
  bind(op.results, copier.clone(op));
}

Attributes reductionsOf(const Op &map) {
  Attributes attributes = map.attributes;
  llvm::erase(attributes.combine, Combine::Stack);
  attributes.schedule = nullptr;
  return attributes;
}

int64_t blockSizeFor(const Value *extent, int64_t wanted, int64_t unit) {
  int64_t units = std::max<int64_t>(wanted / unit, 1);
  if (auto known = extent->integer())
    for (int64_t tried = units; 3 * tried > units; --tried)
      if (*known % (tried * unit) == 0)
        return tried * unit;
  return units * unit;
}

void setBody(Op &op, std::unique_ptr<Block> body) {
  op.regions.clear();
  op.addRegion(std::move(body));
}

} // namespace dslc::passes::scheduling

#include "frontend/check/images/lists.h"

#include "frontend/check/operations.h"

namespace dslc::checker {

Type imageListType(Context &c, const Type &image) {
  Type one = image.withoutSizes();
  auto known = llvm::find_if(c.structures, [&](const Structure &structure) {
    return structure.listed && portText(*structure.listed) == portText(one);
  });
  if (known != c.structures.end())
    return {.kind = Kind::Struct, .structure = &*known};
  constexpr int64_t any = ir::dynamicExtent;
  int64_t d = image.dimension;
  ir::Shape samples = image.shape;
  samples.insert(samples.begin(), any);
  std::string_view adjective = image.adjective.word;
  c.structures.push_back(
      {std::string(adjective) + (adjective.empty() ? "" : "_") + "image_list",
       {"_samples", "_starts", "_sizes", "_origins", "_directions", "names"},
       {Type::tensor(image.scalar, samples), Type::tensor(Scalar::I32, {any}),
        Type::tensor(Scalar::I32, {any, d}), Type::tensor(Scalar::F64, {any, d}),
        Type::tensor(Scalar::F64, {any, d, d}), Type::sequence(Type::tensor(Scalar::Str))},
       one});
  return {.kind = Kind::Struct, .structure = &c.structures.back()};
}

ir::Value *imageCount(Context &c, const Value &list) { return c.b.extent(list.leaves.back(), 0); }

Value imageInList(Context &c, const Value &list, const Value &index, SourceRange range) {
  Value number = coerce(c, index, c.intType(), "the index of a list");
  return number ? invokePrelude(c, "_image_in_list", {"[…]", range, {list, number}}) : number;
}

} // namespace dslc::checker

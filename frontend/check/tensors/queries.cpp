// The built-in functions that ask about shapes and types.
#include "frontend/check/images/lists.h"
#include "frontend/check/operations.h"

namespace dslc::checker {
namespace {

/// Defines a function that reads only its argument's type and sizes, and so is static if they are.
void defineQuery(Context &c, std::string_view name,
                 std::function<Value(Context &, const Call &, const Type &)> query) {
  auto run = [query](Context &c, const Call &call) {
    c.reads = staticLevel;
    return query(c, call, sizedType(c, call.arguments[0]));
  };
  defineBuiltin(c, name, {"x"}, run, Fields::Pass);
}

/// A tensor's extents, those of a field's values, or the lengths of fixed sequences and then those.
/// A field's may be null.
std::optional<ir::Values> extentsOf(Context &c, const Type &type) {
  if (type.is(Kind::Field))
    return extentsOf(c, type.element());
  ir::Values extents;
  if (type.is(Kind::Tensor)) {
    for (auto [axis, extent] : llvm::enumerate(type.shape))
      extents.push_back(extent == ir::dynamicExtent ? type.sizes[axis] : c.b.i32(extent));
    return extents;
  }
  bool isFixed = type.is(Kind::Sequence) && !type.isDynamicSequence();
  auto inner = isFixed ? extentsOf(c, type.element()) : std::nullopt;
  return inner ? std::optional(ir::join({c.b.i32(type.length), *inner})) : std::nullopt;
}

Value hasNoShape(Context &c, const Call &call, const Type &type) {
  if (type.is(Kind::Image))
    return cannotApply(c, call, "write size(...) for an image");
  return cannotApply(
      c, call, type.isDynamicSequence() ? "write length(...) for a sequence" : "it takes a tensor");
}

Value length(Context &c, const Call &call) {
  const Value &whole = call.arguments[0];
  if (whole.type.isImageList())
    return c.asInt(imageCount(c, whole));
  if (!whole.is(Kind::Sequence) && (!whole.is(Kind::Tensor) || whole.type.isScalar()))
    return cannotApply(c, call, "it takes a sequence or a tensor");
  if (!whole.type.isDynamicSequence())
    c.reads = staticLevel;
  return c.asInt(lengthOf(c, whole));
}

/// Counts as static wherever the compiler can compute it, although it came through a parameter.
Value asSize(Context &c, const Call &call) {
  Value size = settled(call.arguments[0]);
  if (size.leaves.size() == 1 && isSizeLike(size.leaf()))
    size.leaves = {simplest(c, size.leaf())};
  if (size.is(Kind::Tensor))
    size.type.shape = size.leaf()->type.shape;
  c.reads = staticLevel;
  return size;
}

} // namespace

void defineQueries(Context &c) {
  defineBuiltin(c, "_size", {"x"}, asSize);
  defineBuiltin(c, "_is_static", {"x"}, [](Context &c, const Call &call) {
    return Value::of(
        c.b.boolean(llvm::all_of(asSize(c, call).leaves, std::mem_fn(&ir::Value::constant))));
  });
  // The static extents of a tensor, with -1 for each of the others.
  defineQuery(c, "_declared_shape", [](Context &c, const Call &, const Type &type) {
    return indexSequence(c, c.b.integers(type.shape));
  });
  defineBuiltin(c, "length", {"x"}, length);
  defineQuery(c, "shape", [](Context &c, const Call &call, const Type &type) {
    auto extents = extentsOf(c, type);
    if (extents && llvm::is_contained(*extents, nullptr))
      return cannotApply(c, call, "the size of its values may differ from point to point");
    return extents ? indexSequence(c, *extents) : hasNoShape(c, call, type);
  });
  defineQuery(c, "rank", [](Context &c, const Call &call, const Type &type) {
    auto extents = extentsOf(c, type);
    return extents ? c.integer(std::ssize(*extents)) : hasNoShape(c, call, type);
  });
  defineQuery(c, "type_of",
              [](Context &, const Call &, const Type &type) { return Value::naming(type); });
  defineQuery(c, "element_type", [](Context &, const Call &, const Type &type) {
    return Value::naming(elementTypeOf(type));
  });
  const std::pair<const char *, bool (*)(const Type &)> tests[] = {
      {"is_float",
       [](const Type &type) {
         Type element = elementTypeOf(type);
         return element.is(Kind::Tensor) && ir::isFloat(computedAs(element.scalar));
       }},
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

} // namespace dslc::checker

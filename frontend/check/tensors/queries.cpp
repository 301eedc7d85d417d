// The built-in functions that ask about shapes and types.
#include "frontend/check/operations.h"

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

Value hasNoShape(Context &c, const Call &call, const Type &type) {
  if (type.is(Kind::Image))
    return cannotApply(c, call, "write size(...) for an image");
  return cannotApply(
      c, call, type.isDynamicSequence() ? "write length(...) for a sequence" : "it takes a tensor");
}

Value length(Context &c, const Call &call) {
  const Value &whole = call.arguments[0];
  if (!whole.is(Kind::Sequence) && (!whole.is(Kind::Tensor) || whole.type.isScalar()))
    return cannotApply(c, call, "it takes a sequence or a tensor");
  if (!whole.type.isDynamicSequence())
    c.reads = staticLevel;
  return c.asInt(lengthOf(c, whole));
}

} // namespace

void defineQueries(Context &c) {
  defineBuiltin(c, "length", {"x"}, length);
  defineQuery(c, "shape", [](Context &c, const Call &call, const Type &type) {
    auto shape = shapeOf(type);
    return shape ? indexSequence(c, c.b.integers(*shape)) : hasNoShape(c, call, type);
  });
  defineQuery(c, "rank", [](Context &c, const Call &call, const Type &type) {
    auto shape = shapeOf(type);
    return shape ? c.integer(std::ssize(*shape)) : hasNoShape(c, call, type);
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

} // namespace dslc::checker

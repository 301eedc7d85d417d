// The leaves of an image: its samples, its geometry and its border control.
#include "frontend/check/images/grid_points.h"
#include "frontend/check/operations.h"

namespace dslc::checker {
namespace {

std::string placeholders(int count, const char *separator) {
  std::string text = "{}";
  for (int i = 1; i < count; ++i)
    text += separator + std::string("{}");
  return text;
}

} // namespace

ir::Value *inverseDirections(Context &c, ir::Value *directions) {
  Value inverse = invokePrelude(c, "_inv_by_minors", {"inv", {}, {Value::of(directions)}});
  return inverse ? inverse.leaf() : nullptr;
}

Value makeImage(Context &c, ir::Value *samples, ir::Value *origin, ir::Value *directions) {
  ir::Value *toIndex = inverseDirections(c, directions);
  if (!toIndex)
    return {};
  Value shift = binary(c, ast::Operator::Dot, Value::of(toIndex), Value::of(origin), {});
  Value offset = unary(c, ast::Operator::Negate, shift, {});
  Value grid{{.kind = Kind::Image, .dimension = static_cast<int>(origin->type.shape[0])},
             {samples, origin, directions, c.b.convertAll(toIndex, c.aliases.real),
              c.b.convertAll(offset.leaf(), c.aliases.real), nullptr, nullptr}};
  return withSamples(c, grid, samples);
}

Value withSamples(Context &c, const Value &image, ir::Value *samples) {
  ir::Type sample = samples->type.element(image.type.dimension);
  Value result{Type::image(sample.scalar, image.type.dimension, sample.shape), image.leaves};
  result.leaves[ImageSamples] = samples;
  result.leaves[ImageBorder] = c.b.i32(static_cast<int>(ir::Border::None));
  ir::Values extents;
  for (int axis = image.type.dimension; axis < samples->type.rank(); ++axis)
    extents.push_back(c.b.extent(samples, axis));
  result.leaves[ImageFill] = c.b.zerosOf(sample.scalar, extents);
  return result;
}

ir::Values gridExtents(Context &c, const Value &image) {
  ir::Values extents;
  for (int axis = 0; axis < image.type.dimension; ++axis)
    extents.push_back(c.b.extent(image.leaf(), axis));
  return extents;
}

void checkSameGrid(Context &c, const Value &first, const Value &other, SourceRange range) {
  ir::Values sizes = gridExtents(c, first), otherSizes = gridExtents(c, other);
  std::reverse(sizes.begin(), sizes.end());
  std::reverse(otherSizes.begin(), otherSizes.end());
  const char *advice = "; bring one onto the other's grid with sample(...)";
  ir::Value *areEqual = c.b.boolean(true);
  for (auto [size, otherSize] : llvm::zip(sizes, otherSizes))
    areEqual = c.b.both(areEqual, size == otherSize ? c.b.boolean(true) : c.b.eq(size, otherSize));
  if (areEqual->integer() == 0 && !c.isDead() && c.calls.empty() && c.frame->branches == 0)
    c.fail(range, std::string("the images have different sizes") + advice, {first, other});
  std::string size = placeholders(first.type.dimension, " x ");
  if (first.leaf() != other.leaf())
    c.b.check(areEqual, "the images have different sizes, " + size + " and " + size + advice,
              ir::join({sizes, otherSizes}));
  if (first.leaves[ImageOrigin] == other.leaves[ImageOrigin] &&
      first.leaves[ImageDirections] == other.leaves[ImageDirections])
    return;
  Call call{"", range, {Value::of(c.b.array(sizes))}};
  for (const Value *image : {&first, &other})
    for (ImageLeaf leaf : {ImageOrigin, ImageDirections})
      call.arguments.push_back(Value::of(image->leaves[leaf]));
  if (Value distance = invokePrelude(c, "_grid_distance", call))
    c.b.check(c.b.le(distance.leaf(), c.b.real(Scalar::F64, 0.01)),
              std::string("the images' sample positions differ by up to {} steps") + advice,
              {c.b.convert(distance.leaf(), Scalar::F32)});
}

Type pointType(const Context &c, int dimension) {
  return dimension == 1 ? c.realType() : c.realType({dimension});
}

Value coercePoint(Context &c, const Value &point, int dimension, const llvm::Twine &subject) {
  return coerce(c, point, pointType(c, dimension), subject);
}

ir::Values coordinatesOf(Context &c, ir::Value *point) {
  if (!point->type.isArray())
    return {point};
  ir::Values coordinates;
  for (int64_t axis = 0; axis < point->type.shape[0]; ++axis)
    coordinates.push_back(c.b.element(point, {axis}));
  return coordinates;
}

ir::Value *pointOf(Context &c, ir::ValueRange coordinates) {
  return coordinates.size() == 1 ? coordinates[0] : c.b.array(coordinates);
}

ir::Values worldToIndex(Context &c, const Value &image, ir::Value *point) {
  ir::Values index = indexOfGridPoint(c, image, point);
  if (!index.empty())
    return index;
  ir::Values world = coordinatesOf(c, point);
  for (int row = 0; row < image.type.dimension; ++row) {
    auto entry = [&](int column) { return c.b.element(image.leaves[ImageToIndex], {row, column}); };
    ir::Value *sum = c.b.mul(entry(0), world[0]);
    for (int column = 1; column < image.type.dimension; ++column)
      sum = c.b.mulAdd(entry(column), world[column], sum);
    // Not fused, so that on a grid along the axes the offset cancels the origin's product.
    index.push_back(c.b.add(sum, c.b.element(image.leaves[ImageOffset], {row})));
  }
  return index;
}

} // namespace dslc::checker

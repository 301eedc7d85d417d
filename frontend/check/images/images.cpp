// The leaves of an image: its samples, its geometry and its border control.
#include "frontend/check/images/grid_points.h"
#include "frontend/check/operations.h"
#include "ir/kernels.h"

namespace dslc::checker {
namespace {

ir::Value *hasBorder(Context &c, ir::Value *border, ir::Border kind) {
  return c.b.eq(border, c.b.i32(static_cast<int>(kind)));
}

ir::Value *nonNegativeRemainder(Context &c, ir::Value *index, ir::Value *period) {
  ir::Value *rest = c.b.rem(index, period);
  ir::Value *isNegative = c.b.lt(rest, c.b.integer(index->type.scalar, 0));
  return c.b.select(isNegative, c.b.add(rest, period), rest);
}

ir::Value *wrapOrMirror(Context &c, ir::Value *wraps, ir::Value *index, ir::Value *extent) {
  Emitter &b = c.b;
  // -1 - index reflects the negative side. From there on, every other period runs backward.
  ir::Value *folded = b.max(index, b.sub(b.i32(-1), index));
  ir::Value *within = b.rem(folded, extent);
  ir::Value *isForward = b.eq(b.rem(b.div(folded, extent), b.i32(2)), b.i32(0));
  ir::Value *mirrored = b.select(isForward, within, b.sub(b.sub(extent, b.i32(1)), within));
  return b.select(wraps, nonNegativeRemainder(c, index, extent), mirrored);
}

/// The index within the axis that a border control makes of any index.
ir::Value *redirect(Context &c, ir::Value *border, ir::Value *index, ir::Value *extent) {
  Emitter &b = c.b;
  ir::Value *last = b.sub(extent, b.i32(1));
  ir::Value *wraps = hasBorder(c, border, ir::Border::Wrap);
  ir::Value *repeats = b.either(wraps, hasBorder(c, border, ir::Border::Mirror));
  if (repeats->integer() == 0)
    return b.min(b.max(index, b.i32(0)), last);
  // Division is slow in SIMD lanes, so only an index more than one period away needs it.
  ir::Value *below = b.select(wraps, b.add(index, extent), b.sub(b.i32(-1), index));
  ir::Value *beyond = b.sub(index, extent);
  ir::Value *above = b.select(wraps, beyond, b.sub(last, beyond));
  ir::Value *near =
      b.select(b.lt(index, b.i32(0)), below, b.select(b.lt(last, index), above, index));
  ir::Value *repeated = b.ifElse(
      b.either(b.invert(repeats), b.inRange(near, extent)), [&] { return ir::Values{near}; },
      [&] { return ir::Values{wrapOrMirror(c, wraps, index, extent)}; })[0];
  return b.select(repeats, repeated, b.min(b.max(index, b.i32(0)), last));
}

/// What a kernel reads along one axis. Each is an array with an element for each sample.
struct Taps {
  ir::Value *weights, *indices;
  ir::Value *areRead; ///< false where a constant border stands for the sample
};

Taps tapsAlong(Context &c, ir::Kernel kernel, int order, ir::Value *x, ir::Value *border,
               ir::Value *extent) {
  Emitter &b = c.b;
  Scalar real = x->type.scalar;
  int support = ir::supportOf(kernel);
  ir::Value *whole = b.apply(ir::Opcode::Floor, {x}), *fraction = b.sub(x, whole);
  ir::Value *base = b.min(b.max(b.convert(whole, Scalar::I32), b.i32(-(1 << 30))), b.i32(1 << 30));
  ir::Value *redirects = b.invert(hasBorder(c, border, ir::Border::Constant));
  ir::Values weights, indices, areRead;
  for (int tap = 0; tap < 2 * support; ++tap) {
    ir::Value *weight = b.real(real, 0), *index = b.add(base, b.i32(tap + 1 - support));
    std::vector<double> polynomial = ir::weightPolynomial(kernel, order, tap);
    for (double coefficient : llvm::reverse(polynomial))
      weight = b.mulAdd(weight, fraction, b.real(real, coefficient));
    weights.push_back(weight);
    indices.push_back(redirect(c, border, index, extent));
    areRead.push_back(b.either(redirects, b.inRange(index, extent)));
  }
  return {b.array(weights), b.array(indices), b.array(areRead)};
}

ir::Value *weightedSum(Emitter &b, llvm::ArrayRef<Taps> axes, const ir::Values &index,
                       ir::Value *isRead,
                       llvm::function_ref<ir::Value *(ir::ValueRange, ir::Value *)> sample) {
  if (axes.empty())
    return sample(index, isRead);
  const Taps &taps = axes.front();
  return b.reduce(ir::Combine::Add, b.extents(taps.weights), [&](ir::ValueRange tap) {
    ir::Value *inner =
        weightedSum(b, axes.drop_front(), ir::join({index, b.extract(taps.indices, tap)}),
                    b.both(isRead, b.extract(taps.areRead, tap)), sample);
    return ir::Values{b.apply(ir::Opcode::Mul, {b.extract(taps.weights, tap), inner}, ir::Fusable)};
  })[0];
}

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
    ir::Value *sum = c.b.element(image.leaves[ImageOffset], {row});
    for (int column = 0; column < image.type.dimension; ++column)
      sum = c.b.add(c.b.mul(c.b.element(image.leaves[ImageToIndex], {row, column}), world[column]),
                    sum);
    index.push_back(sum);
  }
  return index;
}

Value sampleAt(Context &c, const Value &image, ir::ValueRange index, bool clampsByDefault) {
  Emitter &b = c.b;
  ir::Value *border = image.leaves[ImageBorder];
  ir::Value *isRequired =
      clampsByDefault ? b.boolean(false) : hasBorder(c, border, ir::Border::None);
  ir::Values extents = gridExtents(c, image), source(llvm::reverse(index));
  ir::Value *isWithin = b.boolean(true);
  for (auto [position, extent] : llvm::zip(index, llvm::reverse(extents))) {
    ir::Value *isInRange = b.inRange(position, extent);
    b.check(b.either(b.invert(isRequired), isInRange),
            "index {} is out of range for an image axis of {} samples", {position, extent});
    isWithin = b.both(isWithin, isInRange);
  }
  auto within = [&] { return ir::Values{b.extract(image.leaf(), source)}; };
  if (isRequired->integer() == 1)
    return Value::of(within()[0]);
  auto redirected = [&] {
    ir::Values others;
    for (auto [position, extent] : llvm::zip(source, extents)) {
      b.check(b.lt(b.i32(0), extent), "the image has no samples");
      others.push_back(redirect(c, border, position, extent));
    }
    return ir::Values{b.extract(image.leaf(), others)};
  };
  auto outside = [&] {
    auto fill = [&] { return ir::Values{image.leaves[ImageFill]}; };
    ir::Value *isConstant = hasBorder(c, border, ir::Border::Constant);
    if (auto known = isConstant->integer())
      return *known ? fill() : redirected();
    return b.ifElse(isConstant, fill, redirected);
  };
  // Indices within the image have a path of their own, on which neighbouring lanes read a row.
  ir::Value *sample = b.ifElse(b.either(isRequired, isWithin), within, outside)[0];
  if (!sample->type.isStatic())
    b.knowExtents(sample, b.extents(image.leaf()));
  return Value::of(sample);
}

ir::Value *convolveAt(Context &c, const Value &image, ir::Kernel kernel, ir::ValueRange position,
                      llvm::ArrayRef<int> orders, ir::ValueRange component) {
  Emitter &b = c.b;
  Scalar real = c.aliases.real;
  ir::Value *border = image.leaves[ImageBorder];
  ir::Value *fill = b.convert(b.extract(image.leaves[ImageFill], component), real);
  ir::Values extents = gridExtents(c, image);
  ir::Value *hasSamples = b.boolean(true);
  for (ir::Value *extent : extents)
    hasSamples = b.both(hasSamples, b.lt(b.i32(0), extent));
  auto convolved = [&] {
    std::vector<Taps> taps;
    for (auto [x, order, extent] : llvm::zip(position, orders, llvm::reverse(extents)))
      taps.insert(taps.begin(), tapsAlong(c, kernel, order, x, border, extent));
    auto sample = [&](ir::ValueRange index, ir::Value *isRead) {
      ir::Value *stored = b.extract(image.leaf(), ir::join({index, component}));
      return b.select(isRead, b.convert(stored, real), fill);
    };
    return ir::Values{weightedSum(b, taps, {}, b.boolean(true), sample)};
  };
  return b.ifElse(hasSamples, convolved, [&] { return ir::Values{fill}; })[0];
}

} // namespace dslc::checker

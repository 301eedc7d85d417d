// Reads the samples of an image under its border control, one by one or through a kernel.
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

} // namespace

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

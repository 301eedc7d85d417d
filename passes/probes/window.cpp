#include "passes/probes/window.h"

#include "ir/kernels.h"

namespace dslc::passes {

using namespace ir;

namespace {

/// Positions are held within this, and NaN becomes its negative, so that any of them is safe.
constexpr double farthestIndex = 2147483520.0;

} // namespace

Window::Window(Builder &builder, Value *samples, Value *border, ValueRange point, Kernel kernel)
    : taps(2 * supportOf(kernel)), builder_(builder), border_(border), kernel_(kernel),
      point_(point) {
  for (size_t axis = point.size(); axis-- > 0;)
    sizes.push_back(builder.extent(samples, static_cast<int>(axis)));
}

Values Window::starts() {
  Builder &b = builder_;
  Values starts;
  for (Value *x : point_) {
    Value *safe = b.min(b.real(x->type.scalar, farthestIndex),
                        b.max(b.real(x->type.scalar, -farthestIndex), b.apply(Opcode::Floor, x)));
    starts.push_back(b.add(b.convert(safe, Scalar::I32, NoWrap), b.i32(1 - taps / 2)));
  }
  return starts;
}

Values Window::cellInside() {
  Values cell;
  for (Value *x : point_)
    cell.push_back(builder_.convert(x, Scalar::I32, NoWrap));
  return cell;
}

Value *Window::fractionOn(int axis) {
  return builder_.sub(point_[axis], builder_.apply(Opcode::Floor, point_[axis]));
}

// These are the comparisons of `inside`, so that they fold away where the program has made them.
Value *Window::liesInside() {
  Builder &b = builder_;
  Value *inside = b.boolean(true);
  for (auto [axis, x] : llvm::enumerate(point_))
    inside = b.both(inside, b.both(b.le(b.real(x->type.scalar, (taps - 2) / 2.0), x),
                                   endsInside(static_cast<int>(axis), 0)));
  return inside;
}

Value *Window::endsInside(int axis, int spare) {
  Builder &b = builder_;
  Value *end = b.sub(sizes[axis], b.i32(taps / 2 + spare));
  return b.lt(point_[axis], b.convert(end, point_[axis]->type.scalar));
}

Value *Window::hasSamples() const {
  Value *any = builder_.boolean(true);
  for (Value *size : sizes)
    any = builder_.both(any, builder_.lt(builder_.i32(0), size));
  return any;
}

Value *Window::missesImage() {
  Builder &b = builder_;
  Value *misses = b.boolean(false), *total = nullptr;
  for (auto [axis, start, size] : llvm::enumerate(starts(), sizes)) {
    misses = b.either(misses, b.either(b.le(start, b.i32(-taps)), b.le(size, start)));
    Value *fraction = fractionOn(static_cast<int>(axis));
    total = total ? b.add(total, fraction) : fraction;
  }
  return b.both(misses, b.eq(total, total));
}

std::optional<Border> Window::knownBorder() const {
  auto known = border_->integer();
  return known ? std::optional(static_cast<Border>(*known)) : std::nullopt;
}

Value *Window::hasBorder(Border wanted) const {
  return builder_.eq(border_, builder_.i32(static_cast<int>(wanted)));
}

Values Window::weights(int axis, int order) {
  for (const Block *block : builder_.openBlocks())
    if (auto built = weights_.find({block, axis, order}); built != weights_.end())
      return built->second;
  Values &all = weights_[{&builder_.block(), axis, order}];
  Value *fraction = fractionOn(axis);
  for (int tap = 0; tap < taps; ++tap) {
    Value *weight = nullptr;
    std::vector<double> polynomial = weightPolynomial(kernel_, order, tap);
    for (double coefficient : llvm::reverse(polynomial)) {
      Value *term = builder_.real(fraction->type.scalar, coefficient);
      weight = !weight            ? term
               : coefficient == 0 ? builder_.mul(weight, fraction)
                                  : builder_.mulAdd(weight, fraction, term);
    }
    all.push_back(weight ? weight : builder_.real(fraction->type.scalar, 0));
  }
  return all;
}

int64_t Window::rowCount() const {
  int64_t count = 1;
  for (int axis = 1; axis < dimension(); ++axis)
    count *= taps;
  return count;
}

Window::Row Window::row(ValueRange foldedStarts, Value *number) const {
  Builder &b = builder_;
  Row row{.taps = {nullptr}, .isInside = b.boolean(true)};
  for (int axis = 1; axis < dimension(); ++axis) {
    row.taps.push_back(axis + 1 == dimension() ? number : b.rem(number, b.i32(taps)));
    number = b.div(number, b.i32(taps));
    auto [index, isInside] = redirect(axis, foldedStarts[axis], row.taps.back());
    row.indices.insert(row.indices.begin(), index);
    row.isInside = b.both(row.isInside, isInside);
  }
  return row;
}

Value *Window::weightOf(const Row &row, llvm::ArrayRef<int> orders) {
  Value *product = builder_.real(point_[0]->type.scalar, 1);
  for (int axis = 1; axis < dimension(); ++axis) {
    Values all = weights(axis, orders[axis]);
    Value *chosen = all[0];
    for (int tap = 1; tap < taps; ++tap)
      chosen = builder_.select(builder_.eq(row.taps[axis], builder_.i32(tap)), all[tap], chosen);
    product = axis == 1 ? chosen : builder_.mul(product, chosen);
  }
  return product;
}

Value *Window::periodOf(int axis) const {
  Builder &b = builder_;
  Value *doubled = b.mul(b.min(sizes[axis], b.i32(INT32_MAX / 2)), b.i32(2));
  return b.select(hasBorder(Border::Mirror), doubled, sizes[axis]);
}

Values Window::foldedStarts() {
  Builder &b = builder_;
  Values starts = this->starts();
  auto fold = [&] {
    Values folded;
    for (int axis = 0; axis < dimension(); ++axis) {
      Value *period = periodOf(axis), *rest = b.rem(starts[axis], period);
      folded.push_back(b.select(b.lt(rest, b.i32(0)), b.add(rest, period), rest));
    }
    return folded;
  };
  return b.ifElse(b.either(hasBorder(Border::Wrap), hasBorder(Border::Mirror)), fold,
                  [&] { return starts; });
}

std::pair<Value *, Value *> Window::redirect(int axis, Value *foldedStart, Value *tap) const {
  Builder &b = builder_;
  Value *index = b.add(foldedStart, tap), *last = b.sub(sizes[axis], b.i32(1));
  auto repeated = [&] {
    Value *period = periodOf(axis);
    // The tap is the same in every lane, so this remainder is cheap.
    Value *ahead = b.add(foldedStart, b.rem(tap, period));
    Value *within = b.select(b.lt(ahead, period), ahead, b.sub(ahead, period));
    Value *reflected = b.sub(b.sub(period, b.i32(1)), within);
    return Values{b.select(hasBorder(Border::Mirror), b.min(within, reflected), within)};
  };
  Value *sample = b.ifElse(b.either(hasBorder(Border::Wrap), hasBorder(Border::Mirror)), repeated,
                           [&] { return Values{b.min(b.max(index, b.i32(0)), last)}; })[0];
  return {sample, b.either(b.invert(hasBorder(Border::Constant)), b.inRange(index, sizes[axis]))};
}

} // namespace dslc::passes

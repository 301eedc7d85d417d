#include "passes/probes/ceilings.h"

#include "ir/kernels.h"
#include "ir/ops/views.h"
#include "passes/nests.h"

#include <cmath>

namespace dslc::passes {

using namespace ir;

namespace {

constexpr int dimension = 3;
constexpr int fewestTaps = 4;
constexpr int brickSide = 4;
/// The table's making reads the image once, which for so many samples takes as long as a probe.
constexpr double samplesPerProbe = 12;
/// A look at the table takes up to a tenth of a probe's time, so this share must be blank.
constexpr double leastBlankShare = 0.125;
/// So many windows, spread over the image, estimate that share.
constexpr int surveyed = 256;

/// How far a probe can rise above its greatest sample, in units of the samples' range. As its
/// weights add up to 1, that is the total of the negative ones.
double overshootOf(Kernel kernel) {
  constexpr int places = 64;
  constexpr double betweenPlaces = 0.01;
  double gain = 1;
  for (int place = 0; place < places; ++place) {
    double total = 0;
    for (int tap = 0; tap < 2 * supportOf(kernel); ++tap) {
      double weight = 0;
      std::vector<double> polynomial = weightPolynomial(kernel, 0, tap);
      for (double coefficient : llvm::reverse(polynomial))
        weight = weight * place / places + coefficient;
      total += std::abs(weight);
    }
    gain = std::max(gain, total);
  }
  return (std::pow(gain, dimension) - 1) / 2 + betweenPlaces;
}

Value *brickOf(Builder &b, Value *index) {
  return b.apply(Opcode::Shr, {index, b.i32(llvm::Log2_32(brickSide))});
}

Value *bricksAlong(Builder &b, Value *size) {
  return brickOf(b, b.add(size, b.i32(brickSide - 1)));
}

/// The extremes of samples are found as integer keys, among which NaNs and -0 have their places.
class TableMaker {
public:
  TableMaker(Builder &builder, const CeilingsOf &source, int lanes)
      : b(builder), source_(source), taps_(2 * supportOf(source.kernel)), lanes_(lanes),
        key_(source.real == Scalar::F64 ? Scalar::I64 : Scalar::I32),
        components_(source.samples->type.element(dimension).count()), scalars_(b.i32(components_)) {
    for (int axis = dimension; axis-- > 0;) {
      sizes_.push_back(b.extent(source.samples, axis));
      strides_.push_back(scalars_);
      scalars_ = b.mul(scalars_, sizes_.back());
    }
  }

  Value *makeIfRepaid(Value *probes, bool hasLimit) {
    Value *scalars = number(components_), *mayPay = b.boolean(true);
    for (Value *size : sizes_) {
      scalars = b.mul(scalars, b.convert(size, Scalar::F64));
      mayPay = b.both(mayPay, b.le(b.i32(covered_), size));
    }
    // The padding of a row must fit too.
    Value *offsetsFit = b.le(scalars, number(INT32_MAX / 2));
    Value *price = b.div(scalars, number(samplesPerProbe * components_));
    Value *pays = b.both(b.both(mayPay, offsetsFit), b.le(price, probes));
    auto survey = [&] {
      Value *share = blankShare();
      return Values{
          b.both(b.le(number(leastBlankShare), share), b.le(price, b.mul(share, probes)))};
    };
    if (!hasLimit)
      pays = b.ifElse(pays, survey, [&] { return Values{b.boolean(false)}; })[0];
    Type table(source_.real, {dynamicExtent});
    return b.ifElse(
        pays, [&] { return Values{b.cast(make(), table)}; },
        [&] { return Values{b.cast(b.filled(b.i32(0), real(0)), table)}; })[0];
  }

private:
  Value *number(auto value) { return b.real(Scalar::F64, static_cast<double>(value)); }
  Value *real(double value) { return b.real(source_.real, value); }
  Value *plus(Value *x, Value *y) { return b.apply(Opcode::Add, {x, y}, NoWrap); }
  Value *times(Value *x, Value *y) { return b.apply(Opcode::Mul, {x, y}, NoWrap); }
  Value *flatSamples() { return b.reshape(source_.samples, {dynamicExtent}, scalars_); }

  /// Turns a float's bits into a key of the same order, and back.
  Value *reorder(Value *bits) {
    int width = 8 * byteSize(key_);
    Value *sign = b.apply(Opcode::Shr, {bits, b.integer(key_, width - 1)});
    return b.apply(Opcode::Xor, {bits, b.both(sign, b.integer(key_, llvm::maxIntN(width)))});
  }

  Value *keyAt(Value *flat, Value *place) {
    Value *sample = b.convert(b.extract(flat, place), source_.real);
    return reorder(b.create(Opcode::Bitcast, sample, {key_})[0]);
  }

  Value *isZero(Value *key) { return b.eq(key, b.integer(key_, 0)); }

  /// Judges each window by its diagonal. Steps of the golden ratio keep to no plane of the image.
  Value *blankShare() {
    constexpr int64_t goldenStep = 0x9e3779b9;
    Value *flat = flatSamples(), *diagonal = b.add(b.add(strides_[0], strides_[1]), strides_[2]);
    Value *starts = b.convert(b.sub(scalars_, b.mul(diagonal, b.i32(taps_ - 1))), Scalar::I64);
    Value *blanks = b.forLoop(b.i32(surveyed), b.i32(0), [&](ValueRange carried) {
      Value *phase = b.mul(b.convert(carried[0], Scalar::U32), b.integer(Scalar::U32, goldenStep));
      Value *start =
          b.apply(Opcode::Shr, {b.mul(b.convert(phase, Scalar::I64), starts), b.i64(32)});
      Value *place = b.convert(start, Scalar::I32), *isBlank = b.boolean(true);
      for (int tap = 0; tap < taps_; ++tap, place = b.add(place, diagonal))
        isBlank = b.both(isBlank, isZero(keyAt(flat, place)));
      return Values{b.add(carried[1], b.convert(isBlank, Scalar::I32))};
    })[0];
    return b.div(b.convert(blanks, Scalar::F64), number(surveyed));
  }

  /// The least and the greatest of so many pairs of keys.
  Values extremesOf(int64_t count, llvm::function_ref<Values(int64_t)> pairAt) {
    Values all = pairAt(0);
    for (int64_t next = 1; next < count; ++next) {
      Values pair = pairAt(next);
      all = {b.min(all[0], pair[0]), b.max(all[1], pair[1])};
    }
    return all;
  }

  Values pairIn(ValueRange arrays, Value *place) {
    return {b.extract(arrays[0], place), b.extract(arrays[1], place)};
  }

  Value *clamp(Value *index, Value *count) {
    return b.min(b.max(index, b.i32(0)), b.sub(count, b.i32(1)));
  }

  /// Where one of the planes or rows starts that a brick's windows cover.
  Value *startOf(int axis, Value *brick, int64_t step) {
    Value *index = plus(times(brick, b.i32(brickSide)), b.i32(step + 1 - taps_ / 2));
    return times(clamp(index, sizes_[axis]), strides_[axis]);
  }

  Values inLanes(Value *count, Builder::Body body) { return b.map(count, body, {.lanes = lanes_}); }

  Value *make() {
    Value *flat = flatSamples();
    auto slab = [&](ValueRange z) {
      Values plane = makePlane(flat, z[0]);
      return b.map(bricksAlong(b, sizes_[1]), [&](ValueRange y) { return makeRow(plane, y[0]); });
    };
    Value *table = b.map(bricksAlong(b, sizes_[2]), slab, {.flags = Threads})[0];
    Value *count = b.i32(1);
    for (Value *size : sizes_)
      count = b.mul(count, bricksAlong(b, size));
    return b.reshape(table, {dynamicExtent}, count);
  }

  /// Its first and last rows come twice, so that any row can be read with a margin.
  Values makePlane(Value *flat, Value *z) {
    Value *rows = plus(sizes_[1], b.i32(2));
    Values plane = b.map(rows, [&](ValueRange y) {
      Value *start = times(clamp(b.sub(y[0], b.i32(1)), sizes_[1]), strides_[1]);
      return inLanes(strides_[1], [&](ValueRange x) {
        return extremesOf(covered_, [&](int64_t step) {
          return Values(2, keyAt(flat, plus(plus(startOf(2, z, step), start), x[0])));
        });
      });
    });
    for (Value *&keys : plane)
      keys = b.reshape(keys, {dynamicExtent}, times(rows, strides_[1]));
    return plane;
  }

  /// The row is padded with the scalars next to it, which can only raise a ceiling.
  Values makeRow(ValueRange plane, Value *y) {
    Value *length = plus(strides_[1], b.i32(covered_ * components_));
    Values row = inLanes(length, [&](ValueRange at) {
      Value *x = plus(at[0], plus(strides_[1], b.i32((1 - taps_ / 2) * components_)));
      return extremesOf(covered_,
                        [&](int64_t step) { return pairIn(plane, plus(startOf(1, y, step), x)); });
    });
    return inLanes(bricksAlong(b, sizes_[0]), [&](ValueRange x) {
      Value *first = times(x[0], b.i32(brickSide * components_));
      return Values{ceilingOf(extremesOf(covered_ * components_, [&](int64_t step) {
        return pairIn(row, plus(first, b.i32(step)));
      }))};
    });
  }

  Value *ceilingOf(ValueRange keys) {
    constexpr double rounding = 1.0 / 4096, tiny = 1e-30, huge = 1e30;
    auto realOf = [&](Value *key) {
      return b.create(Opcode::Bitcast, reorder(key), {source_.real})[0];
    };
    Value *least = realOf(keys[0]), *most = realOf(keys[1]);
    Value *size = b.add(b.apply(Opcode::Abs, least), b.apply(Opcode::Abs, most));
    Value *rise = b.mulAdd(b.sub(most, least), real(overshootOf(source_.kernel)),
                           b.mulAdd(size, real(rounding), real(tiny)));
    Value *ceiling = b.add(source_.sign > 0 ? most : b.neg(least), rise);
    ceiling = b.select(b.eq(ceiling, real(0)), real(tiny), ceiling);
    ceiling = b.select(b.lt(size, real(huge)), ceiling, real(NAN));
    return b.select(isZero(b.either(keys[0], keys[1])), real(0), ceiling);
  }

  Builder &b;
  const CeilingsOf &source_;
  int taps_;
  int covered_ = taps_ + brickSide - 1; ///< samples along an axis, by the windows of a brick
  int lanes_;
  Scalar key_;
  int64_t components_;
  Value *scalars_;
  Values sizes_, strides_; ///< from the fastest axis
};

bool repeats(const Op &op) { return op.opcode == Opcode::Map || isLoop(op); }

bool isMadeWithin(const Value *value, const Op &op) {
  return llvm::any_of(op.regions,
                      [&](const auto &block) { return isDefinedWithin(value, *block); });
}

} // namespace

const Op *nestWorthCeilings(const Op &probe) {
  ProbeView view(probe);
  if (view.point.size() != dimension || 2 * supportOf(probe.attributes.kernel) < fewestTaps ||
      !view.samples->type.element(dimension).isStatic() ||
      view.samples->type.scalar == Scalar::Bool)
    return nullptr;
  const Op *nest = nullptr;
  for (const Op *around = probe.parent->parent; around; around = around->parent->parent) {
    if (!isMadeWithin(view.samples, *around))
      nest = repeats(*around) ? around : nest;
    else if (around->opcode == Opcode::Map)
      return nullptr;
  }
  return nest;
}

Value *countProbes(Rewriter &writer, const Op &nest, const Op &probe) {
  Value *count = writer.real(Scalar::F64, 1);
  for (const Op *around = &probe; around != &nest;) {
    around = around->parent->parent;
    // Strands take any number of steps, and their images have been read from files.
    if (around->opcode == Opcode::Map && around->has(Gang))
      return writer.real(Scalar::F64, INFINITY);
    ValueRange extents = around->opcode == Opcode::Map   ? ValueRange(around->operands)
                         : around->opcode == Opcode::For ? ValueRange(around->operands[0])
                                                         : ValueRange();
    for (Value *extent : extents) {
      if (!isMadeWithin(extent, nest))
        count = writer.mul(count, writer.convert(writer.lookup(extent), Scalar::F64));
      else if (extent->constant() || isBlockLength(extent))
        count = writer.mul(count, writer.real(Scalar::F64, tripsOf(extent)));
    }
  }
  return count;
}

Value *buildCeilings(Builder &builder, const CeilingsOf &source, Value *probes, bool hasLimit,
                     int lanes) {
  return TableMaker(builder, source, lanes).makeIfRepaid(probes, hasLimit);
}

Values probeUnlessNeedless(const ProbeGroup &group, Value *table, Value *limit, int sign,
                           Builder::Arm probe) {
  Builder &b = group.builder;
  Window &window = group.window;
  Value *zero = b.real(table->type.scalar, 0);
  auto oriented = [&](Value *value) { return sign > 0 ? value : b.sub(zero, value); };
  auto lookUp = [&](Value *brick, Value *bar) {
    Value *ceiling = b.extract(table, brick), *isBlank = b.eq(ceiling, zero);
    return Values{bar ? b.either(isBlank, b.lt(ceiling, oriented(bar))) : isBlank, ceiling};
  };
  auto inOneLane = [&](Value *value) {
    return value ? b.create(Opcode::OneLane, value, value->type)[0] : nullptr;
  };
  auto needed = [&] { return Values{b.boolean(false), zero}; };
  auto look = [&] {
    Value *brick = b.i32(0), *stride = b.i32(1);
    for (auto [cell, size] : llvm::zip(window.cellInside(), window.sizes)) {
      brick = b.add(brick, b.mul(brickOf(b, cell), stride));
      stride = b.mul(stride, bricksAlong(b, size));
    }
    // Lanes gain only if all can skip, and so one of them looks first, which needs no gather.
    return b.ifElse(
        lookUp(inOneLane(brick), inOneLane(limit))[0], [&] { return lookUp(brick, limit); },
        needed);
  };
  Values seen =
      b.ifElse(b.both(b.lt(b.i32(0), b.extent(table, 0)), window.liesInside()), look, needed);
  Values standIns(group.requests.size(), limit ? oriented(seen[1]) : zero);
  return b.ifElse(b.invert(seen[0]), probe, [&] { return standIns; });
}

} // namespace dslc::passes

#include "passes/probes/blanks.h"

#include "ir/kernels.h"
#include "ir/ops/views.h"
#include "passes/nests.h"
#include "passes/probes/group.h"

#include <cmath>

namespace dslc::passes {

using namespace ir;

namespace {

constexpr int dimension = 3;
constexpr int fewestTaps = 4;
constexpr int wordBits = 32;
/// Marking reads the image once, which for so many samples takes as long as a probe.
constexpr double samplesPerProbe = 16;
/// Reading a mark takes up to a tenth of a probe's time, so this share of them must be blank.
constexpr double leastBlankShare = 0.125;
/// So many windows, spread over the image, estimate that share.
constexpr int surveyed = 256;

Value *word(Builder &b, int64_t bits) { return b.integer(Scalar::U32, bits); }

Value *wordOf(Builder &b, Value *place) {
  return b.apply(Opcode::Shr, {place, b.i32(llvm::CTLog2<wordBits>())});
}

Value *bitOf(Builder &b, Value *place) {
  return b.convert(b.both(place, b.i32(wordBits - 1)), Scalar::U32);
}

class Marker {
public:
  Marker(Builder &builder, Value *samples, int taps, int lanes)
      : b(builder), samples_(samples), taps_(taps), lanes_(lanes),
        components_(samples->type.element(dimension).count()), scalars_(b.i32(components_)) {
    for (int axis = dimension; axis-- > 0;) {
      strides_.push_back(scalars_);
      scalars_ = b.mul(scalars_, b.extent(samples, axis));
    }
  }

  Value *markIfRepaid(Value *probes) {
    Value *voxels = number(1), *mayPay = b.boolean(true);
    for (int axis = 0; axis < dimension; ++axis) {
      Value *size = b.extent(samples_, axis);
      voxels = b.mul(voxels, b.convert(size, Scalar::F64));
      mayPay = b.both(mayPay, b.le(b.i32(taps_), size));
    }
    Value *offsetsFit = b.le(b.mul(voxels, number(components_)), number(INT32_MAX));
    Value *price = b.div(voxels, number(samplesPerProbe));
    auto survey = [&] {
      Value *share = blankShare();
      return Values{
          b.both(b.le(number(leastBlankShare), share), b.le(price, b.mul(share, probes)))};
    };
    Value *pays = b.ifElse(b.both(b.both(mayPay, offsetsFit), b.le(price, probes)), survey,
                           [&] { return Values{b.boolean(false)}; })[0];
    Type marks(Scalar::U32, {dynamicExtent});
    return b.ifElse(
        pays, [&] { return Values{b.cast(mark(), marks)}; },
        [&] { return Values{b.cast(b.filled(b.i32(0), word(b, 0)), marks)}; })[0];
  }

private:
  Value *number(auto value) { return b.real(Scalar::F64, static_cast<double>(value)); }

  Value *flatSamples() { return b.reshape(samples_, {dynamicExtent}, scalars_); }

  Value *isNonZero(Value *flat, Value *place) {
    // By its bits, as a window of negative zeros may give one.
    Scalar bits = std::array{Scalar::U8, Scalar::U16, Scalar::U32,
                             Scalar::U64}[llvm::Log2_32(byteSize(flat->type.scalar))];
    return b.ne(b.create(Opcode::Bitcast, b.extract(flat, place), {bits})[0], b.integer(bits, 0));
  }

  /// Judges each window by its diagonal. Steps of the golden ratio keep to no plane of the image.
  Value *blankShare() {
    constexpr int64_t goldenStep = 0x9e3779b9;
    Value *flat = flatSamples(), *diagonal = b.add(b.add(strides_[0], strides_[1]), strides_[2]);
    Value *starts = b.convert(b.sub(scalars_, b.mul(diagonal, b.i32(taps_ - 1))), Scalar::I64);
    Value *blanks = b.forLoop(b.i32(surveyed), b.i32(0), [&](ValueRange carried) {
      Value *phase = b.mul(b.convert(carried[0], Scalar::U32), word(b, goldenStep));
      Value *start =
          b.apply(Opcode::Shr, {b.mul(b.convert(phase, Scalar::I64), starts), b.i64(32)});
      Value *place = b.convert(start, Scalar::I32), *isUsed = b.boolean(false);
      for (int tap = 0; tap < taps_; ++tap, place = b.add(place, diagonal))
        isUsed = b.either(isUsed, isNonZero(flat, place));
      return Values{b.add(carried[1], b.convert(b.invert(isUsed), Scalar::I32))};
    })[0];
    return b.div(b.convert(blanks, Scalar::F64), number(surveyed));
  }

  Value *mark() {
    Value *marks = markScalars();
    marks = spread(marks, b.i32(1), taps_ * components_);
    return spread(spread(marks, strides_[1], taps_), strides_[2], taps_);
  }

  /// The last word stands for the scalars that fill no word, and has all its bits set.
  Value *markScalars() {
    Value *flat = flatSamples(), *whole = wordOf(b, scalars_);
    auto wordAt = [&](ValueRange at) {
      auto bit = [&](ValueRange place) {
        Value *first = b.apply(Opcode::Mul, {at[0], b.i32(wordBits)}, NoWrap);
        Value *isUsed = isNonZero(flat, b.apply(Opcode::Add, {first, place[0]}, NoWrap));
        Value *own = b.apply(Opcode::Shl, {word(b, 1), b.convert(place[0], Scalar::U32)});
        return Values{b.select(isUsed, own, word(b, 0))};
      };
      return b.ifElse(
          b.lt(at[0], whole),
          [&] { return b.map(b.i32(wordBits), bit, {.lanes = lanes_, .combine = {Combine::Or}}); },
          [&] { return Values{word(b, UINT32_MAX)}; });
    };
    return b.map(b.add(whole, b.i32(1)), wordAt, {.flags = Threads})[0];
  }

  /// Sets each bit that has a set one among `count` from it onwards, `stride` apart.
  Value *spread(Value *marks, Value *stride, int64_t count) {
    Value *words = b.extent(marks, 0), *last = b.sub(words, b.i32(1));
    auto wordAt = [&](ValueRange at) {
      return forEachRow(b, count, word(b, 0), [&](ValueRange carried) {
        Value *distance = b.mul(carried[0], stride), *shift = bitOf(b, distance);
        Value *first = b.add(at[0], wordOf(b, distance));
        Value *low = b.extract(marks, b.min(first, last));
        Value *high = b.extract(marks, b.min(b.add(first, b.i32(1)), last));
        Value *moved = b.either(b.apply(Opcode::Shr, {low, shift}),
                                b.apply(Opcode::Shl, {high, b.sub(word(b, wordBits), shift)}));
        return Values{b.either(carried[1], moved)};
      });
    };
    return b.map(words, wordAt, {.lanes = lanes_})[0];
  }

  Builder &b;
  Value *samples_;
  int taps_;
  int lanes_;
  int64_t components_;
  Value *scalars_;
  Values strides_; ///< from the fastest axis
};

bool repeats(const Op &op) { return op.opcode == Opcode::Map || isLoop(op); }

bool isMadeWithin(const Value *value, const Op &op) {
  return llvm::any_of(op.regions,
                      [&](const auto &block) { return isDefinedWithin(value, *block); });
}

} // namespace

const Op *nestWorthMarks(const Op &probe) {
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

Value *markWindows(Builder &builder, Value *samples, int taps, Value *probes, int lanes) {
  return Marker(builder, samples, taps, lanes).markIfRepaid(probes);
}

Value *hasMarks(Builder &b, Value *marks) { return b.lt(b.i32(0), b.extent(marks, 0)); }

Value *isBlank(Builder &b, Value *marks, Value *offset) {
  auto isClear = [&](Value *place) {
    Value *bits = b.apply(Opcode::Shr, {b.extract(marks, wordOf(b, place)), bitOf(b, place)});
    return b.eq(b.both(bits, word(b, 1)), word(b, 0));
  };
  // Lanes gain only if all can skip, and so one of them looks first, which needs no gather.
  Value *mayAllBe = isClear(b.create(Opcode::OneLane, offset, offset->type)[0]);
  return b.ifElse(
      mayAllBe, [&] { return Values{isClear(offset)}; }, [&] { return Values{mayAllBe}; })[0];
}

} // namespace dslc::passes

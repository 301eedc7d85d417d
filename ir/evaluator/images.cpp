#include "ir/evaluator/machine.h"
#include "ir/kernels.h"
#include "ir/ops/views.h"

#include <cmath>

namespace dslc::ir::eval {
namespace {

constexpr int64_t outside = -1;

struct Tap {
  int64_t offset;
  double weight;
};

/// The sample that stands at `base + step` on an axis. The base is whole, but may be huge or NaN.
int64_t sampleAt(double base, int step, int64_t extent, Border border) {
  bool repeats = border == Border::Wrap || border == Border::Mirror;
  auto period = static_cast<double>(2 * extent);
  double near = repeats ? std::fmod(base, period) : std::clamp(base, -period - 8, period + 8);
  int64_t index = (std::isnan(near) ? 0 : static_cast<int64_t>(near)) + step;
  if (repeats) {
    index = (index % (2 * extent) + 2 * extent) % (2 * extent);
    return border == Border::Wrap ? index % extent : std::min(index, 2 * extent - 1 - index);
  }
  if (border == Border::Constant && (index < 0 || index >= extent))
    return outside;
  return std::clamp<int64_t>(index, 0, extent - 1);
}

double polynomialAt(llvm::ArrayRef<double> coefficients, double x) {
  double value = 0;
  for (double coefficient : llvm::reverse(coefficients))
    value = value * x + coefficient;
  return value;
}

} // namespace

void Machine::forEachTap(const Instruction &instruction,
                         llvm::function_ref<void(int64_t, double)> visit) {
  const Attributes &attributes = instruction.op->attributes;
  ProbeView<Slot> in(*instruction.op, instruction.operands);
  const Type &type = array(in.samples).type();
  Scalar real = ProbeView(*instruction.op).scalar->type.scalar;
  auto border = static_cast<Border>(integer(in.border));
  int axes = static_cast<int>(attributes.orders.size());
  int support = supportOf(attributes.kernel);
  if (type.count() == 0)
    return visit(outside, 1);

  auto &polynomials = polynomials_[instruction.op];
  if (polynomials.empty())
    for (int order : attributes.orders)
      for (int tap = 0; tap < 2 * support; ++tap)
        polynomials.push_back(weightPolynomial(attributes.kernel, order, tap));

  Type sample = type.element(axes);
  int64_t stride = sample.count();
  llvm::SmallVector<Tap, 64> taps{{offsetOf(sample, in.component), 1}};
  for (int axis = 0; axis < axes; ++axis) {
    int64_t extent = type.shape[axes - 1 - axis];
    double x = realOf(bits(in.point[axis]), real);
    double base = std::floor(x);
    spend(static_cast<int64_t>(taps.size() + 4) * 4 * support);
    llvm::SmallVector<Tap, 64> spread;
    for (int tap = 0; tap < 2 * support; ++tap) {
      const std::vector<double> &polynomial = polynomials[axis * 2 * support + tap];
      if (polynomial.empty())
        continue;
      double weight = polynomialAt(polynomial, x - base);
      int64_t index = sampleAt(base, tap + 1 - support, extent, border);
      for (Tap inner : taps) {
        bool isOutside = index == outside || inner.offset == outside;
        spread.push_back(
            {isOutside ? outside : inner.offset + index * stride, inner.weight * weight});
      }
    }
    taps = std::move(spread);
    stride *= extent;
  }
  for (Tap tap : taps)
    visit(tap.offset, tap.weight);
}

void Machine::probe(const Instruction &instruction) {
  ProbeView<Slot> in(*instruction.op, instruction.operands);
  const Constant &samples = array(in.samples);
  Scalar stored = samples.type().scalar;
  Scalar real = instruction.op->result()->type.scalar;
  double fill = realOf(bits(in.scalar), real);
  double sum = 0;
  forEachTap(instruction, [&](int64_t offset, double weight) {
    sum += weight *
           (offset == outside ? fill : realOf(loadBits(samples.data(), offset, stored), stored));
  });
  bits(instruction.results[0]) = bitsOf(sum, real);
}

void Machine::splat(const Instruction &instruction) {
  ProbeView<Slot> in(*instruction.op, instruction.operands);
  Array &totals = arrays_[in.samples.number];
  Scalar stored = totals.value.type().scalar;
  int64_t size = byteSize(stored);
  double amount = realOf(bits(in.scalar), ProbeView(*instruction.op).scalar->type.scalar);
  std::byte *data = writable(totals);
  forEachTap(instruction, [&](int64_t offset, double weight) {
    if (offset == outside || amount == 0)
      return;
    uint64_t sum = bitsOf(realOf(loadBits(data, offset, stored), stored) + amount * weight, stored);
    std::memcpy(data + offset * size, &sum, size);
  });
}

void Machine::addRows(const Instruction &instruction) {
  AddRowsView<Slot> in(*instruction.op, instruction.operands);
  llvm::ArrayRef<Slot> row = in.row, weights = in.weights;
  Array &totals = arrays_[in.samples.number];
  Scalar real = totals.value.type().scalar;
  int64_t size = byteSize(real), ny = in.ny;
  std::byte *data = writable(totals);
  spend(std::ssize(row) * std::ssize(weights));
  for (int64_t number = 0; number < std::ssize(weights); ++number)
    for (int64_t k = 0; k < std::ssize(row); ++k) {
      int64_t offset = integer(in.offset) + number % ny * integer(in.strideY) +
                       number / ny * integer(in.strideZ) + k;
      if (offset < 0 || offset >= totals.value.type().count())
        fail(Failure::Kind::Fault, "a row lies outside the samples, at " + llvm::Twine(offset));
      double amount = realOf(bits(weights[number]), real) * realOf(bits(row[k]), real);
      uint64_t sum = bitsOf(realOf(loadBits(data, offset, real), real) + amount, real);
      std::memcpy(data + offset * size, &sum, size);
    }
}

void Machine::sumRows(const Instruction &instruction) {
  const Op &op = *instruction.op;
  RowsView<Slot> in(op, instruction.operands);
  if (!in.samples.isArray)
    fail(Failure::Kind::NotStatic, "it reads through a pointer");
  const Constant &samples = array(in.samples);
  Scalar stored = samples.type().scalar;
  Scalar real = op.results[0]->type.scalar;
  int64_t ny = in.ny, nz = in.nz;
  for (auto [number, result] : llvm::enumerate(instruction.results)) {
    auto [ySet, zSet] = in.pairs[number / in.length];
    int64_t start = integer(in.offset) + static_cast<int64_t>(number) % in.length;
    double sum = 0;
    spend(4 * ny * nz);
    for (int64_t z = 0; z < nz; ++z)
      for (int64_t y = 0; y < ny; ++y) {
        int64_t offset = start + y * integer(in.strideY) + z * integer(in.strideZ);
        if (offset < 0 || offset >= samples.type().count())
          fail(Failure::Kind::Fault, "a row reads outside the samples, at " + llvm::Twine(offset));
        sum += realOf(bits(in.zSets[zSet][z]), real) * realOf(bits(in.ySets[ySet][y]), real) *
               realOf(loadBits(samples.data(), offset, stored), stored);
      }
    bits(result) = bitsOf(sum, real);
  }
}

} // namespace dslc::ir::eval

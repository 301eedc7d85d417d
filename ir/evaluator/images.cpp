#include "ir/evaluator/machine.h"
#include "ir/kernels.h"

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
  llvm::ArrayRef<Slot> in = instruction.operands;
  const Type &type = array(in[0]).type();
  Scalar real = instruction.op->operands[2]->type.scalar;
  auto border = static_cast<Border>(integer(in[1]));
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
  llvm::SmallVector<Tap, 64> taps{{offsetOf(sample, in.drop_front(3 + axes)), 1}};
  for (int axis = 0; axis < axes; ++axis) {
    int64_t extent = type.shape[axes - 1 - axis];
    double x = realOf(bits(in[3 + axis]), real);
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
  const Constant &samples = array(instruction.operands[0]);
  Scalar stored = samples.type().scalar;
  Scalar real = instruction.op->result()->type.scalar;
  double fill = realOf(bits(instruction.operands[2]), real);
  double sum = 0;
  forEachTap(instruction, [&](int64_t offset, double weight) {
    sum += weight *
           (offset == outside ? fill : realOf(loadBits(samples.data(), offset, stored), stored));
  });
  bits(instruction.results[0]) = bitsOf(sum, real);
}

void Machine::splat(const Instruction &instruction) {
  Array &totals = arrays_[instruction.operands[0].number];
  Scalar stored = totals.value.type().scalar;
  int64_t size = byteSize(stored);
  double amount = realOf(bits(instruction.operands[2]), instruction.op->operands[2]->type.scalar);
  std::byte *data = writable(totals);
  forEachTap(instruction, [&](int64_t offset, double weight) {
    if (offset == outside || amount == 0)
      return;
    uint64_t sum = bitsOf(realOf(loadBits(data, offset, stored), stored) + amount * weight, stored);
    std::memcpy(data + offset * size, &sum, size);
  });
}

void Machine::addRows(const Instruction &instruction) {
  const Attributes &attributes = instruction.op->attributes;
  llvm::ArrayRef<Slot> in = instruction.operands;
  llvm::ArrayRef<Slot> row = in.slice(4, attributes.index), weights = in.drop_front(4 + row.size());
  Array &totals = arrays_[in[0].number];
  Scalar real = totals.value.type().scalar;
  int64_t size = byteSize(real), ny = attributes.rows[0];
  std::byte *data = writable(totals);
  spend(std::ssize(row) * std::ssize(weights));
  for (int64_t number = 0; number < std::ssize(weights); ++number)
    for (int64_t k = 0; k < std::ssize(row); ++k) {
      int64_t offset =
          integer(in[1]) + number % ny * integer(in[2]) + number / ny * integer(in[3]) + k;
      if (offset < 0 || offset >= totals.value.type().count())
        fail(Failure::Kind::Fault, "a row lies outside the samples, at " + llvm::Twine(offset));
      double amount = realOf(bits(weights[number]), real) * realOf(bits(row[k]), real);
      uint64_t sum = bitsOf(realOf(loadBits(data, offset, real), real) + amount, real);
      std::memcpy(data + offset * size, &sum, size);
    }
}

void Machine::sumRows(const Instruction &instruction) {
  const Op &op = *instruction.op;
  llvm::ArrayRef<Slot> in = instruction.operands;
  if (!in[0].isArray)
    fail(Failure::Kind::NotStatic, "it reads through a pointer");
  const Constant &samples = array(in[0]);
  Scalar stored = samples.type().scalar;
  Scalar real = op.results[0]->type.scalar;
  const std::vector<int> &rows = op.attributes.rows;
  int64_t ny = rows[0];
  int64_t nz = rows[1];
  int64_t width = op.attributes.index;
  int64_t ySets = 0;
  for (size_t pair = 2; pair < rows.size(); pair += 2)
    ySets = std::max<int64_t>(ySets, rows[pair] + 1);
  auto weight = [&](int64_t number) { return realOf(bits(in[4 + number]), real); };

  for (auto [number, result] : llvm::enumerate(instruction.results)) {
    const int *sets = &rows[2 + 2 * (number / width)];
    int64_t start = integer(in[1]) + static_cast<int64_t>(number) % width;
    double sum = 0;
    spend(4 * ny * nz);
    for (int64_t z = 0; z < nz; ++z)
      for (int64_t y = 0; y < ny; ++y) {
        int64_t offset = start + y * integer(in[2]) + z * integer(in[3]);
        if (offset < 0 || offset >= samples.type().count())
          fail(Failure::Kind::Fault, "a row reads outside the samples, at " + llvm::Twine(offset));
        sum += weight(ySets * ny + sets[1] * nz + z) * weight(sets[0] * ny + y) *
               realOf(loadBits(samples.data(), offset, stored), stored);
      }
    bits(result) = bitsOf(sum, real);
  }
}

} // namespace dslc::ir::eval

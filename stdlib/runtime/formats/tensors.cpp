#include "stdlib/runtime/formats/tensors.h"

#include "stdlib/runtime/formats/convert.h"

#include <cstring>

namespace dslc::formats {
namespace {

/// Terms with a factor of 0 are left out, so that a NaN stays in its own component.
double term(double factor, double value) { return factor == 0 ? 0 : factor * value; }

template <typename Real> void mapVector(const Geometry &map, int side, Real *vector) {
  double result[3] = {};
  for (int row = 0; row < side; ++row)
    for (int column = 0; column < side; ++column)
      result[row] += term(map.steps[column][row], vector[column]);
  for (int row = 0; row < side; ++row)
    vector[row] = Real(result[row]);
}

template <typename Real> void mapMatrix(const Geometry &map, const Tensors &tensors, Real *stored) {
  int side = tensors.side;
  double rows[3][3], columns[3][3];
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column)
      rows[row][column] = stored[tensors.matrix.positionOf(row, column)];
    mapVector(map, side, rows[row]);
  }
  for (int column = 0; column < side; ++column) {
    for (int row = 0; row < side; ++row)
      columns[column][row] = rows[row][column];
    mapVector(map, side, columns[column]);
  }
  for (int row = 0; row < side; ++row)
    for (int column = 0; column < side; ++column)
      stored[tensors.matrix.positionOf(row, column)] =
          Real(tensors.areSymmetric && column < row ? columns[row][column] : columns[column][row]);
}

template <typename Real> void mapAll(const TensorMap &change, Real *data, int64_t numbers) {
  const auto &[tensors, map] = change;
  for (int64_t first = 0; first < numbers; first += tensors.numbersEach()) {
    if (tensors.areVectors())
      mapVector(map, tensors.side, data + first);
    else
      mapMatrix(map, tensors, data + first);
  }
}

} // namespace

Tensors Tensors::in(const Shape &sample, const SampleFacts &facts) {
  int64_t last = sample.rank ? sample[sample.rank - 1] : 0;
  bool isSymmetric = facts.components == Components::Symmetric;
  if (facts.packing.side && facts.packing.storedCount() == last)
    return {facts.packing.side, facts.packing, isSymmetric};
  if (last != 2 && last != 3)
    return {};
  bool isSquare = sample.rank >= 2 && sample[sample.rank - 2] == last;
  if (isSquare && facts.components != Components::Vector)
    return {int(last), {int(last)}, isSymmetric};
  return {int(last)};
}

TensorMap TensorMap::of(const Tensors &tensors, const Geometry &flips, const GridFacts &grid) {
  if (tensors.side != 2)
    return {tensors, flips};
  int axes[3];
  findClosestAxes(grid.plane, 2, axes);
  TensorMap change = {tensors};
  for (int row = 0; row < 2; ++row)
    change.map.steps[row][row] = flips.steps[axes[row]][axes[row]];
  return change;
}

void TensorMap::apply(Scalar scalar, void *data, int64_t numbers) const {
  if (isIdentity())
    return;
  if (scalar == Scalar::Float32)
    return mapAll(*this, static_cast<float *>(data), numbers);
  if (scalar == Scalar::Float64)
    return mapAll(*this, static_cast<double *>(data), numbers);
  List<float> singles;
  singles.resize(numbers);
  convert(scalar, data, Scalar::Float32, singles.data(), numbers);
  mapAll(*this, singles.data(), numbers);
  convert(Scalar::Float32, singles.data(), scalar, data, numbers);
}

void repackMatrices(const void *in, MatrixPacking from, void *out, MatrixPacking to,
                    size_t elementSize, int64_t count) {
  size_t inSize = from.storedCount() * elementSize, outSize = to.storedCount() * elementSize;
  for (int64_t step = 0; step < count; ++step) {
    // Matrices that grow in place are moved from the back.
    int64_t index = outSize > inSize ? count - 1 - step : step;
    uint8_t packed[10 * sizeof(double)], *matrix = static_cast<uint8_t *>(out) + index * outSize;
    std::memcpy(packed, static_cast<const uint8_t *>(in) + index * inSize, inSize);
    for (int row = 0; row < to.side; ++row)
      for (int column = 0; column < to.side; ++column)
        std::memcpy(matrix + to.positionOf(row, column) * elementSize,
                    packed + from.positionOf(row, column) * elementSize, elementSize);
  }
}

bool areSymmetric(Scalar scalar, const void *data, int side, int64_t count) {
  size_t size = sizeOf(scalar), entries = size_t(side) * side;
  for (int64_t index = 0; index < count; ++index) {
    const char *stored = static_cast<const char *>(data) + index * entries * size;
    double matrix[9];
    convert(scalar, stored, Scalar::Float64, matrix, entries);
    for (int row = 0; row < side; ++row)
      for (int column = 0; column < row; ++column) {
        int below = row * side + column, above = column * side + row;
        bool areZeros = matrix[below] == 0 && matrix[above] == 0; // of either sign
        if (!areZeros && std::memcmp(stored + below * size, stored + above * size, size) != 0)
          return false;
      }
  }
  return true;
}

} // namespace dslc::formats

// Reconstruction with separable kernels. Sums run over y and z first, on whole rows of samples,
// so that the compiler can keep a row in one SIMD register.
#pragma once

#include <array>

#include "../peer.h"
#include "geometry.h"

// Marks a short loop that should become one SIMD operation. Left alone, Clang unrolls it into
// scalars.
#define EACH_LANE _Pragma("clang loop vectorize(assume_safety) unroll(disable)")

// A kernel gives the weight of each tap as a polynomial in the fractional position:
// table[power][tap] / divisor. A row of the table has `lanes` entries, zero beyond the taps.
struct CatmullRom {
  static constexpr int taps = 4, lanes = 4;
  static constexpr float divisor = 2;
  static constexpr float table[taps][lanes] = {
      {0, 2, 0, 0}, {-1, 0, 1, 0}, {2, -5, 4, -1}, {-1, 3, -3, 1}};
};
struct CubicSpline {
  static constexpr int taps = 4, lanes = 4;
  static constexpr float divisor = 6;
  static constexpr float table[taps][lanes] = {
      {1, 4, 1, 0}, {-3, 0, 3, 0}, {3, -6, 3, 0}, {-1, 3, -3, 1}};
};
struct QuinticSpline {
  static constexpr int taps = 6, lanes = 8;
  static constexpr float divisor = 120;
  static constexpr float table[taps][lanes] = {{1, 26, 66, 26, 1, 0},    {-5, -50, 0, 50, 5, 0},
                                               {10, 20, -60, 20, 10, 0}, {-10, 20, 0, -20, 10, 0},
                                               {5, -20, 30, -20, 5, 0},  {-1, 5, -10, 10, -5, 1}};
};

// The polynomials of a kernel and of its first two derivatives: [derivative][power][tap].
template <class Kernel>
constexpr auto polynomials = [] {
  std::array<std::array<std::array<float, Kernel::lanes>, Kernel::taps>, 3> c{};
  for (int d = 0; d < 3; ++d)
    for (int power = 0; power + d < Kernel::taps; ++power)
      for (int i = 0; i < Kernel::lanes; ++i)
        c[d][power][i] = d == 0 ? Kernel::table[power][i] / Kernel::divisor
                                : (power + 1) * c[d - 1][power + 1][i];
  return c;
}();

// Along one axis: the first sample needed, and the weights for derivatives up to Order.
template <class Kernel, int Order = 0> struct Stencil {
  int first;
  float weight[Order + 1][Kernel::lanes];

  [[gnu::always_inline]] explicit Stencil(float x) {
    const float cell = std::floor(x), f = x - cell;
    first = int(cell) + 1 - Kernel::taps / 2;
#pragma GCC unroll 3
    for (int d = 0; d <= Order; ++d) {
      EACH_LANE
      for (int i = 0; i < Kernel::lanes; ++i) {
        float sum = polynomials<Kernel>[d][Kernel::taps - 1 - d][i];
#pragma GCC unroll 6
        for (int power = Kernel::taps - 2 - d; power >= 0; --power)
          sum = sum * f + polynomials<Kernel>[d][power][i];
        weight[d][i] = sum;
      }
    }
  }
};

inline Vec3 indexVector(const Grid &grid, Vec3 v) {
  const auto axis = [&](int a) {
    return dot({grid.toIndex[a][0], grid.toIndex[a][1], grid.toIndex[a][2]}, v);
  };
  return {axis(0), axis(1), axis(2)};
}

inline Vec3 indexPoint(const Grid &grid, Vec3 p) {
  return indexVector(grid, p) + Vec3{grid.shift[0], grid.shift[1], grid.shift[2]};
}

inline Vec2 indexPoint(const Grid &grid, Vec2 p) {
  return {grid.toIndex[0][0] * p.x + grid.toIndex[0][1] * p.y + grid.shift[0],
          grid.toIndex[1][0] * p.x + grid.toIndex[1][1] * p.y + grid.shift[1]};
}

// Whether a kernel with this many taps stays within the image at index position x.
inline bool inside(const Grid &grid, Vec3 x, int taps) {
  const int s = taps / 2;
  return x.x > s - 1 && x.x < grid.size[0] - s && x.y > s - 1 && x.y < grid.size[1] - s &&
         x.z > s - 1 && x.z < grid.size[2] - s;
}

// Converting bytes once, on loading, is faster than converting them in every probe.
inline Image<float> readBytesAsFloats(const std::string &path) {
  const Image<uint8_t> bytes = readNrrd<uint8_t>(path);
  return {bytes.grid, {bytes.samples.begin(), bytes.samples.end()}};
}

// A value and, as far as they were asked for, its derivatives in world space.
struct Jet {
  float value;
  Vec3 gradient;
  Symmetric3 hessian;
};

// Probes a scalar volume at index position x. All derivatives share one pass over the samples.
template <class Kernel, int Order>
[[gnu::always_inline]] inline Jet probe(const Image<float> &image, Vec3 x) {
  constexpr int taps = Kernel::taps, lanes = Kernel::lanes;
  const Grid &grid = image.grid;
  const Stencil<Kernel, Order> sx(x.x), sy(x.y), sz(x.z);
  const ptrdiff_t rowStride = grid.size[0], sliceStride = rowStride * grid.size[1];
  const float *corner =
      image.samples.data() + sx.first + sy.first * rowStride + sz.first * sliceStride;

  float rows[Order + 1][Order + 1][lanes]; // [y derivative][z derivative][x tap]
  EACH_LANE
  for (int i = 0; i < lanes; ++i) {
    float overYZ[Order + 1][Order + 1] = {};
#pragma GCC unroll 6
    for (int k = 0; k < taps; ++k) {
      float overY[Order + 1] = {};
#pragma GCC unroll 6
      for (int j = 0; j < taps; ++j)
        for (int dy = 0; dy <= Order; ++dy)
          overY[dy] += sy.weight[dy][j] * corner[k * sliceStride + j * rowStride + i];
      for (int dy = 0; dy <= Order; ++dy)
        for (int dz = 0; dy + dz <= Order; ++dz)
          overYZ[dy][dz] += sz.weight[dz][k] * overY[dy];
    }
    for (int dy = 0; dy <= Order; ++dy)
      for (int dz = 0; dy + dz <= Order; ++dz)
        rows[dy][dz][i] = overYZ[dy][dz];
  }
  const auto partial = [&](int dx, int dy, int dz) {
    float sum = 0;
    EACH_LANE
    for (int i = 0; i < lanes; ++i)
      sum += sx.weight[dx][i] * rows[dy][dz][i];
    return sum;
  };

  const Vec3 ex = indexVector(grid, {1, 0, 0}), ey = indexVector(grid, {0, 1, 0}),
             ez = indexVector(grid, {0, 0, 1});
  Jet jet{};
  jet.value = partial(0, 0, 0);
  if constexpr (Order >= 1) {
    const Vec3 g{partial(1, 0, 0), partial(0, 1, 0), partial(0, 0, 1)};
    jet.gradient = {dot(ex, g), dot(ey, g), dot(ez, g)};
  }
  if constexpr (Order >= 2) {
    const Symmetric3 h{partial(2, 0, 0), partial(1, 1, 0), partial(1, 0, 1),
                       partial(0, 2, 0), partial(0, 1, 1), partial(0, 0, 2)};
    const Vec3 hx = h * ex, hy = h * ey, hz = h * ez;
    jet.hessian = {dot(ex, hx), dot(ex, hy), dot(ex, hz), dot(ey, hy), dot(ey, hz), dot(ez, hz)};
  }
  return jet;
}

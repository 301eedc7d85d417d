// particles.dsl in plain C++, with a uniform grid for finding neighbours.
#include <numeric>

#include "field.h"

constexpr int steps = 50;
constexpr float side = 511;

static float chargeAt(const Image<float> &photo, Vec2 p) {
  const int width = photo.grid.size[0], height = photo.grid.size[1];
  const Vec2 x = indexPoint(photo.grid, p);
  const Stencil<CubicSpline> sx(x.x), sy(x.y);
  float value = 0;
  for (int j = 0; j < 4; ++j) {
    const float *row = &photo.samples[std::clamp(sy.first + j, 0, height - 1) * width];
    float sum = 0;
    for (int i = 0; i < 4; ++i)
      sum += sx.weight[0][i] * row[std::clamp(sx.first + i, 0, width - 1)];
    value += sy.weight[0][j] * sum;
  }
  return 0.25f + value / 255;
}

static float jitter(int a, int b) {
  return ((31 * a * a + 17 * b * b + 7 * a * b + 3 * a) % 61 + 0.5f) / 61;
}

// A copy of the particles, sorted into square cells as wide as the radius of interaction.
// Three cells side by side are one run of the arrays.
class Cells {
public:
  Cells(float radius, size_t count)
      : perUnit(1 / radius), across(int(side * perUnit) + 3), start(across * across + 1),
        x(count + lanes), y(count + lanes), charge(count + lanes) {}

  void fill(const std::vector<Vec2> &positions, const std::vector<float> &charges) {
    std::fill(start.begin(), start.end(), 0);
    for (Vec2 p : positions)
      ++start[cellOf(p)];
    std::partial_sum(start.begin(), start.end(), start.begin());
    for (size_t n = 0; n < positions.size(); ++n) {
      const int slot = --start[cellOf(positions[n])];
      x[slot] = positions[n].x;
      y[slot] = positions[n].y;
      charge[slot] = charges[n];
    }
  }

  // A particle exerts no force on itself, so it need not be skipped. Runs are short, so they
  // are taken in whole blocks, with the surplus given no weight.
  Vec2 forceAt(Vec2 p) const {
    const int home = cellOf(p);
    float fx[lanes] = {}, fy[lanes] = {};
    for (int middle = home - across; middle <= home + across; middle += across) {
      const int end = start[middle + 2];
      for (int block = start[middle - 1]; block < end; block += lanes) {
        const float *bx = &x[block], *by = &y[block], *bq = &charge[block];
        EACH_LANE
        for (int i = 0; i < lanes; ++i) {
          const float dx = p.x - bx[i], dy = p.y - by[i];
          const float falloff = std::max(0.0f, 1 - std::sqrt(dx * dx + dy * dy) * perUnit);
          const float push = bq[i] * falloff * falloff * float(i < end - block);
          fx[i] += push * dx;
          fy[i] += push * dy;
        }
      }
    }
    float sumX = 0, sumY = 0;
    EACH_LANE
    for (int i = 0; i < lanes; ++i) {
      sumX += fx[i];
      sumY += fy[i];
    }
    return perUnit * Vec2{sumX, sumY};
  }

private:
  static constexpr int lanes = 16;

  int cellOf(Vec2 p) const { return (int(p.y * perUnit) + 1) * across + int(p.x * perUnit) + 1; }

  float perUnit;
  int across; // includes an empty border
  std::vector<int> start;
  std::vector<float> x, y, charge;
};

int main(int argc, char **argv) {
  const Options options = parseOptions(argc, argv, 200, 0.6f);
  const int res = options.res, count = res * res;
  const auto photo = readBytesAsFloats("data/photo.nrrd");
  const float spacing = side / res;
  std::vector<Vec2> positions(count);
  std::vector<float> charges(count);
  for (int n = 0; n < count; ++n) {
    const int row = n / res, col = n % res;
    positions[n] = spacing * Vec2{col + jitter(row, col), row + jitter(col, row)};
    charges[n] = chargeAt(photo, positions[n]);
  }
  timed(options, [&] {
    Cells cells(3 * spacing, count);
    float mobility = 0;
    for (int taken = 0; taken < steps; ++taken) {
      cells.fill(positions, charges);
      float strain = 0;
#pragma omp parallel for schedule(dynamic, 512) reduction(max : strain)
      for (int n = 0; n < count; ++n) {
        const Vec2 force = cells.forceAt(positions[n]), moved = positions[n] + mobility * force;
        strain = std::max(strain, length(force));
        positions[n] = {std::clamp(moved.x, 0.0f, side), std::clamp(moved.y, 0.0f, side)};
      }
#pragma omp parallel for
      for (int n = 0; n < count; ++n)
        charges[n] = chargeAt(photo, positions[n]);
      mobility = options.step * spacing / strain;
    }
  });
  writeNrrd(options.output, positions, {2, res, res});
}

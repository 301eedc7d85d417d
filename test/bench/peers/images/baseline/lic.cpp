// lic.dsl in plain C++.
#include "field.h"

constexpr int steps = 24;
constexpr float calm = 0.5f;

static int wrap(int i, int size) { return i >= 0 && i < size ? i : (i % size + size) % size; }

[[gnu::always_inline]] inline Vec2 heading(const Image<float> &wind, Vec2 p) {
  const int width = wind.grid.size[0], height = wind.grid.size[1];
  const Vec2 x = indexPoint(wind.grid, p);
  const Stencil<CatmullRom> sx(x.x), sy(x.y);
  const float *wy = sy.weight[0];
  float row[8] = {}; // four vectors, summed over y
  if (sx.first >= 0 && sx.first + 4 <= width && sy.first >= 0 && sy.first + 4 <= height) {
    const ptrdiff_t stride = 2 * width;
    const float *s = &wind.samples[sy.first * stride + 2 * sx.first];
    EACH_LANE
    for (int i = 0; i < 8; ++i)
      row[i] = wy[0] * s[i] + wy[1] * s[stride + i] + wy[2] * s[2 * stride + i] +
               wy[3] * s[3 * stride + i];
  } else {
    for (int j = 0; j < 4; ++j)
      for (int i = 0; i < 8; ++i) {
        const int at = wrap(sy.first + j, height) * width + wrap(sx.first + i / 2, width);
        row[i] += wy[j] * wind.samples[2 * at + i % 2];
      }
  }
  const auto term = [&](int i) { return sx.weight[0][i] * Vec2{row[2 * i], row[2 * i + 1]}; };
  const Vec2 velocity = (term(0) + term(1)) + (term(2) + term(3));
  return 1 / (length(velocity) + calm) * velocity;
}

[[gnu::always_inline]] inline float brightness(const Image<float> &photo, Vec2 p) {
  const int width = photo.grid.size[0], height = photo.grid.size[1];
  const Vec2 x = indexPoint(photo.grid, Vec2{256 + 1.4f * p.x, 256 - 3 * p.y});
  const float u = std::clamp(x.x, 0.0f, width - 1.0f), v = std::clamp(x.y, 0.0f, height - 1.0f);
  const int i = std::min(int(u), width - 2), j = std::min(int(v), height - 2);
  const float *s = &photo.samples[j * width + i];
  const float top = s[0] + (u - i) * (s[1] - s[0]),
              bottom = s[width] + (u - i) * (s[width + 1] - s[width]);
  return top + (v - j) * (bottom - top);
}

// A streamline is one long chain of dependent operations, so a whole row of pixels takes each
// half step together: the processor can then overlap neighbouring pixels.
static void convolveRow(const Image<float> &wind, const Image<float> &photo, int row, int res,
                        float step, float *grey) {
  const int width = 2 * res;
  std::vector<Vec2> centres(width), points(width), midpoints(width);
  for (int col = 0; col < width; ++col) {
    centres[col] = {180 * (col + 0.5f) / res - 180, 80 - 160 * (row + 0.5f) / res};
    grey[col] = brightness(photo, centres[col]);
  }
  for (const float h : {step, -step}) {
    points = centres;
    for (int taken = 0; taken < steps; ++taken) {
      for (int col = 0; col < width; ++col)
        midpoints[col] = points[col] + 0.5f * h * heading(wind, points[col]);
      for (int col = 0; col < width; ++col)
        points[col] = points[col] + h * heading(wind, midpoints[col]);
      for (int col = 0; col < width; ++col)
        grey[col] += brightness(photo, points[col]);
    }
  }
  for (int col = 0; col < width; ++col)
    grey[col] /= 255 * (2 * steps + 1);
}

int main(int argc, char **argv) {
  const Options options = parseOptions(argc, argv, 400, 0.25f);
  const int res = options.res;
  const auto wind = readNrrd<float>("data/flow2d.nrrd");
  const auto photo = readBytesAsFloats("data/photo.nrrd");
  std::vector<float> picture(2 * res * res);
  timed(options, [&] {
#pragma omp parallel for schedule(dynamic)
    for (int row = 0; row < res; ++row)
      convolveRow(wind, photo, row, res, options.step, &picture[2 * res * row]);
  });
  writeNrrd(options.output, picture, {2 * res, res});
}

// curvature.dsl in plain C++.
#include "field.h"

constexpr float clear = 92, solid = 102, density = 1;
constexpr Vec3 target{0, -20, 8}, crop{1 / 66.0f, 1 / 84.0f, 1 / 66.0f};

// The larger and the smaller curvature, from the trace and the norm of the projected Hessian.
static Vec2 curvatures(Vec3 normal, float steepness, const Symmetric3 &hessian) {
  const Vec3 hn = hessian * normal;
  const float nhn = dot(normal, hn);
  const float total = nhn - trace(hessian);
  const float squares = squaredNorm(hessian) - 2 * dot(hn, hn) + nhn * nhn;
  const float gap = std::sqrt(std::max(0.0f, 2 * squares - total * total));
  return 0.5f / steepness * Vec2{total + gap, total - gap};
}

static float saturate(float x) { return std::clamp(x, 0.0f, 1.0f); }

static Vec3 castRay(const Image<float> &volume, const Camera &camera, Vec3 dir, float step) {
  const Vec3 origin = indexPoint(volume.grid, camera.eye), slope = indexVector(volume.grid, dir);
  const Vec3 cropOrigin = modulate(camera.eye - target, crop), cropSlope = modulate(dir, crop);
  Vec3 colour{0, 0, 0};
  float transmitted = 1;
  for (float depth = camera.near; depth <= camera.far && transmitted >= 0.01f; depth += step) {
    const Vec3 x = origin + depth * slope, q = cropOrigin + depth * cropSlope;
    if (dot(q, q) >= 1 || !inside(volume.grid, x, QuinticSpline::taps))
      continue;
    const float value = probe<QuinticSpline, 0>(volume, x).value;
    if (value <= clear)
      continue;
    const float opacity =
        std::min(1.0f, density * step * std::min(1.0f, (value - clear) / (solid - clear)));
    const Jet jet = probe<QuinticSpline, 2>(volume, x);
    const float steepness = length(jet.gradient);
    const Vec3 normal = 1 / steepness * jet.gradient;
    const Vec2 k = curvatures(normal, steepness, jet.hessian);
    const Vec3 hue{saturate(0.6f + k.x), saturate(0.6f + 0.5f * (k.x + k.y)),
                   saturate(0.4f - 1.5f * k.y)};
    const float lit = 0.2f + 0.8f * std::abs(dot(normal, dir));
    colour = colour + transmitted * opacity * lit * hue;
    transmitted *= 1 - opacity;
  }
  return colour;
}

int main(int argc, char **argv) {
  const Options options = parseOptions(argc, argv, 512, 0.5f);
  const int res = options.res;
  const auto volume = readBytesAsFloats("data/volume.nrrd");
  const Camera camera({420, 180, 380}, target, 0.145f, 85);
  std::vector<Vec3> picture(res * res);
  timed(options, [&] {
#pragma omp parallel for schedule(dynamic)
    for (int row = 0; row < res; ++row)
      for (int col = 0; col < res; ++col)
        picture[row * res + col] =
            castRay(volume, camera, camera.direction(row, col, res), options.step);
  });
  writeNrrd(options.output, picture, {3, res, res});
}

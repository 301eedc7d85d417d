// shaded.dsl in plain C++.
#include "field.h"

constexpr float level = 40, thickness = 1.5f, density = 1.2f;
constexpr Vec3 tint{1, 0.78f, 0.62f};

static float power32(float x) {
  for (int i = 0; i < 5; ++i)
    x *= x;
  return x;
}

static Vec3 castRay(const Image<float> &volume, const Camera &camera, Vec3 dir, float step) {
  const Vec3 origin = indexPoint(volume.grid, camera.eye), slope = indexVector(volume.grid, dir);
  const Vec3 light = normalize({0.2f, 1, 0.9f}), halfway = normalize(light - dir);
  Vec3 colour{0, 0, 0};
  float transmitted = 1;
  for (float depth = camera.near; depth <= camera.far && transmitted >= 0.01f; depth += step) {
    const Vec3 x = origin + depth * slope;
    if (!inside(volume.grid, x, CubicSpline::taps))
      continue;
    const Jet jet = probe<CubicSpline, 1>(volume, x);
    const float steepness = length(jet.gradient);
    const float miss = std::abs(jet.value - level), shell = thickness * steepness;
    if (miss >= shell)
      continue;
    const float opacity = 1 - std::exp(-density * step * (1 - miss / shell));
    const Vec3 normal = -1 / steepness * jet.gradient;
    const float diffuse = 0.15f + 0.75f * std::max(0.0f, dot(normal, light));
    const float specular = 0.35f * power32(std::max(0.0f, dot(normal, halfway)));
    colour = colour + transmitted * opacity * (diffuse * tint + Vec3{specular, specular, specular});
    transmitted *= 1 - opacity;
  }
  return colour;
}

int main(int argc, char **argv) {
  const Options options = parseOptions(argc, argv, 384, 0.5f);
  const int res = options.res;
  const auto volume = readBytesAsFloats("data/volume.nrrd");
  const Camera camera({420, 380, 250}, {0, -17, 10}, 0.21f, 130);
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

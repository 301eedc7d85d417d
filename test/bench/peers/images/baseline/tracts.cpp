// tracts.dsl in plain C++.
#include "field.h"

constexpr float minTrace = 0.5f, minLinearity = 0.08f, maxLength = 150;
constexpr Vec3 corner{-50, -70, -70}, extent{100, 140, 100};

struct End {
  Vec3 point;
  float travelled;
};

// Trilinear interpolation of nine-component tensors, at an index position inside the image.
static Symmetric3 probeTensor(const Image<float> &image, Vec3 x) {
  const int i = int(x.x), j = int(x.y), k = int(x.z);
  const float fx = x.x - i, fy = x.y - j, fz = x.z - k;
  const ptrdiff_t dx = 9, dy = dx * image.grid.size[0], dz = dy * image.grid.size[1];
  const float *s = image.samples.data() + i * dx + j * dy + k * dz;
  const auto mix = [](float a, float b, float t) { return a + t * (b - a); };
  const auto component = [&](int c) {
    const auto alongX = [&](ptrdiff_t at) { return mix(s[at + c], s[at + dx + c], fx); };
    return mix(mix(alongX(0), alongX(dy), fy), mix(alongX(dz), alongX(dz + dy), fy), fz);
  };
  float m[8];
  EACH_LANE
  for (int c = 0; c < 8; ++c)
    m[c] = component(c);
  return {m[0], m[1], m[2], m[4], m[5], component(8)};
}

// The two largest eigenvalues, by the trigonometric solution of the characteristic cubic.
static Vec2 topEigenvalues(const Symmetric3 &m) {
  const float mean = trace(m) * (1 / 3.0f);
  const Symmetric3 d{m.xx - mean, m.xy, m.xz, m.yy - mean, m.yz, m.zz - mean};
  const float spread = std::sqrt(squaredNorm(d) * (1 / 6.0f));
  if (spread < 1e-6f)
    return {mean, mean};
  const float det = dot({d.xx, d.xy, d.xz}, cross({d.xy, d.yy, d.yz}, {d.xz, d.yz, d.zz}));
  const float c = std::cos(
      std::acos(std::clamp(det / (2 * spread * spread * spread), -1.0f, 1.0f)) * (1 / 3.0f));
  return {mean + 2 * spread * c, mean + spread * (std::sqrt(3 * (1 - c * c)) - c)};
}

// The unit eigenvector of a simple eigenvalue: the longest cross product of two rows of m - value
// I.
static Vec3 eigenvector(const Symmetric3 &m, float value) {
  const Vec3 r0{m.xx - value, m.xy, m.xz}, r1{m.xy, m.yy - value, m.yz},
      r2{m.xz, m.yz, m.zz - value};
  const auto longer = [](Vec3 a, Vec3 b) { return dot(a, a) > dot(b, b) ? a : b; };
  return normalize(longer(longer(cross(r0, r1), cross(r1, r2)), cross(r2, r0)));
}

struct Path {
  End *end;
  Vec3 heading{0.3f, 0.5f, 0.8f};
  Symmetric3 diffusion{};
  Vec2 top{};
};

// A path is one long chain of dependent operations, so a row of paths takes each part of a step
// together: the processor can then overlap neighbouring paths.
static void follow(const Image<float> &dti, std::vector<Path> paths, float step) {
  const auto keepIf = [&](auto goesOn) {
    size_t kept = 0;
    for (Path &path : paths)
      if (goesOn(path))
        paths[kept++] = path;
    paths.resize(kept);
  };
  while (!paths.empty()) {
    keepIf([&](Path &path) {
      const Vec3 x = indexPoint(dti.grid, path.end->point);
      if (path.end->travelled >= maxLength || !inside(dti.grid, x, 2))
        return false;
      path.diffusion = probeTensor(dti, x);
      return trace(path.diffusion) >= minTrace;
    });
    for (Path &path : paths)
      path.top = topEigenvalues(path.diffusion);
    keepIf(
        [](Path &path) { return path.top.x - path.top.y >= minLinearity * trace(path.diffusion); });
    for (Path &path : paths) {
      const Vec3 axis = eigenvector(path.diffusion, path.top.x);
      path.heading = std::copysign(1.0f, dot(axis, path.heading)) * axis;
      *path.end = {path.end->point + step * path.heading, path.end->travelled + step};
    }
  }
}

int main(int argc, char **argv) {
  const Options options = parseOptions(argc, argv, 96, 0.5f);
  const int res = options.res;
  const auto dti = readNrrd<float>("data/dti.nrrd");
  std::vector<End> ends(res * res * res);
  timed(options, [&] {
#pragma omp parallel for collapse(2) schedule(dynamic)
    for (int k = 0; k < res; ++k)
      for (int j = 0; j < res; ++j) {
        std::vector<Path> paths(res);
        for (int i = 0; i < res; ++i) {
          paths[i].end = &ends[(k * res + j) * res + i];
          *paths[i].end = {corner + 1.0f / res * modulate(extent, {i + 0.5f, j + 0.5f, k + 0.5f}),
                           0};
        }
        follow(dti, std::move(paths), options.step);
      }
  });
  writeNrrd(options.output, ends, {4, res, res, res});
}

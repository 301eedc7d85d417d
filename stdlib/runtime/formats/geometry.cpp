#include "stdlib/runtime/formats/geometry.h"

#include <cmath>
#include <cstdio>

namespace dslc::formats {
namespace {

struct Space {
  const char *name, *nrrdName;
};
constexpr Space spaces[] = {
    {"RAS", "right-anterior-superior"},     {"LAS", "left-anterior-superior"},
    {"LPS", "left-posterior-superior"},     {"scanner-xyz", "scanner-xyz"},
    {"3D-right-handed", "3D-right-handed"}, {"3D-left-handed", "3D-left-handed"}};

bool isAnatomical(string_view space) { return isOneOf(space, {"RAS", "LAS", "LPS"}); }

/// Unlike -x, this leaves no negative zero to be printed.
template <typename Real> void negate(Real &x) { x = 0 - x; }

} // namespace

Geometry Geometry::of(int dim, const double *origin, const double *directions) {
  Geometry geometry;
  for (int row = 0; row < dim; ++row) {
    geometry.origin[row] = origin[row];
    for (int axis = 0; axis < dim; ++axis)
      geometry.steps[axis][row] = directions[row * dim + axis];
  }
  return geometry;
}

void Geometry::storeIn(int dim, double *originLeaf, double *directionsLeaf) const {
  for (int row = 0; row < dim; ++row) {
    originLeaf[row] = origin[row];
    for (int axis = 0; axis < dim; ++axis)
      directionsLeaf[row * dim + axis] = steps[axis][row];
  }
}

double Geometry::spacing(int axis) const {
  return std::hypot(std::hypot(steps[axis][0], steps[axis][1]), steps[axis][2]);
}

double Geometry::determinant(int dim) const {
  const auto &[a, b, c] = steps;
  if (dim < 3)
    return dim == 1 ? a[0] : a[0] * b[1] - a[1] * b[0];
  return a[0] * (b[1] * c[2] - b[2] * c[1]) - a[1] * (b[0] * c[2] - b[2] * c[0]) +
         a[2] * (b[0] * c[1] - b[1] * c[0]);
}

bool Geometry::isFinite() const {
  for (int axis = 0; axis < 3; ++axis)
    if (!std::isfinite(origin[axis]) || !std::isfinite(spacing(axis)))
      return false;
  return true;
}

const char *findSpace(string_view name) {
  if (hasEnding(name, "-time"))
    name.remove_suffix(5);
  else if (isOneOf(name, {"RAST", "LAST", "LPST"}))
    name.remove_suffix(1);
  for (const Space &space : spaces)
    if (isOneOf(name, {space.name, space.nrrdName}))
      return space.name;
  return nullptr;
}

const char *nrrdNameOfSpace(string_view name) {
  for (const Space &space : spaces)
    if (name == space.name)
      return space.nrrdName;
  return nullptr;
}

bool Flips::find(string_view from, string_view to) {
  if (!isAnatomical(from) || !isAnatomical(to))
    return from == to;
  for (int row = 0; row < 3; ++row)
    negates[row] = from[row] != to[row];
  return true;
}

void Flips::apply(Geometry &geometry, int dim) const {
  for (int row = 0; row < dim; ++row) {
    if (!negates[row])
      continue;
    negate(geometry.origin[row]);
    for (int axis = 0; axis < dim; ++axis)
      negate(geometry.steps[axis][row]);
  }
}

void Flips::apply(Scalar scalar, void *vectors, int64_t count, int dim) const {
  for (int row = 0; row < dim; ++row) {
    for (int64_t index = row; negates[row] && index < count * dim; index += dim) {
      if (scalar == Scalar::Float32)
        negate(static_cast<float *>(vectors)[index]);
      else
        negate(static_cast<double *>(vectors)[index]);
    }
  }
}

bool admitSpace(Files &files, const char *space, int dim, Flips &flips) {
  if (!files.space[0])
    std::snprintf(files.space, sizeof files.space, "%s", space);
  files.planesHaveSpace |= dim == 2;
  return string_view(space) == files.space ||
         (files.convertSpaces && flips.find(space, files.space));
}

} // namespace dslc::formats

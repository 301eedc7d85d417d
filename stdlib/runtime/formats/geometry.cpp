#include "stdlib/runtime/formats/geometry.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace dslc::formats {
namespace {

struct Space {
  const char *name, *nrrdName;
};
constexpr Space spaces[] = {
    {"RAS", "right-anterior-superior"},     {"LAS", "left-anterior-superior"},
    {"LPS", "left-posterior-superior"},     {"scanner-xyz", "scanner-xyz"},
    {"3D-right-handed", "3D-right-handed"}, {"3D-left-handed", "3D-left-handed"}};

using Vector = double[3];

double dot(const Vector &a, const Vector &b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/// Makes a step a unit vector at right angles to those before it, which must be so already.
/// Returns the share of its length that was at right angles.
double orthonormalise(Geometry &geometry, int axis) {
  Vector &step = geometry.steps[axis];
  auto normalise = [&] {
    double length = geometry.spacing(axis);
    for (double &component : step)
      component /= length;
    return length;
  };
  normalise();
  for (const Vector &earlier : std::span(geometry.steps, axis)) {
    double along = dot(step, earlier);
    for (int row = 0; row < 3; ++row)
      step[row] -= along * earlier[row];
  }
  return normalise();
}

Geometry orthonormal(Geometry geometry, int dim) {
  for (int axis = 0; axis < dim; ++axis)
    orthonormalise(geometry, axis);
  return geometry;
}

/// The closest world axes as they fall on the span of the first `dim` steps, then its normals.
Geometry axesOfPlane(const Geometry &geometry, int dim) {
  bool leavesAxes = false;
  for (int axis = 0; axis < dim; ++axis)
    for (int row = dim; row < 3; ++row)
      leavesAxes |= std::fabs(geometry.steps[axis][row]) > 1e-6 * geometry.spacing(axis);
  if (!leavesAxes)
    return {};
  int closest[3];
  findClosestAxes(geometry, dim, closest);
  Geometry span = orthonormal(geometry, dim), plane = {.steps = {}};
  for (int axis = 0; axis < dim; ++axis)
    for (const Vector &unit : std::span(span.steps, dim))
      for (int row = 0; row < 3; ++row)
        plane.steps[axis][row] += unit[closest[axis]] * unit[row];
  for (int axis = dim; axis < 3; ++axis)
    plane.steps[axis][closest[axis]] = 1;
  return orthonormal(plane, 3);
}

/// Calls visit(entry, row, column) for an image's map, whose column `dim` is its origin.
template <typename Map, typename Visit> void forEachEntry(Map &map, int dim, Visit visit) {
  for (int row = 0; row < dim; ++row) {
    visit(row < 3 ? map.origin[row] : map.time.start, row, dim);
    for (int axis = 0; axis < std::min(dim, 3); ++axis)
      visit(row < 3 ? map.steps[axis][row] : map.time.delays[axis], row, axis);
    if (dim == spaceTime)
      visit(row < 3 ? map.time.drift[row] : map.time.step, row, 3);
  }
}

/// The volume that the four steps span, once each has length 1.
double unitVolume(const Geometry &geometry) {
  const Geometry::Time &time = geometry.time;
  double volume = time.step * geometry.determinant();
  double lengths = std::hypot(std::sqrt(dot(time.drift, time.drift)), time.step);
  for (int axis = 0; axis < 3; ++axis) {
    Geometry minor = geometry;
    std::ranges::copy(time.drift, minor.steps[axis]);
    volume -= time.delays[axis] * minor.determinant();
    lengths *= std::hypot(geometry.spacing(axis), time.delays[axis]);
  }
  return std::fabs(volume) / lengths;
}

} // namespace

Geometry Geometry::of(int dim, const double *origin, const double *directions) {
  Geometry geometry;
  forEachEntry(geometry, dim, [&](double &entry, int row, int column) {
    entry = column == dim ? origin[row] : directions[row * dim + column];
  });
  return geometry;
}

Geometry Geometry::scaling(double factor) {
  return {.steps = {{factor, 0, 0}, {0, factor, 0}, {0, 0, factor}}};
}

void Geometry::storeIn(int dim, double *originLeaf, double *directionsLeaf) const {
  forEachEntry(*this, dim, [&](double entry, int row, int column) {
    (column == dim ? originLeaf[row] : directionsLeaf[row * dim + column]) = entry;
  });
}

double Geometry::spacing(int axis) const {
  return std::hypot(std::hypot(steps[axis][0], steps[axis][1]), steps[axis][2]);
}

double Geometry::determinant() const {
  const auto &[a, b, c] = steps;
  return a[0] * (b[1] * c[2] - b[2] * c[1]) - a[1] * (b[0] * c[2] - b[2] * c[0]) +
         a[2] * (b[0] * c[1] - b[1] * c[0]);
}

bool Geometry::isFinite() const {
  bool areFinite = true;
  forEachEntry(*this, spaceTime,
               [&](double entry, int, int) { areFinite &= std::isfinite(entry); });
  return areFinite;
}

bool Geometry::spans(int dim) const {
  if (dim == spaceTime)
    return unitVolume(*this) > 1e-12;
  Geometry units = *this;
  for (int axis = 0; axis < dim; ++axis)
    if (!(orthonormalise(units, axis) > 1e-12)) // more than rounding leaves of parallel steps
      return false;
  return true;
}

bool Geometry::isOnlySpacing() const {
  return withoutTime() ==
         Geometry{.steps = {{spacing(0), 0, 0}, {0, spacing(1), 0}, {0, 0, spacing(2)}}};
}

Geometry Geometry::withoutTime() const {
  Geometry space = *this;
  space.time = {};
  return space;
}

Geometry Geometry::after(const Geometry &inner) const {
  Geometry result = {.steps = {}, .time = inner.time};
  for (int row = 0; row < 3; ++row) {
    result.time.drift[row] = 0;
    for (int between = 0; between < 3; ++between) {
      result.time.drift[row] += steps[between][row] * inner.time.drift[between];
      result.origin[row] += steps[between][row] * inner.origin[between];
      for (int axis = 0; axis < 3; ++axis)
        result.steps[axis][row] += steps[between][row] * inner.steps[axis][between];
    }
    result.origin[row] += origin[row];
  }
  return result;
}

Geometry Geometry::inverse() const {
  Geometry linear, shift = {.origin = {-origin[0], -origin[1], -origin[2]}};
  for (int row = 0; row < 3; ++row) {
    const Vector &a = steps[(row + 1) % 3], &b = steps[(row + 2) % 3];
    for (int axis = 0; axis < 3; ++axis) {
      int next = (axis + 1) % 3, last = (axis + 2) % 3;
      linear.steps[axis][row] = (a[next] * b[last] - a[last] * b[next]) / determinant();
    }
  }
  return linear.after(shift);
}

void findClosestAxes(const Geometry &geometry, int dim, int (&axes)[3]) {
  Geometry span = orthonormal(geometry, dim);
  double shares[3] = {2e-3, 1e-3, 0}; // so that rounding does not decide at 45 degrees
  for (const Vector &unit : std::span(span.steps, dim))
    for (int row = 0; row < 3; ++row)
      shares[row] += unit[row] * unit[row];
  // A line has one axis that stands out as closest, and a plane one that stands out as farthest.
  int odd = int((dim == 1 ? std::ranges::max_element(shares) : std::ranges::min_element(shares)) -
                shares);
  int next = dim == 1;
  for (int row = 0; row < 3; ++row)
    axes[row != odd ? next++ : dim == 1 ? 0 : 2] = row;
}

Geometry flatten(Geometry &geometry, int dim) {
  Geometry plane = axesOfPlane(geometry, dim), flat, thick = plane;
  for (int row = 0; row < dim; ++row) {
    flat.origin[row] = dot(plane.steps[row], geometry.origin);
    for (int axis = 0; axis < dim; ++axis)
      flat.steps[axis][row] = dot(plane.steps[row], geometry.steps[axis]);
  }
  for (int axis = dim; axis < 3; ++axis) {
    std::ranges::copy(geometry.steps[axis], thick.steps[axis]);
    for (int row = 0; row < 3; ++row)
      plane.origin[row] += dot(plane.steps[axis], geometry.origin) * plane.steps[axis][row];
  }
  std::ranges::copy(plane.origin, thick.origin);
  geometry = flat;
  return thick.spans(3) ? thick : plane;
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

bool isAnatomical(string_view space) { return isOneOf(space, {"RAS", "LAS", "LPS"}); }

Geometry conversion(string_view from, string_view to) {
  Geometry map;
  for (int row = 0; row < 3 && isAnatomical(from) && isAnatomical(to); ++row)
    map.steps[row][row] = from[row] == to[row] ? 1 : -1;
  return map;
}

double millimetresIn(string_view unit) {
  struct Unit {
    double millimetres;
    const char *names[7];
  };
  static constexpr Unit units[] = {
      {1e-9, {"pm", "picometer", "picometre"}},
      {1e-7, {"\u00c5", "\u212b", "angstrom"}},
      {1e-6, {"nm", "nanometer", "nanometre"}},
      {1e-3, {"um", "\u00b5m", "\u03bcm", "\xb5m", "micron", "micrometer", "micrometre"}},
      {1, {"mm", "millimeter", "millimetre"}},
      {10, {"cm", "centimeter", "centimetre"}},
      {25.4, {"in", "inch", "inches"}},
      {1e3, {"m", "meter", "metre"}},
      {1e6, {"km", "kilometer", "kilometre"}}};
  string_view singular = take(unit, unit.size() - (unit.size() > 5 && hasEnding(unit, "s")));
  for (const auto &[millimetres, names] : units)
    for (const char *name : names)
      if (name && (sameWord(unit, name) || sameWord(singular, name)))
        return millimetres;
  return 0;
}

} // namespace dslc::formats

#include "stdlib/runtime/formats/header.h"

#include <algorithm>
#include <cmath>

namespace dslc::formats {
namespace {

bool fitsExactly(const Shape &stored, const Shape &wanted) {
  if (stored.rank != wanted.rank)
    return false;
  for (int axis = 0; axis < stored.rank; ++axis)
    if (wanted[axis] != dynamicExtent && wanted[axis] != stored[axis])
      return false;
  return true;
}

bool fitsValue(const Shape &stored, const Shape &wanted, bool mayBeFlat) {
  return stored.squeezed() == wanted.squeezed() ||
         (mayBeFlat && stored.squeezed().rank == 1 && stored.count() == wanted.count());
}

Text nameOfRange(const Shape &shape, Scalar scalar) {
  if (shape.rank == 0)
    return Text(isFloating(scalar) ? "real" : nameOf(scalar));
  return std::move(Text("tensor").append(shape.text().view()));
}

bool fitsPlain(const Shape &stored, Header::Axes axes, const Shape &wanted, Shape &result) {
  result = wanted;
  if (wanted.count() >= 0 && stored.squeezed() == wanted.squeezed())
    return true;
  // The leading axes agree, and the rest are one value.
  for (int outer = std::min(stored.rank, wanted.rank); outer > 0; --outer) {
    if (fitsExactly(stored.first(outer), wanted.first(outer)) && wanted.from(outer).count() >= 0 &&
        fitsValue(stored.from(outer), wanted.from(outer), axes != Header::Exact)) {
      result = stored.first(outer).then(wanted.from(outer));
      return true;
    }
  }
  if (axes != Header::Table || wanted.rank != 1 || stored[0] != 1)
    return false;
  result = {1, {stored.count()}};
  return fitsExactly(result, wanted);
}

bool fitPlain(Report &report, const Header &header, const Shape &stored, const Shape &wanted,
              Fit &fit) {
  if (fitsPlain(stored, header.axes, wanted, fit.shape))
    return true;
  if (header.axes != Header::Table)
    return report.fail("has shape %s, expected %s", stored.text().str(), wanted.text().str());
  return report.fail("has %" PRId64 " rows and %" PRId64 " columns, expected shape %s", stored[0],
                     stored.from(1).count(), wanted.text().str());
}

/// Keeps the first `dim` coordinates, if the image lies along them.
void project(Report &report, int dim, Geometry &geometry) {
  bool leavesPlane = false;
  for (int axis = 0; axis < dim; ++axis)
    for (int row = dim; row < 3; ++row)
      leavesPlane |= std::fabs(geometry.steps[axis][row]) > 1e-6 * geometry.spacing(axis);
  if (!leavesPlane)
    return;
  report.warn("lies obliquely in 3-D space; as a %d-D image it keeps only its spacing", dim);
  Geometry flat;
  for (int axis = 0; axis < dim; ++axis)
    flat.steps[axis][axis] = geometry.spacing(axis);
  geometry = flat;
}

bool fitImage(Report &report, const Header &header, const Shape &stored, const LeafType &type,
              Fit &fit) {
  int dim = type.outerRank, gridRank = header.gridRank;
  Shape range = type.shape.from(dim);
  bool mayBeFlat = header.axes != Header::Exact;
  if (header.axes != Header::Labelled && stored.rank > dim &&
      (fitsValue(stored.from(dim), range, mayBeFlat) || (range.rank > 0 && !mayBeFlat)))
    gridRank = dim;
  Shape grid = stored.first(gridRank), storedRange = stored.from(gridRank);

  // A volume of one slice serves as a plane.
  fit.geometry = header.geometry;
  for (int axis = 0; axis < grid.rank && grid.rank > dim && grid.rank <= 3;) {
    if (grid[axis] != 1) {
      ++axis;
      continue;
    }
    for (int step = grid.rank - 1 - axis; step < 2; ++step)
      std::copy_n(fit.geometry.steps[step + 1], 3, fit.geometry.steps[step]);
    grid = grid.first(axis).then(grid.from(axis + 1));
  }
  if (grid.rank != dim)
    return report.fail("has dimension %d, expected %d", gridRank, dim);
  if (!fitsValue(storedRange, range, mayBeFlat))
    return report.fail("has range %s, expected %s", nameOfRange(storedRange, type.scalar).str(),
                       nameOfRange(range, type.scalar).str());
  if (grid.count() == 0)
    return report.fail("is empty: it has no samples");
  if (!fit.geometry.isFinite())
    return report.fail("has an origin or an axis direction that is not a finite number");
  project(report, dim, fit.geometry);
  if (fit.geometry.determinant(dim) == 0)
    return report.fail("has axis directions that are zero or parallel");
  fit.shape = grid.then(range);
  return true;
}

} // namespace

Shape Header::unpackedShape() const {
  if (!matrix.side)
    return shape;
  return shape.first(shape.rank - 1).then({2, {matrix.side, matrix.side}});
}

bool fitToType(Report &report, const Header &header, const LeafType &type, Fit &fit) {
  const Shape &wanted = type.shape;
  // A type with one axis for all the stored numbers gets them as they are.
  fit.unpacksMatrices = header.matrix.side && (wanted.rank == 0 || wanted[wanted.rank - 1] !=
                                                                       header.matrix.storedCount());
  Shape stored = fit.unpacksMatrices ? header.unpackedShape() : header.shape;
  if (!(type.role == LeafType::Samples ? fitImage(report, header, stored, type, fit)
                                       : fitPlain(report, header, stored, wanted, fit)))
    return false;
  for (int axis = 0; axis < fit.shape.rank; ++axis)
    if (fit.shape[axis] > INT32_MAX)
      return report.fail("has an axis of %" PRId64 " samples; the limit is %d", fit.shape[axis],
                         INT32_MAX);
  return true;
}

} // namespace dslc::formats

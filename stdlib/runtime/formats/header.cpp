#include "stdlib/runtime/formats/header.h"

#include <algorithm>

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
    int step = grid.rank - 1 - axis;
    fit.unitAxes |= 1 << step;
    for (; step < grid.rank - 1; ++step)
      std::swap(fit.geometry.steps[step], fit.geometry.steps[step + 1]);
    grid = grid.first(axis).then(grid.from(axis + 1));
  }
  if (grid.rank != dim)
    return report.fail("has dimension %d, expected %d", gridRank, dim);
  if (!fitsValue(storedRange, range, mayBeFlat))
    return report.fail("has range %s, expected %s", nameOfRange(storedRange, type.scalar).str(),
                       nameOfRange(range, type.scalar).str());
  if (grid.count() == 0)
    return report.fail("is empty: it has no samples");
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
  if (header.matrix.side && (header.shape.rank == 0 ||
                             header.shape[header.shape.rank - 1] != header.matrix.storedCount()))
    return report.fail("is corrupt: its last axis does not hold the matrices that it claims");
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

#include "stdlib/runtime/formats/header.h"

#include "stdlib/runtime/formats/matching.h"

#include <algorithm>

namespace dslc::formats {
namespace {

/// Whether the components of a value, which are on at most one axis, fill the wanted shape.
bool fitsFlat(const Shape &stored, const Shape &wanted, Shape &result) {
  return stored.squeezed().rank <= 1 && matchCount(stored.count(), wanted, result);
}

bool fitsSample(const Header &header, const Shape &stored, const Shape &wanted, Shape &result) {
  return matchAxes(stored, wanted, Missing::HasLengthOne, result) ||
         (header.axes != Header::Exact && fitsFlat(stored, wanted, result));
}

Text nameOfRange(const Shape &shape, Scalar scalar) {
  if (shape.rank == 0)
    return Text(isFloating(scalar) ? "real" : nameOf(scalar));
  return std::move(Text("tensor").append(shape.text().view()));
}

bool fitsPlain(const Header &header, const Shape &stored, const Shape &wanted, Shape &result) {
  // The leading axes agree, and the rest are one value.
  for (int outer = std::min(stored.rank, wanted.rank); outer > 0; --outer) {
    Shape rest = stored.from(outer), wantedRest = wanted.from(outer), value;
    // An open extent must not come from cutting up an axis of the grid.
    bool isValue = header.axes == Header::Table
                       ? outer == 1
                       : header.axes == Header::Labelled && outer == header.gridRank;
    bool mayBeFlat = wantedRest.isDynamic() ? isValue : header.axes != Header::Exact;
    if (matchesExactly(stored.first(outer), wanted.first(outer)) &&
        (matchAxes(rest, wantedRest, Missing::IsRefused, value) ||
         (mayBeFlat && fitsFlat(rest, wantedRest, value)))) {
      result = stored.first(outer).then(value);
      return true;
    }
  }
  return matchAxes(stored, wanted, Missing::IsRefused, result);
}

bool fitPlain(Report &report, const Header &header, const Shape &stored, const Shape &wanted,
              Fit &fit) {
  if (fitsPlain(header, stored, wanted, fit.shape))
    return true;
  if (header.axes != Header::Table)
    return report.fail("has shape %s, expected %s", stored.text().str(), wanted.text().str());
  return report.fail("has %" PRId64 " rows and %" PRId64 " columns, expected shape %s", stored[0],
                     stored.from(1).count(), wanted.text().str());
}

bool lacksSeries(const Header &header) {
  return header.facts.samples.lackSeries(header.shape.rank - header.gridRank);
}

/// A volume with no series is one frame.
void makeSeriesAnAxis(Header &header, const Shape &stored, const Shape &range) {
  SampleFacts &samples = header.facts.samples;
  Shape unused;
  bool isOneFrame = fitsSample(header, stored.from(3), range, unused);
  bool fitsAsSeries = stored.rank > 3 && fitsSample(header, stored.from(4), range, unused);
  // ITK calls the frames of a series a vector, so that word gives way to the type.
  bool mayBeMisnamed = stored.rank > 3 && (samples.components <= Components::List ||
                                           samples.components == Components::Vector);
  if (lacksSeries(header) ? mayBeMisnamed && !isOneFrame : fitsAsSeries || !isOneFrame) {
    if (lacksSeries(header))
      samples = {.series = samples.series};
    header.moveAxis(3, 0);
  } else if (header.shape.rank < maxRank) {
    header.shape.add(1);
    header.moveAxis(header.shape.rank - 1, 0);
  }
  header.gridRank = spaceTime;
}

bool fitImage(Report &report, const Header &header, const Shape &stored, const LeafType &type,
              Fit &fit) {
  int dim = type.outerRank, gridRank = header.gridRank;
  Shape range = type.inner(), sample;
  if (header.axes != Header::Labelled && stored.rank > dim &&
      (fitsSample(header, stored.from(dim), range, sample) ||
       (range.rank > 0 && header.axes == Header::Exact)))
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
  bool isOneFrame = range.startsDynamic() && range.rank > storedRange.rank && lacksSeries(header);
  if (!(isOneFrame && fitsSample(header, Shape{1, {1}}.then(storedRange), range, sample)) &&
      !fitsSample(header, storedRange, range, sample))
    return report.fail("has range %s, expected %s", nameOfRange(storedRange, type.scalar).str(),
                       nameOfRange(range, type.scalar).str());
  if (grid.count() == 0)
    return report.fail("is empty: it has no samples");
  fit.shape = grid.then(sample);
  return true;
}

/// A type with one axis for all the stored numbers gets them as they are.
bool unpacksMatrices(const Header &header, const LeafType &type) {
  const Shape &wanted = type.shape;
  if (!header.matrix.side)
    return false;
  if (wanted.endsDynamic())
    return wanted.rank > header.shape.rank;
  return wanted.rank == 0 || wanted[wanted.rank - 1] != header.matrix.storedCount();
}

} // namespace

void Header::moveAxis(int from, int to) {
  auto placeOf = [&](int axis) {
    int without = axis - (axis > from);
    return axis == from ? to : without + (without >= to);
  };
  while (storageOrder.rank < shape.rank)
    storageOrder.add(storageOrder.rank);
  Shape old = shape;
  uint32_t reversed = std::exchange(reversedAxes, 0);
  for (int axis = 0; axis < shape.rank; ++axis) {
    shape.extents[placeOf(axis)] = old[axis];
    reversedAxes |= (reversed >> axis & 1) << placeOf(axis);
    storageOrder.extents[axis] = placeOf(int(storageOrder[axis]));
  }
}

Shape Header::unpackedShape() const {
  if (!matrix.side)
    return shape;
  return shape.first(shape.rank - 1).then({2, {matrix.side, matrix.side}});
}

bool fitToType(Report &report, Header &header, const LeafType &type, Fit &fit) {
  const Shape &wanted = type.shape;
  if (header.matrix.side && (header.shape.rank == 0 ||
                             header.shape[header.shape.rank - 1] != header.matrix.storedCount()))
    return report.fail("is corrupt: its last axis does not hold the matrices that it claims");
  fit.unpacksMatrices = unpacksMatrices(header, type);
  auto stored = [&] { return fit.unpacksMatrices ? header.unpackedShape() : header.shape; };
  bool isImage = type.role == LeafType::Samples;
  if (isImage && type.outerRank == spaceTime && header.axes == Header::Labelled &&
      header.gridRank == 3)
    makeSeriesAnAxis(header, stored(), type.inner());
  if (!(isImage ? fitImage(report, header, stored(), type, fit)
                : fitPlain(report, header, stored(), wanted, fit)))
    return false;
  for (int axis = 0; axis < fit.shape.rank; ++axis)
    if (fit.shape[axis] > INT32_MAX)
      return report.fail("has an axis of %" PRId64 " samples; the limit is %d", fit.shape[axis],
                         INT32_MAX);
  return true;
}

} // namespace dslc::formats

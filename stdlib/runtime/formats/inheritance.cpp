#include "stdlib/runtime/formats/inheritance.h"

#include "stdlib/runtime/formats/tensors.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace dslc::formats {
namespace {

/// How closely an output is tied to an image that was read.
enum class Kinship { None, SameDimension, SameGrid, OnItsGrid, Copy };

Kinship kinshipOf(const KnownImage &image, const Array &array) {
  if (array.layout != Array::Image || image.dim != array.spaceRank())
    return Kinship::None;
  if (image.geometry != array.geometry.withoutTime())
    return Kinship::SameDimension;
  if (image.port.empty() || image.port.view() != array.port.gridOf)
    return Kinship::SameGrid;
  return image.port.view() == array.port.copyOf ? Kinship::Copy : Kinship::OnItsGrid;
}

struct Relative {
  const KnownImage *image = nullptr;
  Kinship kinship = Kinship::None;
};

/// The first of the closest images that pass the test.
template <typename Test> Relative closest(const Files &files, const Array &array, Test test) {
  Relative best;
  for (const KnownImage &image : files.images)
    if (Kinship kinship = kinshipOf(image, array); kinship > best.kinship && test(image, kinship))
      best = {&image, kinship};
  return best;
}

GridFacts gridFactsOf(const Files &files, const Array &array) {
  // Coordinates that no file gave are those of the run.
  Relative placed = closest(files, array, [](const KnownImage &image, Kinship kinship) {
    const GridFacts &grid = image.facts.grid;
    bool isFromFile =
        grid.orientation == Orientation::Unnamed || grid.orientation == Orientation::Spacing;
    return !grid.space.empty() || (kinship >= Kinship::SameGrid && isFromFile);
  });
  if (placed.image)
    return placed.image->facts.grid;
  auto [image, kinship] = closest(files, array, [](const KnownImage &image, Kinship kinship) {
    return kinship >= Kinship::SameGrid || image.facts.grid.orientation != Orientation::None;
  });
  GridFacts grid = image ? image->facts.grid : GridFacts{.orientation = Orientation::Given};
  if (array.layout == Array::Grid || (array.layout == Array::Image && array.spaceRank() == 3 &&
                                      grid.orientation != Orientation::Unnamed))
    grid.space = files.space;
  return grid;
}

void inheritSamples(const Files &files, const Array &array, Facts &facts) {
  Shape sample = array.shape.first(array.hasTimeAxis()).then(array.valueShape());
  auto [image, kinship] = closest(files, array, [&](const KnownImage &image, Kinship kinship) {
    // Three numbers are as often a colour as a vector, and a vector's signs may be changed.
    Kinship onItsGrid = array.port.gridOf.empty() ? Kinship::SameGrid : Kinship::OnItsGrid;
    Kinship needed = sample.count() == 1                                    ? Kinship::Copy
                     : image.facts.samples.components == Components::Vector ? onItsGrid
                                                                            : Kinship::None;
    bool isOtherKind = array.hasTimeAxis() && image.facts.samples.lackSeries(sample.rank);
    return image.sample == sample && kinship >= needed && !isOtherKind;
  });
  if (!image)
    return;
  facts.samples = image->facts.samples;
  if (kinship >= Kinship::SameGrid)
    facts.keys = image->facts.keys;
  constexpr int firstOtherIntent = 1000; // those before it name statistics
  if (kinship != Kinship::Copy && facts.samples.intent < firstOtherIntent) {
    facts.samples.intent = 0;
    facts.samples.intentName = "";
    std::ranges::fill(facts.samples.intentParameters, 0);
  }
}

/// A series keeps its time step whatever its length, unless the grid has a time of its own.
void inheritSeries(const Files &files, const Array &array, SampleFacts &samples) {
  auto isSeries = [](const KnownImage &image, Kinship) {
    const SampleFacts &own = image.facts.samples;
    return own.series.isKnown() && !own.lackSeries(image.sample.rank);
  };
  auto [source, kinship] = closest(files, array, isSeries);
  // Elsewhere than on the series' grid, a few components are more likely a vector or a colour.
  const Shape &declared = array.declared;
  bool mayBeSeries = array.hasTimeAxis() || declared.startsDynamic() ||
                     (declared.rank > 0 && declared[0] > 4) ||
                     (declared.rank == 1 && declared[0] > 1 && kinship >= Kinship::SameGrid &&
                      array.port.declared != Declared::Spatial);
  if (source && mayBeSeries && !samples.series.isKnown() && samples.components <= Components::List)
    samples.series = source->facts.samples.series;
  if (!array.hasTimeAxis())
    return;
  if (!samples.series.isKnown())
    samples.series.unit = "s";
  samples.series = samples.series.along(array.geometry.time);
}

void heedDeclaration(const Array &array, SampleFacts &samples) {
  Declared declared = array.port.declared;
  bool wereSpatial = samples.areTensors() && samples.declared != Declared::Multichannel;
  bool canBeSpatial = isFloating(array.scalar) && Tensors::in(array.valueShape(), samples).side;
  if (declared == Declared::Spatial && !canBeSpatial) // as in int16(warp)
    declared = Declared::Multichannel;
  if (declared == Declared::Spatial && !wereSpatial) {
    bool areVectors = Tensors::in(array.valueShape(), samples).areVectors();
    samples = {.components = areVectors ? Components::Vector : Components::Matrix,
               .series = samples.series};
  } else if (wereSpatial && (declared == Declared::Multichannel || !isFloating(array.scalar))) {
    samples = {.components = Components::List, .series = samples.series};
  } else if ((declared == Declared::Multichannel || array.declared.isDynamic()) &&
             samples.components == Components::Unstated) {
    samples.components = Components::List;
  }
  // Otherwise nothing could tell the extents again.
  samples.keepsAxes |= array.declared.isDynamic() && array.valueShape().rank > 1;
  if (declared != Declared::Nothing)
    samples.declared = declared;
}

} // namespace

Facts factsOf(const Files &files, const Array &array) {
  Facts facts = {gridFactsOf(files, array)};
  SampleFacts &samples = facts.samples;
  inheritSamples(files, array, facts);
  inheritSeries(files, array, samples);
  heedDeclaration(array, samples);
  Tensors tensors = Tensors::in(array.valueShape(), samples);
  if (samples.components == Components::Symmetric && !samples.packing.side && tensors.matrix.side &&
      !areSymmetric(array.scalar, array.data, tensors.side,
                    array.shape.count() / tensors.numbersEach()))
    samples.components = Components::Matrix;
  return facts;
}

Outgoing::Outgoing(Report &report, const Array &original)
    : array(original), facts(factsOf(report.files, original)), report(report) {}

bool Outgoing::isSpatial() const {
  return facts.samples.areTensors() && facts.samples.declared != Declared::Multichannel;
}

bool Outgoing::nameSpace() {
  GridFacts &grid = facts.grid;
  if (isAnatomical(grid.space.view()))
    return true;
  if (!grid.space.empty())
    report.warn("is labelled RAS, as its format has no %s space", grid.space.str());
  bool isAsGiven = !grid.space.empty() || grid.orientation == Orientation::Given;
  bool needsSpace = isAsGiven || !grid.plane.after(array.geometry).isOnlySpacing();
  // ITK takes a file without a space for LPS, so that is where its copy must lie.
  grid.space = isAsGiven ? "RAS" : "LPS";
  return needsSpace;
}

void Outgoing::restoreVolume(int leastRank) {
  if (!std::exchange(facts.grid.isSlice, false))
    return;
  int dim = array.gridRank, unitAxes = facts.grid.unitAxes & 7;
  if (dim + std::popcount(unsigned(unitAxes)) > 3)
    unitAxes = 0;
  int rank = std::max(dim + std::popcount(unsigned(unitAxes)), leastRank), own = 0, other = dim;
  Geometry lifted = std::exchange(facts.grid.plane, {}).after(array.geometry);
  Shape grid = {rank};
  array.geometry = lifted;
  for (int axis = 0; axis < rank; ++axis) {
    int source = (unitAxes >> axis & 1) || own == dim ? other++ : own++;
    std::ranges::copy(lifted.steps[source], array.geometry.steps[axis]);
    grid.extents[rank - 1 - axis] = source < dim ? array.shape[dim - 1 - source] : 1;
  }
  array.shape = grid.then(array.valueShape());
  array.gridRank = rank;
}

bool Outgoing::convertTo(string_view space, string_view vectorSpace) {
  string_view own = facts.grid.space.view();
  TensorMap change = TensorMap::of(Tensors::in(array.valueShape(), facts.samples),
                                   conversion(own, vectorSpace), facts.grid);
  if (isSpatial() && !change.isIdentity()) {
    if (!copy.allocate(array.bytes()))
      return report.outOfMemory(array.bytes());
    array.data = std::memcpy(copy.data(), array.data, array.bytes());
    change.apply(array.scalar, copy.data(), array.shape.count());
  }
  array.geometry = conversion(own, space).after(facts.grid.plane).after(array.geometry);
  if (facts.grid.isSlice && array.gridRank < 3)
    facts.grid.plane = flatten(array.geometry, array.gridRank);
  if (!isSpatial())
    facts.samples.frame = conversion(own, space).after(facts.samples.frame);
  if (isAnatomical(own))
    facts.grid.space = space;
  return true;
}

bool Outgoing::packMatrices(bool listsLowerTriangle) {
  SampleFacts &samples = facts.samples;
  MatrixPacking from = Tensors::in(array.valueShape(), samples).matrix;
  if (samples.components < Components::Matrix || !from.side || from.isMasked)
    return true;
  bool isSymmetric = samples.components == Components::Symmetric;
  MatrixPacking to = {from.side, isSymmetric, false, isSymmetric && listsLowerTriangle};
  int64_t count = array.shape.count() / from.storedCount();
  array.shape = array.shape.first(array.shape.rank - (from == samples.packing ? 1 : 2));
  array.shape.add(to.storedCount());
  samples.packing = to;
  if (from == to)
    return true;
  Block packed;
  if (!packed.allocate(array.bytes()))
    return report.outOfMemory(array.bytes());
  repackMatrices(array.data, from, packed.data(), to, sizeOf(array.scalar), count);
  copy = std::move(packed);
  array.data = copy.data();
  return true;
}

} // namespace dslc::formats

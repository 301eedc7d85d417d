#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/detached.h"
#include "stdlib/runtime/formats/inheritance.h"
#include "stdlib/runtime/formats/nrrd_axes.h"
#include "stdlib/runtime/formats/writers.h"

namespace dslc::formats {
namespace {

const char *kindByShape(const Array &array) {
  Shape shape = array.valueShape();
  if (array.valueIsSequence)
    return "list";
  if (shape.rank == 1 && shape[0] >= 2 && shape[0] <= 4)
    return shape[0] == 2 ? "2-vector" : shape[0] == 3 ? "3-vector" : "4-vector";
  if (shape == Shape{2, {2, 2}})
    return "2D-matrix";
  return shape == Shape{2, {3, 3}} ? "3D-matrix" : "list";
}

/// `axes` are those that the file gives a sample, and the kind is that of the last.
Text kindOf(const Array &array, const SampleFacts &samples, const Shape &axes) {
  int64_t length = axes[axes.rank - 1];
  if (const MatrixPacking &packing = samples.packing; packing.side)
    return std::move(Text().print("%dD-%s%smatrix", packing.side, packing.isMasked ? "masked-" : "",
                                  packing.isSymmetric ? "symmetric-" : ""));
  if (!samples.nrrdKind.empty())
    return Text(samples.nrrdKind.view());
  switch (samples.components) {
  case Components::Unstated: return Text(axes.rank == 1 ? kindByShape(array) : "list");
  case Components::Vector: return Text("vector");
  case Components::Complex: return Text(length == 2 ? "complex" : "list");
  case Components::Colour:
    return Text(length == 3 ? "RGB-color" : length == 4 ? "RGBA-color" : "list");
  default: return Text("list");
  }
}

void printVector(Text &text, const double *components, int count) {
  for (int index = 0; index < count; ++index)
    printReal(text.append(index ? "," : " ("), components[index]);
  text.append(')');
}

void printRepeated(Text &text, const char *word, int count) {
  for (int index = 0; index < count; ++index)
    text.append(' ').append(word);
}

/// The columns of a map of `dim` axes.
void printSteps(Text &text, const Geometry &map, int dim) {
  double origin[spaceTime], directions[spaceTime * spaceTime], step[spaceTime];
  map.storeIn(dim, origin, directions);
  for (int axis = 0; axis < dim; ++axis) {
    copyStrided(directions + axis, dim, step, 1, sizeof(double), dim);
    printVector(text, step, dim);
  }
}

void printGeometry(Text &text, const Array &array, const Facts &facts, int sampleRank) {
  int dim = array.gridRank;
  const char *space = facts.grid.space.str();
  if (const char *name = dim >= 3 ? nrrdNameOfSpace(space) : nullptr)
    text.print("space: %s%s\n", name, array.hasTimeAxis() ? "-time" : "");
  else
    text.print("space dimension: %d\n", dim);
  printRepeated(text.append("space directions:"), "none", sampleRank);
  printSteps(text, array.geometry, dim);
  bool hasLengths = facts.grid.millimetres > 0;
  if (hasLengths || array.hasTimeAxis())
    printRepeated(text.append("\nspace units:"), hasLengths ? "\"mm\"" : "\"\"", array.spaceRank());
  if (array.hasTimeAxis())
    text.print(" \"%s\"", facts.samples.series.unit.str());
  if (facts.samples.hasFrame)
    printSteps(text.append("\nmeasurement frame:"), facts.samples.frame, dim);
  const Geometry &map = array.geometry;
  double origin[] = {map.origin[0], map.origin[1], map.origin[2], map.time.start};
  printVector(text.append("\nspace origin:"), origin, dim);
  text.append('\n');
  if (*space && dim == 2)
    text.append(planeSpaceKey).append(space).append('\n');
}

/// The series is the slowest of a sample's axes, which precede those of the grid.
void printSeries(Text &text, const Series &series, int sampleRank, int gridRank) {
  auto printField = [&](const char *name, const Text &entry, const char *blank) {
    printRepeated(text.append(name), blank, sampleRank - 1);
    printRepeated(text.append(' ').append(entry.view()), blank, gridRank);
    text.append('\n');
  };
  for (auto [name, number] : {std::pair("spacings:", series.step), {"axis mins:", series.start}}) {
    Text entry;
    printReal(entry, number);
    if (number != 0)
      printField(name, entry, "nan");
  }
  if (!series.unit.empty() && series.step != 0)
    printField("units:", Text().print("\"%s\"", series.unit.str()), "\"\"");
}

Text headerOf(const Array &array, Facts facts) {
  bool isTensor = array.layout == Array::Tensor;
  Shape grid = isTensor ? array.shape : array.grid(), axes;
  if ((!isTensor && array.hasValueAxes()) || grid.rank == 0)
    axes = {1, {array.valueShape().count()}};
  if (axes.rank && (facts.samples.keepsAxes || facts.samples.areTensors()) &&
      array.shape.rank <= maxNrrdRank)
    axes = array.valueShape();
  Shape sizes = grid.then(axes);

  Text text;
  text.print("NRRD000%d\ntype: %s\ndimension: %d\nsizes:", facts.samples.hasFrame ? 5 : 4,
             nrrdNameOfType(array.scalar), sizes.rank);
  for (int axis = sizes.rank - 1; axis >= 0; --axis)
    text.print(" %" PRId64, sizes[axis]);
  if (!isTensor) {
    text.append("\nkinds:");
    if (array.hasValueAxes())
      printRepeated(text.print(" %s", kindOf(array, facts.samples, axes).str()), "list",
                    axes.rank - 1);
    printRepeated(text, array.layout == Array::Collection ? "list" : "space", array.spaceRank());
    printRepeated(text, "time", array.hasTimeAxis());
  }
  text.append('\n');
  if (array.layout == Array::Image) {
    if (axes.rank > 0 && !array.hasTimeAxis())
      printSeries(text, facts.samples.series, axes.rank, grid.rank);
    printGeometry(text, array, facts, axes.rank);
    // What the fields imply needs no key.
    if (!facts.grid.space.empty() || facts.grid.orientation == Orientation::Unnamed)
      facts.grid.orientation = GridFacts().orientation;
    else if (facts.grid.orientation == Orientation::None)
      facts.grid.orientation = Orientation::Spacing;
    printFactKeys(text, facts);
  }
  text.print("endian: %s\nencoding: raw\n", hostIsBigEndian ? "big" : "little");
  return text;
}

/// ITK reads no NRRD that has fewer axes than its space, so a slice becomes a volume. One that was
/// 2-D in its file and is axial loses less if it stays so, with its height in a key.
bool staysFlat(const Array &array, const GridFacts &grid) {
  bool isAxial = grid.plane.steps[0][2] == 0 && grid.plane.steps[1][2] == 0;
  return array.gridRank == 2 && grid.unitAxes == 0 && isAxial;
}

} // namespace

bool writeNrrd(Output &out, const Array &original) {
  Outgoing image(out.report, original);
  Array &array = image.array;
  const Facts &facts = image.facts;
  // ITK sees no space in a 2-D or 4-D file and takes it for LPS, as it does the vectors of any
  // warp.
  bool isWarp =
      facts.samples.components == Components::Vector && facts.samples.declared == Declared::Spatial;
  bool isFlat = staysFlat(array, facts.grid);
  Word space = facts.grid.space;
  if (array.layout == Array::Image && (isWarp || isFlat || array.hasTimeAxis()))
    space = "LPS";
  if (!image.convertTo(space.view(), space.view()) ||
      !image.packMatrices(/*listsLowerTriangle=*/false))
    return false;
  if (!isFlat)
    image.restoreVolume(/*leastRank=*/3);
  if (array.shape.count() == 0)
    out.report.warn("has an axis of length 0, which few other programs read");
  Text header = headerOf(array, facts);
  if (hasEnding(out.path, ".nhdr"))
    return writeDetached(out, header.append("data file: "), array);
  return out.write(header.append('\n').view()) && out.write(array.data, array.bytes());
}

} // namespace dslc::formats

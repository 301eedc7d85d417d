#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/nrrd_fields.h"
#include "stdlib/runtime/formats/writers.h"

#include <cstring>

namespace dslc::formats {
namespace {

const char *kindOfValue(const Array &array) {
  Shape shape = array.valueShape();
  if (array.valueIsSequence)
    return "list";
  if (shape.rank == 1 && shape[0] >= 2 && shape[0] <= 4)
    return shape[0] == 2 ? "2-vector" : shape[0] == 3 ? "3-vector" : "4-vector";
  if (shape == Shape{2, {2, 2}})
    return "2D-matrix";
  return shape == Shape{2, {3, 3}} ? "3D-matrix" : "list";
}

void printVector(Text &text, const double *components, int count) {
  for (int index = 0; index < count; ++index)
    printReal(text.append(index ? "," : " ("), components[index]);
  text.append(')');
}

void printGeometry(Text &text, const Geometry &geometry, int dim, const char *space,
                   bool hasComponents) {
  if (const char *name = space && dim == 3 ? nrrdNameOfSpace(space) : nullptr)
    text.print("space: %s\n", name);
  else
    text.print("space dimension: %d\n", dim);
  text.append(hasComponents ? "space directions: none" : "space directions:");
  for (int axis = 0; axis < dim; ++axis)
    printVector(text, geometry.steps[axis], dim);
  printVector(text.append("\nspace origin:"), geometry.origin, dim);
  text.append('\n');
  if (space && dim == 2)
    text.append(planeSpaceKey).append(space).append('\n');
}

Text headerOf(const Array &array, const char *space, bool isDisplacement) {
  bool isTensor = array.layout == Array::Tensor;
  bool hasComponents = !isTensor && array.valueShape().count() != 1;
  Shape sizes = isTensor ? array.shape : array.grid();
  if (hasComponents || sizes.rank == 0)
    sizes.add(array.valueShape().count());

  Text text;
  text.print("NRRD0004\ntype: %s\ndimension: %d\nsizes:", nrrdNameOfType(array.scalar), sizes.rank);
  for (int axis = sizes.rank - 1; axis >= 0; --axis)
    text.print(" %" PRId64, sizes[axis]);
  if (!isTensor) {
    text.append("\nkinds:");
    if (hasComponents)
      text.print(" %s", isDisplacement ? "vector" : kindOfValue(array));
    for (int axis = 0; axis < array.gridRank; ++axis)
      text.append(array.layout == Array::Collection ? " list" : " space");
  }
  text.append('\n');
  if (array.layout == Array::Image)
    printGeometry(text, array.geometry, array.gridRank, space, hasComponents);
  text.print("endian: %s\nencoding: raw\n", hostIsBigEndian ? "big" : "little");
  return text;
}

bool writeDetached(Output &out, Text &header, const Array &array) {
  Text dataPath = nrrdDataPath(out.path);
  string_view name = drop(dataPath.view(), dataPath.view().rfind('/') + 1);
  if (name.find_first_of("\r\n%") != string_view::npos)
    return out.report.fail("cannot name its data file in a header; leave out %% and line ends");
  Output data(out.outputs, dataPath.str());
  header.append("data file: ./").append(name).append('\n');
  return out.write(header.view()) && data.open() && data.write(array.data, array.bytes()) &&
         data.close();
}

} // namespace

Text nrrdDataPath(string_view headerPath) {
  return std::move(Text(take(headerPath, headerPath.size() - 4)).append("raw"));
}

bool writeNrrd(Output &out, const Array &original, const WriteOptions &options) {
  Array array = original;
  const char *space = spaceOf(out.outputs.files, array);
  Block flipped;
  // Other readers see no space in a 2-D file, and take it for LPS.
  if (Flips flips; space && array.gridRank == 2 && flips.find(space, "LPS")) {
    space = "LPS";
    flips.apply(array.geometry, 2);
    if (options.displacement) {
      if (!flipped.allocate(array.bytes()))
        return out.report.outOfMemory(array.bytes());
      array.data = std::memcpy(flipped.data(), array.data, array.bytes());
      flips.apply(array.scalar, flipped.data(), array.grid().count(), 2);
    }
  }
  if (options.displacement && space && string_view(space) != "LPS")
    out.report.warn("has %s vectors, which ITK and ANTs would take for LPS; give them a .nii.gz",
                    space);
  if (array.shape.count() == 0)
    out.report.warn("has an axis of length 0, which few other programs read");
  Text header = headerOf(array, space, options.displacement);
  if (hasEnding(out.path, ".nhdr"))
    return writeDetached(out, header, array);
  return out.write(header.append('\n').view()) && out.write(array.data, array.bytes());
}

} // namespace dslc::formats

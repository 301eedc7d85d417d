#include "stdlib/runtime/formats/array.h"

namespace dslc::formats {

List<Array> arraysOfValue(const Type &type, std::span<const Leaf> leaves) {
  List<Array> arrays;
  for (size_t index = 0; index < type.leaves.size(); ++index) {
    const LeafType &leaf = type.leaves[index];
    if (leaf.role == LeafType::Origin || leaf.role == LeafType::Directions)
      continue;
    Array &array =
        arrays.add({.scalar = leaf.scalar, .shape = leaf.shape, .name = leaf.member.view()});
    if (!leaves.empty()) {
      array.shape = leaves[index].shape;
      array.data = leaves[index].data;
    }
    array.gridRank = type.isSequence;
    array.declared = leaf.inner();
    if (leaf.role != LeafType::Samples)
      continue;
    array.layout = Array::Image;
    array.gridRank = leaf.outerRank;
    array.port = leaf.port;
    if (!leaves.empty())
      array.geometry =
          Geometry::of(leaf.outerRank, static_cast<const double *>(leaves[index + 1].data),
                       static_cast<const double *>(leaves[index + 2].data));
  }
  return arrays;
}

List<Array> arraysOfStrands(const Type &type, std::span<const Leaf> leaves, const Shape &grid,
                            int skipped) {
  List<Array> arrays;
  for (size_t index = 0; index < type.leaves.size(); ++index) {
    const LeafType &leaf = type.leaves[index];
    Shape strands =
        grid.rank ? grid : Shape{1, {leaves.empty() ? dynamicExtent : leaves[index].shape[0]}};
    int outer = skipped;
    while (outer < leaf.outerRank && leaf.shape[outer] == 1 && !type.isStruct)
      ++outer; // a sequence of one counts as its element
    Shape value =
        leaves.empty() ? leaf.shape.from(outer) : leaves[index].shape.from(1 + outer - skipped);
    arrays.add({.scalar = leaf.scalar,
                .shape = strands.then(value),
                .data = leaves.empty() ? nullptr : leaves[index].data,
                .layout = grid.rank ? Array::Grid : Array::Collection,
                .gridRank = strands.rank,
                .valueIsSequence = outer < leaf.outerRank,
                .name = leaf.member.view(),
                .port = leaf.port,
                .declared = leaf.inner()});
  }
  return arrays;
}

bool Picture::find(Report &report, const Array &array, bool allowsPages) {
  bool isFilm = allowsPages && array.hasTimeAxis();
  Shape shape = array.shape.from(isFilm);
  int gridRank = array.gridRank - isFilm;
  if (array.layout == Array::Tensor) {
    bool hasChannels = shape.rank == 4 || (shape.rank == 3 && shape[2] != 0 && shape[2] <= 4 &&
                                           (shape[2] >= 3 || !allowsPages));
    gridRank = shape.rank - hasChannels;
  }
  Shape grid = shape.first(gridRank);
  channels = shape.from(gridRank).count();
  if (grid.rank == 3 && !allowsPages && grid.squeezed().rank < 3)
    grid = grid.squeezed();
  if (grid.rank > (allowsPages ? 3 : 2))
    return report.fail("cannot hold %d axes; name it %s*.nrrd", grid.rank,
                       grid.rank == 3 || array.hasTimeAxis() ? "*.tif, *.nii or " : "*.npy or ");
  if (channels > (allowsPages ? UINT16_MAX : 4))
    return report.fail("cannot hold %" PRId64 " components in a pixel; name it *.nrrd", channels);
  if (array.shape.count() == 0)
    return report.fail("cannot hold an empty image");
  int64_t *extents[] = {&width, &height, &pages};
  for (int axis = 0; axis < grid.rank; ++axis)
    *extents[axis] = grid[grid.rank - 1 - axis];
  return true;
}

} // namespace dslc::formats

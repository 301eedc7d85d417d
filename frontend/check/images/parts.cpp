#include "frontend/check/images/parts.h"

#include "frontend/check/operations.h"

namespace dslc::checker {
namespace {

bool mayHaveBorder(const Value &image) {
  return image.leaves[ImageBorder]->integer() != static_cast<int>(ir::Border::None);
}

ir::Value *anyIndex(Context &c, const Value &index) {
  ir::Value *wide = c.b.convert(index.leaf(), Scalar::I64);
  ir::Value *narrow = c.b.convert(index.leaf(), Scalar::I32);
  c.b.check(c.b.eq(c.b.convert(narrow, Scalar::I64), wide), "index {} is too large for any image",
            {wide});
  return narrow;
}

/// A point or a plain range, which is not held to the length of its axis.
std::optional<Axis> unbounded(Context &c, const Subscript &subscript) {
  Axis axis{anyIndex(c, subscript.start)};
  if (!subscript.end)
    return axis;
  anyIndex(c, subscript.end);
  axis.count = rangeLength(c, subscript.start.leaf(), subscript.end.leaf(), subscript.includesEnd,
                           subscript.range);
  return axis.count ? std::optional(axis) : std::nullopt;
}

} // namespace

Value cropOf(Context &c, const Value &image, llvm::ArrayRef<Subscript> subscripts) {
  bool mayLeave = mayHaveBorder(image);
  std::vector<Axis> axes;
  ir::Values lengths = gridExtents(c, image), counts;
  for (auto [subscript, length] : llvm::zip(subscripts, llvm::reverse(lengths))) {
    auto axis = mayLeave && subscript.start && !subscript.step
                    ? unbounded(c, subscript)
                    : narrow(c, image.type, length, subscript);
    if (!axis)
      return {};
    axes.push_back(*axis);
    if (axis->count)
      counts.insert(counts.begin(), axis->count);
  }
  Value samples = mapElements(c, counts, [&](ir::ValueRange offsets) {
    ir::Values index;
    auto offset = offsets.rbegin();
    for (const Axis &axis : axes)
      index.push_back(axis.count ? axis.at(c.b, *offset++) : axis.start);
    return mayLeave ? sampleAt(c, image, index, false)
                    : Value::of(c.b.extract(image.leaf(), ir::Values(llvm::reverse(index))));
  });
  return onPartOfGrid(c, image, axes, samples.leaf());
}

Value onPartOfGrid(Context &c, const Value &image, llvm::ArrayRef<Axis> axes, ir::Value *samples) {
  ir::Values starts, strides, kept;
  for (auto [number, axis] : llvm::enumerate(axes)) {
    starts.push_back(axis.start);
    strides.push_back(axis.step ? axis.step : c.b.i32(1));
    if (axis.count)
      kept.push_back(c.b.i32(static_cast<int64_t>(number)));
  }
  auto apply = [&](std::string_view function, ir::ValueRange leaves) {
    Call call{"[…]", image.range};
    for (ir::Value *leaf : leaves)
      call.arguments.push_back(Value::of(leaf));
    return invokePrelude(c, function, call).leaves;
  };
  ir::Values grid =
      apply("_cropped_grid", {image.leaves[ImageOrigin], image.leaves[ImageDirections],
                              c.b.array(starts), c.b.array(strides)});
  if (!grid.empty() && kept.size() < axes.size())
    grid = apply("_flattened_grid", {grid[0], grid[1], c.b.array(kept)});
  return grid.empty() ? Value() : makeImage(c, samples, grid[0], grid[1]);
}

Value samplesInRow(Context &c, const Value &image) {
  ir::Values extents = c.b.extents(image.leaf());
  ir::Value *count = asExtent(c, c.b.elementCount(gridExtents(c, image)), image.range);
  if (!count)
    return {};
  ir::ValueRange ofSample = ir::ValueRange(extents).drop_front(image.type.dimension);
  Value row = Value::of(c.b.withExtents(image.leaf(), ir::join({count, ofSample})));
  row.level = image.level;
  return row;
}

} // namespace dslc::checker

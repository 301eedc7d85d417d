// What convolution and pooling share. Their tensors have a batch, channels, and then spatial axes.
#pragma once

#include "frontend/onnx/operators/common.h"

namespace dslc::onnx {

Value imageOf(Node &, size_t input = 0);

/// How a kernel moves over the spatial axes.
struct Window {
  Window(Node &, Shape kernel);

  Size reach(size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
  Size paddedBy(size_t axis) const { return pads[axis] + pads[axes + axis]; }
  bool keepsSize() const { return padding.starts_with("SAME"); }
  bool isDilated() const { return dilations != Sizes(axes, 1); }
  /// Whether the module `nn` can take it: with static padding that is alike at both ends.
  bool suitsModule() const;

  void sharePadding(size_t axis, const Size &total);
  /// Settles the padding and the number of positions over an image with these sizes.
  void place(const Shape &sizes, bool roundUp = false);
  /// Pads so that every window lies inside. The window is then left with no padding of its own.
  Value pad(const Value &x, const std::string &fill);
  /// A call of `nn.conv2d` or the like, which goes on with the window's options.
  std::string call(std::string_view function, Words arguments) const;

  Node &node;
  Shape kernel;
  size_t axes;
  Sizes strides, dilations;
  Shape pads;
  std::string padding;
  Shape positions;
  bool overhangs = false; ///< whether rounding up may add a window that leaves the padding
};

} // namespace dslc::onnx

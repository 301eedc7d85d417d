#include "frontend/onnx/operators/window.h"

namespace dslc::onnx {

Value imageOf(Node &node, size_t input) { return requireRank(node.input(input), 3, INT32_MAX); }

Window::Window(Node &node, Shape kernelSizes)
    : node(node), kernel(std::move(kernelSizes)), axes(kernel.size()),
      strides(node.sizes("strides", axes, 1)), dilations(node.sizes("dilations", axes, 1)),
      pads(shapeOf(node.sizes("pads", 2 * axes, 0))),
      padding(node.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"})) {
  if (node.has("kernel_shape"))
    for (auto [size, stated] : llvm::zip(kernel, node.sizes("kernel_shape", axes, 1))) {
      node.expect(equal(size, stated), "kernel_shape does not fit the weights");
      size = stated;
    }
  node.expect(0 < countOf(kernel), "its kernel is empty");
  require(padding == "NOTSET" || pads == Shape(2 * axes, 0), "it has both pads and auto_pad");
}

bool Window::suitsModule() const {
  return axes <= 3 && !overhangs && isStatic(pads) && slice(pads, 0, axes) == slice(pads, axes);
}

void Window::sharePadding(size_t axis, const Size &total) {
  pads[axis] = padding == "SAME_UPPER" ? total / 2 : total - total / 2;
  pads[axes + axis] = total - pads[axis];
}

void Window::place(const Shape &sizes, bool roundUp) {
  Condition fits = Condition::of(true);
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    int64_t stride = strides[axis];
    if (keepsSize())
      sharePadding(axis, maxOf(0, (divideUp(size, stride) - 1) * stride + reach(axis) - size));
    Size least = reach(axis) - paddedBy(axis), room = size - least;
    fits = both(fits, (roundUp ? least - stride + 1 : least) <= size);
    Size whole = keepsSize() ? divideUp(size, stride) : (room + stride).natural() / stride;
    Size count = whole;
    if (roundUp) {
      count = divideUp((room + stride).natural(), stride);
      // Rounding up must not add a window that starts after the image.
      count = choose((count - 1) * stride < size + pads[axis], count, count - 1);
    }
    overhangs |= count != whole;
    positions.push_back(count);
  }
  node.expect(fits, "its kernel ", kernel, " is larger than its input ", sizes);
}

Value Window::pad(const Value &x, const std::string &fill) {
  Shape before = slice(pads, 0, axes), after = slice(pads, axes);
  for (size_t axis = 0; axis < axes; ++axis) {
    Size needed =
        (positions[axis] - 1) * strides[axis] + reach(axis) - pads[axis] - x.shape[axis + 2];
    if (overhangs || needed.isStatic())
      after[axis] = maxOf(0, needed);
  }
  pads = Shape(2 * axes, 0);
  overhangs = false;
  return onnx::pad(node, x, Shape(2, 0) + before + Shape(2, 0) + after, fill);
}

std::string Window::call(std::string_view function, Words arguments) const {
  // The stride of a pool is by default its kernel.
  if (strides != Sizes(axes, 1) || function.ends_with("pool"))
    arguments.push_back("stride=" + braces(strides));
  if (pads != Shape(2 * axes, 0))
    arguments.push_back("padding=" + braces(slice(pads, 0, axes)));
  if (isDilated())
    arguments.push_back("dilation=" + braces(dilations));
  return cat("nn.", function, axes, "d(", join(arguments), ")");
}

} // namespace dslc::onnx

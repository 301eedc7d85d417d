// Convolution and pooling, with any number of axes after the batch and the channels.
#include "frontend/onnx/operators/common.h"

#include <cmath>

namespace dslc::onnx {
namespace {

Value imageOf(Node &node, size_t input = 0) { return requireRank(node.input(input), 3, INT32_MAX); }

/// How a kernel moves over the spatial axes.
struct Window {
  Window(Node &node, Sizes kernelSizes)
      : kernel(std::move(kernelSizes)), axes(kernel.size()),
        strides(node.sizes("strides", axes, 1)), dilations(node.sizes("dilations", axes, 1)),
        pads(node.sizes("pads", 2 * axes, 0)),
        padding(node.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"})) {
    require(countOf(kernel) > 0, "its kernel is empty");
    require(!node.has("kernel_shape") || node.integers("kernel_shape") == kernel,
            "kernel_shape does not fit the weights");
    require(padding == "NOTSET" || pads == Sizes(2 * axes, 0), "it has both pads and auto_pad");
  }

  int64_t reach(size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
  int64_t paddedBy(size_t axis) const { return pads[axis] + pads[axes + axis]; }
  bool keepsSize() const { return padding.starts_with("SAME"); }

  void sharePadding(size_t axis, int64_t total) {
    int64_t half = total >> 1;
    pads[axis] = padding == "SAME_UPPER" ? half : total - half;
    pads[axes + axis] = total - pads[axis];
  }

  /// Settles the padding and the number of positions over an image with these sizes.
  void place(const Sizes &sizes, bool roundUp = false) {
    for (size_t axis = 0; axis < axes; ++axis) {
      int64_t stride = strides[axis];
      if (keepsSize())
        sharePadding(axis, std::max<int64_t>(0, (divideUp(sizes[axis], stride) - 1) * stride +
                                                    reach(axis) - sizes[axis]));
      int64_t room = sizes[axis] + paddedBy(axis) - reach(axis);
      require(room > (roundUp ? -stride : -1), "its kernel is larger than its input");
      int64_t last = roundUp ? divideUp(room, stride) : room / stride;
      // Rounding up must not add a window that starts after the image.
      positions.push_back(last + 1 - (roundUp && last * stride >= sizes[axis] + pads[axis]));
    }
  }

  /// Pads so that every window lies inside.
  Value padded(Node &node, const Value &x, const std::string &fill) const {
    Sizes after;
    for (size_t axis = 0; axis < axes; ++axis)
      after.push_back(std::max<int64_t>(0, (positions[axis] - 1) * strides[axis] + reach(axis) -
                                               pads[axis] - x.shape[axis + 2]));
    return pad(node, x, Sizes{0, 0} + slice(pads, 0, axes) + Sizes{0, 0} + after, fill);
  }

  /// The indices, in the padded image, of one tap of one window.
  Words tap(const Words &position, const Words &offset) const {
    Words indices;
    for (size_t axis = 0; axis < axes; ++axis)
      indices.push_back(
          cat(affine(position[axis], strides[axis]), " + ", affine(offset[axis], dilations[axis])));
    return indices;
  }

  Sizes kernel;
  size_t axes;
  Sizes strides, dilations, pads;
  std::string padding;
  Sizes positions;
};

/// The channel of the other side that goes with channel `own` and the `k`th of its group.
std::string groupChannel(const std::string &own, int64_t ownPerGroup, int64_t otherPerGroup,
                         int64_t groups, const std::string &k) {
  if (groups == 1)
    return k;
  return cat(own, ownPerGroup == 1 ? "" : cat(" / ", ownPerGroup),
             otherPerGroup == 1 ? "" : cat(" * ", otherPerGroup), " + ", k);
}

Value withBias(Node &node, const Value &y) {
  if (!node.has(2))
    return y;
  Value bias = alongAxis(node, requireShape(node.input(2), {y.shape[1]}), 1, y.rank());
  return lift(node, {y, bias}, cat(y, " + ", bias));
}

/// The sum, at each place of an image, over the taps of the windows that cover it.
/// `term` gets the window's position. The last of `k`'s iterators run over the kernel.
std::string sumOverCovering(const Window &window, const Words &place, const Loops &k,
                            llvm::function_ref<std::string(const Words &)> term, Scalar scalar) {
  Words position, tests;
  for (size_t axis = 0; axis < window.axes; ++axis) {
    int64_t stride = window.strides[axis];
    std::string start = cat(affine(place[axis], 1, window.pads[axis]), " - ",
                            affine(k[k.names.size() - window.axes + axis], window.dilations[axis]));
    tests.push_back(cat("onnx.is_step(", start, ", ", stride, ", ", window.positions[axis], ")"));
    position.push_back(stride == 1 ? start : cat("(", start, ") / ", stride));
  }
  return reduceIn(
      scalar, k, "sum",
      cat(term(position), " if ", join(tests, " && "), " else ", typedLiteral(scalar, 0)));
}

Value importConvTranspose(Node &node) {
  Value x = imageOf(node), weights = requireRank(node.input(1), x.rank(), x.rank());
  requireSameType({x, weights});
  Window window(node, slice(weights.shape, 2));
  window.positions = slice(x.shape, 2);
  int64_t groups = node.positive("group", 1), inputs = x.shape[1] / groups,
          outputs = weights.shape[1];
  require(weights.shape[0] == x.shape[1] && x.shape[1] % groups == 0,
          "its weights do not fit its channels");
  Sizes extra = node.sizes("output_padding", window.axes, 0),
        shape = {x.shape[0], outputs * groups};
  Sizes wanted = node.sizes("output_shape", window.axes, 1);
  for (size_t axis = 0; axis < window.axes; ++axis) {
    int64_t size = x.shape[axis + 2],
            full = window.strides[axis] * (size - 1) + extra[axis] + window.reach(axis);
    if (node.has("output_shape") || window.keepsSize()) {
      int64_t target = node.has("output_shape") ? wanted[axis] : size * window.strides[axis];
      // A result that is longer than the windows reach gets zeros at its end.
      window.sharePadding(axis, std::max<int64_t>(0, full - target));
      require(target <= full || node.has("output_shape"), "its stride is longer than its kernel");
      shape.push_back(target);
    } else {
      shape.push_back(full - window.paddedBy(axis));
    }
  }
  Loops i("i", shape), k("k", Sizes{inputs} + window.kernel);
  std::string channel = groupChannel(i[1], outputs, inputs, groups, k[0]);
  auto term = [&](const Words &position) {
    return cat(x.at(Words{i[0], channel} + position), " * ",
               weights.at(Words{channel, groups == 1 ? i[1] : cat(i[1], " % ", outputs)} +
                          slice(k.names, 1)));
  };
  return withBias(node, node.define(x.scalar, i,
                                    sumOverCovering(window, slice(i.names, 2), k, term, x.scalar)));
}

Value importCol2Im(Node &node) {
  Value columns = requireRank(node.input(0), 3, 3);
  Sizes sizes = node.knownIntegers(1);
  Window window(node, node.knownIntegers(2));
  require(sizes.size() == window.axes && !sizes.empty() && countOf(sizes) > 0,
          "its shapes do not agree");
  window.place(sizes);
  Sizes outer = {columns.shape[0], columns.shape[1] / countOf(window.kernel)};
  require(columns.shape[2] == countOf(window.positions), "it has the wrong number of blocks");
  Value blocks = reshape(node, columns, outer + window.kernel + window.positions);
  Loops i("i", outer + sizes), k("k", window.kernel);
  auto term = [&](const Words &position) {
    return blocks.at(Words{i[0], i[1]} + k.names + position);
  };
  return node.define(blocks.scalar, i,
                     sumOverCovering(window, slice(i.names, 2), k, term, blocks.scalar));
}

Window poolingWindow(Node &node, const Value &x) {
  require(node.has("kernel_shape"), "it lacks kernel_shape");
  return {node, node.sizes("kernel_shape", x.rank() - 2, 1)};
}

struct Pool {
  explicit Pool(Node &node)
      : x(imageOf(node)), window(poolingWindow(node, x)), k("k", window.kernel), i("i", {}) {
    window.place(slice(x.shape, 2), node.flag("ceil_mode"));
    i = Loops("i", slice(x.shape, 0, 2) + window.positions);
  }

  std::string tapOf(const Value &padded) const {
    return padded.at(slice(i.names, 0, 2) + window.tap(slice(i.names, 2), k.names));
  }

  Value x;
  Window window;
  Loops k, i;
};

std::string leastOf(Scalar scalar) {
  require(scalar != Scalar::Str, "it does not take strings");
  if (ir::isFloat(scalar))
    return typedLiteral(scalar, -INFINITY);
  return typedLiteral(ir::Constant::integer(
      scalar, ir::isSigned(scalar) ? INT64_MIN >> (64 - 8 * ir::byteSize(scalar)) : 0));
}

/// For each window, the first element of `x` that has the greatest value, or is NaN.
Value placesOfMaxima(Node &node, const Pool &pool, const Value &padded, const Value &maxima,
                     bool byColumns) {
  const Sizes &shape = pool.x.shape;
  Loops all("i", shape);
  Value numbers =
      pool.window.padded(node, node.define(Scalar::I64, all, cat("int64(", all.flatIndex(), ")")),
                         "int64(2147483647)");
  Value places =
      node.define(Scalar::I64, pool.i,
                  pool.k.reduce("min", cat(pool.tapOf(numbers), " if ", pool.tapOf(padded),
                                           " == ", maxima.at(pool.i.names), " || isnan(",
                                           pool.tapOf(padded), ") else int64(2147483647)")));
  if (!byColumns)
    return places;
  Words indices = unravel(places.text, shape), terms;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    terms.push_back(cat(indices[axis], " * ",
                        countOf(axis < 2 ? slice(shape, axis + 1) : slice(shape, 2, axis))));
  return node.like(places, join(terms, " + "));
}

Value importMaxPool(Node &node) {
  Pool pool(node);
  Value padded = pool.window.padded(node, pool.x, leastOf(pool.x.scalar));
  Value maxima = node.define(padded.scalar, pool.i, pool.k.reduce("max", pool.tapOf(padded)));
  bool byColumns = node.flag("storage_order");
  if (node.wants(1))
    node.setOutput(1, placesOfMaxima(node, pool, padded, maxima, byColumns));
  return maxima;
}

Value importAveragePool(Node &node) {
  Pool pool(node);
  const Window &window = pool.window;
  Scalar scalar = requireFloating(pool.x).scalar;
  bool countsPadding = node.flag("count_include_pad");
  Words divisors;
  int64_t common = 1;
  for (size_t axis = 0; axis < window.axes; ++axis) {
    int64_t first = countsPadding ? 0 : window.pads[axis], dilation = window.dilations[axis];
    int64_t end = window.pads[axis] + pool.x.shape[axis + 2] +
                  (countsPadding ? window.pads[window.axes + axis] : 0);
    std::vector<double> counts;
    for (int64_t position = 0; position < window.positions[axis]; ++position) {
      auto tapsBefore = [&](int64_t index) {
        return std::clamp<int64_t>(divideUp(index - position * window.strides[axis], dilation), 0,
                                   window.kernel[axis]);
      };
      counts.push_back(double(tapsBefore(end) - tapsBefore(first)));
    }
    if (counts == std::vector(counts.size(), double(window.kernel[axis])))
      common *= window.kernel[axis];
    else
      divisors.push_back(
          node.constant(scalar, {window.positions[axis]}, counts, "taps").at({pool.i[axis + 2]}));
  }
  if (common != 1 || divisors.empty())
    divisors.push_back(cat(common));
  Value padded = window.padded(node, pool.x, typedLiteral(scalar, 0));
  return node.define(scalar, pool.i,
                     cat(pool.k.reduce("sum", pool.tapOf(padded)), " / ", join(divisors, " / ")));
}

std::string lpNorm(Node &node, Scalar scalar, const Loops &k, const std::string &element) {
  auto p = double(node.positive("p", 2));
  return cat("pow(", k.reduce("sum", cat("pow(abs(", element, "), ", literal(scalar, p), ")")),
             ", ", literal(scalar, 1 / p), ")");
}

Value importLpPool(Node &node) {
  Pool pool(node);
  Scalar scalar = requireFloating(pool.x).scalar;
  Value padded = pool.window.padded(node, pool.x, typedLiteral(scalar, 0));
  return node.define(scalar, pool.i, lpNorm(node, scalar, pool.k, pool.tapOf(padded)));
}

Value globalPool(Node &node, const std::string &operation) {
  Value x = requireFloating(imageOf(node));
  return reduce(node, x, sequence(2, x.rank()), true, operation);
}

Value importGlobalLpPool(Node &node) {
  Value x = requireFloating(imageOf(node));
  Loops i("i", slice(x.shape, 0, 2) + Sizes(x.rank() - 2, 1)), k("k", slice(x.shape, 2));
  return node.define(x.scalar, i, lpNorm(node, x.scalar, k, x.at(slice(i.names, 0, 2) + k.names)));
}

Value importMaxUnpool(Node &node) {
  Value x = imageOf(node), places = requireShape(node.input(1), x.shape);
  Window window = poolingWindow(node, x);
  Sizes shape = x.shape;
  for (size_t axis = 0; axis < window.axes; ++axis)
    shape[axis + 2] =
        (shape[axis + 2] - 1) * window.strides[axis] + window.kernel[axis] - window.paddedBy(axis);
  // Implementations disagree on which of the two shapes the indices then count in.
  require(!node.has(2) || node.knownIntegers(2) == shape,
          "an output_shape other than the default is not supported");
  Value flat =
      node.define(x.scalar, {countOf(shape)}, filled({countOf(shape)}, typedLiteral(x.scalar, 0)));
  Loops i("i", x.shape);
  node.writer.forEach(i, [&] {
    node.writer.assign(flat, x.at(i.names), {position(places.at(i.names), flat.count())});
  });
  return reshape(node, flat, shape);
}

} // namespace

Value convolve(Node &node, const Value &x, const Value &weights, const std::optional<Value> &bias) {
  requireRank(requireRank(weights, 3, 5), x.rank(), x.rank());
  requireSameType({x, weights});
  Window window(node, slice(weights.shape, 2));
  window.place(slice(x.shape, 2));
  int64_t groups = node.positive("group", 1), inputs = weights.shape[1], outputs = weights.shape[0];
  require(inputs * groups == x.shape[1] && outputs % groups == 0, "the weights ",
          describe(weights.shape), " do not fit the input ", describe(x.shape));
  Sizes before = slice(window.pads, 0, window.axes), ones(window.axes, 1);
  bool isSymmetric = before == slice(window.pads, window.axes);
  Words arguments = {isSymmetric ? x.text : window.padded(node, x, typedLiteral(x.scalar, 0)).text,
                     weights.text};
  if (bias) {
    requireSameType({x, *bias});
    arguments.push_back(requireShape(*bias, {outputs}).text);
  }
  if (window.strides != ones)
    arguments.push_back("stride=" + braces(window.strides));
  if (isSymmetric && before != Sizes(window.axes, 0))
    arguments.push_back("padding=" + braces(before));
  if (window.dilations != ones)
    arguments.push_back("dilation=" + braces(window.dilations));
  if (groups != 1)
    arguments.push_back(cat("groups=", groups));
  return node.define(x.scalar, Sizes{x.shape[0], outputs} + window.positions,
                     cat("nn.conv", window.axes, "d(", join(arguments), ")"), "convolved");
}

Operators windowOperators() {
  return {
      {"Conv",
       [](Node &node) {
         return convolve(node, node.input(0), node.input(1), node.optionalInput(2));
       }},
      {"GlobalAveragePool", [](Node &node) { return globalPool(node, "mean"); }},
      {"GlobalMaxPool", [](Node &node) { return globalPool(node, "max"); }},
      {"GlobalLpPool", importGlobalLpPool},
      {"ConvTranspose", importConvTranspose},
      {"Col2Im", importCol2Im},
      {"MaxPool", importMaxPool},
      {"AveragePool", importAveragePool},
      {"LpPool", importLpPool},
      {"MaxUnpool", importMaxUnpool},
  };
}

} // namespace dslc::onnx

// Pooling. The module `nn` does the plain kinds, and the rest are reductions over padded windows.
#include "frontend/onnx/operators/window.h"

#include <cmath>

namespace dslc::onnx {
namespace {

Window windowOf(Node &node, const Value &x) {
  require(node.has("kernel_shape"), "it lacks kernel_shape");
  return {node, shapeOf(node.sizes("kernel_shape", x.rank() - 2, 1))};
}

struct Pool {
  explicit Pool(Node &node)
      : x(imageOf(node)), window(windowOf(node, x)), k("k", window.kernel), i("i", {}) {
    window.place(slice(x.shape, 2), node.flag("ceil_mode"));
    i = Loops("i", slice(x.shape, 0, 2) + window.positions);
  }

  /// The element of an image, or of its padding, that `k` picks from the window at `i`.
  std::string tapOf(const Value &image, const std::string &fill) const {
    Words indices = slice(i.names, 0, 2);
    for (size_t axis = 0; axis < window.axes; ++axis)
      indices.push_back(cat(affine(i[axis + 2], window.strides[axis]), " + ",
                            affine(k[axis], window.dilations[axis])));
    return Window(window).pad(image, fill).broadcastAt(indices);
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
Value placesOfMaxima(Node &node, const Pool &pool, const Value &maxima, bool byColumns) {
  const Shape &shape = pool.x.shape;
  Loops all("i", shape);
  std::string none = "int64(2147483647)", tap = pool.tapOf(pool.x, leastOf(pool.x.scalar));
  std::string number =
      pool.tapOf(node.define(Scalar::I64, all, cat("int64(", all.flatIndex(), ")")), none);
  Value places =
      node.define(Scalar::I64, pool.i,
                  pool.k.reduce("min", cat(number, " if ", tap, " == ", maxima.at(pool.i.names),
                                           " || isnan(", tap, ") else ", none)));
  if (!byColumns)
    return places;
  Words indices = unravel(places.text, shape), terms;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    terms.push_back(cat(indices[axis], " * ",
                        countOf(axis < 2 ? slice(shape, axis + 1) : slice(shape, 2, axis))));
  return node.like(places, join(terms, " + "));
}

Value maximaOf(Node &node, const Pool &pool) {
  Scalar scalar = pool.x.scalar;
  std::string least = leastOf(scalar);
  Window window = pool.window;
  if (window.axes > 3)
    return node.define(scalar, pool.i, pool.k.reduce("max", pool.tapOf(pool.x, least)));
  Value x = window.suitsModule() ? pool.x : window.pad(pool.x, least);
  return node.define(scalar, pool.i.sizes,
                     window.call("max_pool", {x.text, braces(window.kernel)}));
}

Value importMaxPool(Node &node) {
  Pool pool(node);
  Value maxima = maximaOf(node, pool);
  bool byColumns = node.flag("storage_order");
  if (node.wants(1))
    node.setOutput(1, placesOfMaxima(node, pool, maxima, byColumns));
  return maxima;
}

Value importAveragePool(Node &node) {
  Pool pool(node);
  Window window = pool.window;
  Scalar scalar = requireFloating(pool.x).scalar;
  bool countsPadding = node.flag("count_include_pad");
  bool countsEveryTap =
      !window.overhangs && (countsPadding || window.pads == Shape(2 * window.axes, 0));
  if (countsEveryTap && window.axes <= 3 && !window.isDilated()) {
    Value padded = window.pad(pool.x, typedLiteral(scalar, 0));
    return node.define(scalar, pool.i.sizes,
                       window.call("avg_pool", {padded.text, braces(window.kernel)}));
  }
  std::string mean = pool.k.reduce("sum", pool.tapOf(pool.x, typedLiteral(scalar, 0)));
  for (auto [axis, size] : llvm::enumerate(slice(pool.x.shape, 2))) {
    Size first = countsPadding ? 0 : window.pads[axis];
    Size end = window.pads[axis] + size + (countsPadding ? window.pads[window.axes + axis] : 0);
    std::string at =
        cat(affine("i", window.strides[axis]), " + ", affine("k", window.dilations[axis]));
    std::string count = Loops("k", {window.kernel[axis]})
                            .reduce("sum", cat(typeName(scalar), "(", first, " <= ", at, " && ", at,
                                               " < ", end, ")"));
    mean += " / " + node.define(scalar, Loops("i", {window.positions[axis]}), count, "taps")
                        .at({pool.i[axis + 2]});
  }
  return node.define(scalar, pool.i, mean);
}

std::string lpNorm(Node &node, Scalar scalar, const Loops &k, const std::string &element) {
  auto p = double(node.positive("p", 2));
  return cat("pow(", k.reduce("sum", cat("pow(abs(", element, "), ", literal(scalar, p), ")")),
             ", ", literal(scalar, 1 / p), ")");
}

Value importLpPool(Node &node) {
  Pool pool(node);
  Scalar scalar = requireFloating(pool.x).scalar;
  return node.define(scalar, pool.i,
                     lpNorm(node, scalar, pool.k, pool.tapOf(pool.x, typedLiteral(scalar, 0))));
}

Value globalPool(Node &node, const std::string &operation) {
  Value x = requireFloating(imageOf(node));
  return reduce(node, x, sequence(2, x.rank()), true, operation);
}

Value importGlobalLpPool(Node &node) {
  Value x = requireFloating(imageOf(node));
  Loops i("i", slice(x.shape, 0, 2) + Shape(x.rank() - 2, 1)), k("k", slice(x.shape, 2));
  return node.define(x.scalar, i, lpNorm(node, x.scalar, k, x.at(slice(i.names, 0, 2) + k.names)));
}

Value importMaxUnpool(Node &node) {
  Value x = imageOf(node), places = requireShape(node, node.input(1), x.shape);
  Window window = windowOf(node, x);
  Shape shape = x.shape;
  for (size_t axis = 0; axis < window.axes; ++axis)
    shape[axis + 2] =
        (shape[axis + 2] - 1) * window.strides[axis] + window.kernel[axis] - window.paddedBy(axis);
  // Implementations disagree on which of the two shapes the indices then count in.
  Shape given = node.has(2) ? sizesIn(node, node.input(2)) : shape;
  Condition isDefault = Condition::of(given.size() == shape.size());
  for (auto [own, stated] : llvm::zip(shape, given))
    isDefault = both(isDefault, equal(own, stated));
  node.expect(isDefault, "an output_shape other than the default is not supported");
  Value flat =
      node.define(x.scalar, {countOf(shape)}, filled({countOf(shape)}, typedLiteral(x.scalar, 0)));
  Loops i("i", x.shape);
  node.writer.forEach(i, [&] {
    node.writer.assign(flat, x.at(i.names), {position(places.at(i.names), flat.count())});
  });
  return reshape(node, flat, shape);
}

} // namespace

Operators poolingOperators() {
  return {
      {"GlobalAveragePool", [](Node &node) { return globalPool(node, "mean"); }},
      {"GlobalMaxPool", [](Node &node) { return globalPool(node, "max"); }},
      {"GlobalLpPool", importGlobalLpPool},
      {"MaxPool", importMaxPool},
      {"AveragePool", importAveragePool},
      {"LpPool", importLpPool},
      {"MaxUnpool", importMaxUnpool},
  };
}

} // namespace dslc::onnx

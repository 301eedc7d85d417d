// Fourier transforms and their windows. A last axis of length 2 holds complex numbers.
#include "frontend/onnx/operators/common.h"

namespace dslc::onnx {
namespace {

/// A sum of cosines, with these coefficients for 0, 1, 2… turns.
Operator window(std::string_view name, std::vector<double> coefficients) {
  return {name, [=](Node &node) {
            Size size = asExtent(node, sizeIn(node, node.input(0)));
            Loops i("i", {size});
            Size period = node.flag("periodic", true) ? size : size - 1;
            std::string sum = typedLiteral(Scalar::F64, coefficients[0]);
            for (size_t turns = 1; turns < coefficients.size(); ++turns)
              sum += cat(turns % 2 ? " - " : " + ", literal(Scalar::F64, coefficients[turns]),
                         " * cos(float64(i) * (", turns, " * (2 * π / float64(", period.text(),
                         "))))");
            return convert(node, node.define(Scalar::F64, i, sum),
                           scalarOfCode(node.integer("output_datatype", 1), "its result"));
          }};
}

/// Transforms along `axis`, after cutting or padding it to `length`.
Value transform(Node &node, const Value &x, int64_t axis, const Size &length, bool inverse,
                bool oneSided) {
  node.expect(both(Condition::of(axis < x.rank() - 1), both(1 <= x.size(-1), x.size(-1) <= 2)),
              "its last axis must hold 1 or 2 parts");
  node.expect(both(0 < length, length <= INT32_MAX), "its length cannot be ", length);
  require(!(inverse && oneSided), "a one-sided inverse is not supported");
  if (oneSided && x.size(-1) == 1) {
    Value reals = reshape(node, x, slice(x.shape, 0, x.rank() - 1));
    Shape pads = with(Shape(2 * reals.rank(), 0), reals.rank() + axis, length - x.shape[axis]);
    return node.define(
        x.scalar, with(reals.shape, axis, length.natural() / 2 + 1) + Shape{2},
        cat("fft.rfft(", pad(node, reals, pads, typedLiteral(x.scalar, 0)), ", axis=", axis, ")"),
        "spectrum");
  }
  Shape pads = with(with(Shape(2 * x.rank(), 0), x.rank() + axis, length - x.shape[axis]),
                    2 * x.rank() - 1, 2 - x.size(-1));
  Value signal = pad(node, x, pads, typedLiteral(x.scalar, 0));
  Value spectrum = node.like(
      signal, cat(inverse ? "fft.ifft(" : "fft.fft(", signal, ", axis=", axis, ")"), "spectrum");
  return sliceAxis(node, spectrum, axis, 0, oneSided ? length / 2 + 1 : length);
}

Value importDFT(Node &node) {
  Value x = requireFloating(node.input(0));
  int64_t axis = x.axis(node.opset < 20 ? node.integer("axis", 1)
                        : node.has(2)   ? node.knownInteger(2)
                                        : -2);
  return transform(node, x, axis, node.has(1) ? sizeIn(node, node.input(1)) : x.shape[axis],
                   node.flag("inverse"), node.flag("onesided"));
}

Value importSTFT(Node &node) {
  Value x = requireRank(requireFloating(node.input(0)), 2, 3);
  if (x.rank() == 2) // PyTorch exports a real signal with no axis for its parts.
    x = reshape(node, x, x.shape + Shape{1});
  Size step = sizeIn(node, node.input(1));
  Size length = node.has(3) ? sizeIn(node, node.input(3)) : node.input(2).size(0);
  node.expect(both(both(0 < step, step <= INT32_MAX), both(0 < length, length <= x.shape[1])),
              "its frames do not fit its signal");
  Size count = (x.shape[1] - length).natural() / step.natural() + 1;
  Loops i("i", {x.shape[0], count, length, x.shape[2]});
  std::string weight =
      node.has(2) ? " * " + requireShape(node, node.input(2), {length}).at({i[2]}) : "";
  Value frames = node.define(
      x.scalar, i, x.at({i[0], cat(affine(i[1], step), " + ", i[2]), i[3]}) + weight, "frames");
  return transform(node, frames, 2, length, false, node.flag("onesided", true));
}

} // namespace

Operators signalOperators() {
  return {
      window("HannWindow", {0.5, 0.5}),
      window("HammingWindow", {25.0 / 46, 21.0 / 46}),
      window("BlackmanWindow", {0.42, 0.5, 0.08}),
      {"DFT", importDFT},
      {"STFT", importSTFT},
  };
}

} // namespace dslc::onnx

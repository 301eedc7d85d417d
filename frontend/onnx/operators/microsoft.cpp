// The operators of the domain com.microsoft that ONNX Runtime's quantisers write. Each is a
// standard operator between a dequantisation and a quantisation.
#include "frontend/onnx/operators/quantize.h"

namespace dslc::onnx {
namespace {

using Inputs = std::vector<std::optional<Value>>;

/// From the integers, the scale and the zero point, which start at this input.
Value realsAt(Node &node, size_t first, int64_t axis = 1) {
  return dequantise(node, quantisedInput(node, first, first + 1, first + 2, axis));
}

/// To the scale and the zero point that start at this input. `like` has the default type.
Value quantisedAt(Node &node, const Value &reals, size_t first, size_t like) {
  Value zero = node.has(first + 1) ? reshape(node, node.input(first + 1), {})
                                   : node.constant(ir::Constant::zeros(node.input(like).scalar));
  return quantise(node, reals, reshape(node, requireFloating(node.input(first)), {}), zero);
}

Operator onReals(std::string_view name, size_t operands) {
  return {name, [=](Node &node) {
            Inputs inputs;
            for (size_t at = 0; at < operands; ++at)
              inputs.emplace_back(realsAt(node, 3 * at));
            bool isLast = name.ends_with("Pool") && node.flag("channels_last");
            if (isLast)
              inputs[0] = moveAxis(node, *inputs[0], -1, 1);
            Value y = node.runAs(name.substr(std::size("QLinear") - 1), inputs);
            return quantisedAt(node, isLast ? moveAxis(node, y, 1, -1) : y, 3 * operands, 0);
          }};
}

Value importSoftmax(Node &node) {
  Value x = realsAt(node, 0), rows = x;
  int64_t axis = x.axis(node.integer("axis", -1));
  // Before opset 13 it ran over all the axes from that one on.
  if (node.integer("opset") < 13)
    rows = reshape(node, x, slice(x.shape, 0, axis) + Shape{countOf(slice(x.shape, axis))});
  Value y = node.like(rows, cat("nn.softmax(", rows, ", axis=", axis, ")"));
  return quantisedAt(node, reshape(node, y, x.shape), 3, 0);
}

Value importConcat(Node &node) {
  Inputs parts;
  for (size_t first = 2; first < node.inputCount(); first += 3)
    parts.emplace_back(realsAt(node, first));
  return quantisedAt(node, node.runAs("Concat", parts), 0, 2);
}

Value importWhere(Node &node) {
  Inputs inputs = {node.input(0), realsAt(node, 1), realsAt(node, 4)};
  return quantisedAt(node, node.runAs("Where", inputs), 7, 1);
}

Value importGemm(Node &node) {
  Value a = realsAt(node, 0), b = realsAt(node, 3, node.flag("transB") ? 0 : 1);
  Value y = node.runAs("Gemm", {a, b});
  if (node.has(6)) { // in the units of the product
    Value bias = convert(node, node.input(6), y.scalar);
    Value columns = reshape(node, node.input(4), {node.input(4).count()});
    y = lift(node, {y, bias, a.quantised->scale, columns},
             cat("@ + ", literal(y.scalar, node.real("alpha", 1)), " * @ * @ * @"));
  }
  return node.has(7) ? quantisedAt(node, y, 7, 0) : y;
}

/// The state stays in floats, where ONNX Runtime rounds it to bytes at each step.
Value importLSTM(Node &node) {
  Inputs inputs;
  for (size_t at = 0; at < 8; ++at)
    inputs.push_back(node.optionalInput(at));
  for (size_t at : {1, 2}) {
    Value weights = requireRank(*inputs[at], 3, 3);
    auto parameter = [&](size_t input) {
      Value each = requireRank(node.input(input), 1, 2);
      return reshape(node, each, {weights.shape[0], 1, each.rank() == 2 ? weights.shape[2] : 1});
    };
    Value reals = dequantise(node, {weights, parameter(6 + 2 * at), parameter(7 + 2 * at)});
    inputs[at] = transpose(node, withKnownReals(node, reals), {0, 2, 1});
  }
  return node.runAs("LSTM", inputs);
}

/// Fields of so many bits from the low end of each byte: the first `count` of each of `rows` rows.
ir::Constant unpacked(const ir::Constant &bytes, int64_t bits, int64_t rows, int64_t count) {
  int64_t perRow = bytes.type().count() / rows;
  require(bytes.type().scalar == Scalar::U8 && perRow * 8 >= count * bits,
          "its packed weights or zero points do not fit its sizes");
  return tabulate(Scalar::U8, {count, rows}, [&](int64_t at) {
    int64_t first = at / rows * bits;
    int64_t byte = bytes.at(at % rows * perRow + first / 8).asInteger();
    return ir::Constant::integer(Scalar::U8, byte >> first % 8 & ((1 << bits) - 1));
  });
}

Value importMatMulNBits(Node &node) {
  node.ignore({"accuracy_level"});
  int64_t terms = node.positive("K"), columns = node.positive("N"), bits = node.positive("bits", 4);
  int64_t blockSize = node.positive("block_size"), blocks = (terms - 1) / blockSize + 1;
  require(bits == 2 || bits == 4 || bits == 8, "it cannot have ", bits, " bits");
  Value weights =
      node.constant(unpacked(node.known(node.input(1)), bits, columns, terms), "weights");
  Value scales =
      transpose(node, reshape(node, requireFloating(node.input(2)), {columns, blocks}), {1, 0});
  Value zeros =
      node.constant(node.has(3) ? unpacked(node.known(node.input(3)), bits, columns, blocks)
                                : ir::Constant::integer(Scalar::U8, 1 << (bits - 1)));
  Value y = multiply(node, node.input(0),
                     dequantise(node, {weights, spread(node, scales, weights, 0, blockSize),
                                       spread(node, zeros, weights, 0, blockSize)}));
  return node.has(5) ? lift(node, {y, node.input(5)}, "@ + @") : y;
}

Operator asStandard(std::string_view name) {
  return {name, [name](Node &node) { return standardOperator(name)->import(node); }};
}

} // namespace

Operators microsoftOperators() {
  return {onReals("QLinearAdd", 2),
          onReals("QLinearMul", 2),
          onReals("QLinearSigmoid", 1),
          onReals("QLinearLeakyRelu", 1),
          onReals("QLinearAveragePool", 1),
          onReals("QLinearGlobalAveragePool", 1),
          {"QLinearSoftmax", importSoftmax},
          {"QLinearConcat", importConcat},
          {"QLinearWhere", importWhere},
          {"QGemm", importGemm},
          {"DynamicQuantizeLSTM", importLSTM},
          {"MatMulNBits", importMatMulNBits},
          asStandard("QuantizeLinear"),
          asStandard("DequantizeLinear")};
}

} // namespace dslc::onnx

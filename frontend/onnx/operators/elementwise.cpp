// Arithmetic, comparisons, logic and activations.
#include "frontend/onnx/operators/common.h"

#include <cmath>

namespace dslc::onnx {
namespace {

using ir::Opcode;

enum Takes : uint8_t {
  Floats = 1,
  Integers = 2,
  Bools = 4,
  Strings = 8,
  Numbers = Floats | Integers,
  Anything = Numbers | Bools | Strings
};

Values operandsOf(Node &node, size_t count, Takes takes) {
  Values operands;
  for (size_t at = 0; at < count; ++at)
    operands.push_back(node.input(at));
  require(count > 0, "it has no inputs");
  requireSameType(operands);
  Scalar scalar = operands[0].scalar;
  int kind = ir::isFloat(scalar)      ? Floats
             : ir::isInteger(scalar)  ? Integers
             : scalar == Scalar::Bool ? Bools
                                      : Strings;
  require((takes & kind) != 0, "it does not take ", typeName(scalar));
  return operands;
}

Operator primitive(std::string_view name, Takes takes, std::string_view pattern, Opcode opcode) {
  return {name, [=](Node &node) {
            return apply(node, operandsOf(node, ir::infoOf(opcode).operands, takes), pattern,
                         opcode);
          }};
}

/// The IR compares in one direction only.
Operator mirrored(std::string_view name, std::string_view pattern, Opcode opcode) {
  return {name, [=](Node &node) {
            Values operands = operandsOf(node, 2, Numbers);
            return apply(node, {operands[1], operands[0]}, pattern, opcode);
          }};
}

struct Setting {
  std::string_view name;
  float otherwise;
};

/// A function of one floating tensor, and of the attributes that follow it.
Operator function(std::string_view name, std::string_view callee,
                  std::vector<Setting> settings = {}) {
  return {name, [=](Node &node) {
            Value x = requireFloating(node.input(0));
            Words arguments = {x.text};
            for (const Setting &setting : settings)
              arguments.push_back(
                  typedLiteral(x.scalar, node.real(setting.name, setting.otherwise)));
            return node.like(x, cat(callee, "(", join(arguments), ")"));
          }};
}

Value foldLeft(Node &node, std::string_view pattern, Opcode opcode) {
  Values operands = operandsOf(node, node.inputCount(), Numbers);
  Value result = operands[0];
  for (const Value &operand : slice(operands, 1))
    result = apply(node, {result, operand}, pattern, opcode);
  return result;
}

/// ONNX's give NaN if either operand is one; the language's, only if the first is.
Value extremeOfTwo(Node &node, const Value &a, const Value &b, bool greatest) {
  auto isNan = [](double x) { return std::isnan(x); };
  if (ir::isFloat(b.scalar) && (!b.constant || llvm::any_of(realsOf(*b.constant), isNan)))
    return lift(node, {a, b}, greatest ? "math.maximum(@, @)" : "math.minimum(@, @)");
  return apply(node, {a, b}, greatest ? "max(@, @)" : "min(@, @)",
               greatest ? Opcode::Max : Opcode::Min);
}

Value extreme(Node &node, bool greatest) {
  Values operands = operandsOf(node, node.inputCount(), Numbers);
  Value result = operands[0];
  for (const Value &next : slice(operands, 1))
    result = extremeOfTwo(node, result, next, greatest);
  return result;
}

Value importMean(Node &node) {
  Value total = requireFloating(foldLeft(node, "@ + @", Opcode::Add));
  return node.like(total, cat(total, " / ", literal(total.scalar, double(node.inputCount()))));
}

Value importMod(Node &node) {
  Values operands = operandsOf(node, 2, Numbers);
  bool floating = ir::isFloat(operands[0].scalar), followsDividend = node.flag("fmod");
  require(followsDividend || !floating, "it needs fmod=1 for floating operands");
  if (followsDividend || ir::isUnsigned(operands[0].scalar))
    return apply(node, operands, floating ? "fmod(@, @)" : "@ % @", Opcode::Rem);
  if (llvm::none_of(operands, hasParts) && !canFold(operands, operands[0].shape))
    return lift(node, operands, "math.mod(@, @)");
  // In these steps it folds, and a size stays one.
  Value rest = apply(node, operands, "@ % @", Opcode::Rem);
  Value zero = node.constant(ir::Constant::zeros(rest.scalar));
  auto isNegative = [&](const Value &x) { return apply(node, {x, zero}, "@ < @", Opcode::Lt); };
  Value differs = apply(node, {isNegative(rest), isNegative(operands[1])}, "@ != @", Opcode::Xor);
  Value isExact = apply(node, {rest, zero}, "@ == @", Opcode::Eq);
  Value wraps = apply(node, {differs, apply(node, {isExact}, "!@", Opcode::Not)},
                      "math.logical_and(@, @)", Opcode::And);
  return apply(node, {wraps, apply(node, {rest, operands[1]}, "@ + @", Opcode::Add), rest},
               "where(@, @, @)", Opcode::Select);
}

/// Whether single precision holds each element exactly.
bool fitsFloat32(const Value &x) {
  if (x.constant)
    return llvm::all_of(realsOf(*x.constant), [](double each) { return float(each) == each; });
  return x.scalar == Scalar::F32 || ir::byteSize(x.scalar) <= 2;
}

Value importPow(Node &node) {
  Value x = operandsOf(node, 1, Numbers)[0], power = node.input(1);
  if (power.constant && power.rank() == 0 &&
      llvm::is_contained({2.0, 3.0}, realsOf(*power.constant)[0])) {
    Value square = apply(node, {x, x}, "@ * @", Opcode::Mul);
    return power.constant->asReal() == 2 ? square : apply(node, {square, x}, "@ * @", Opcode::Mul);
  }
  if (ir::isInteger(x.scalar) && ir::isInteger(power.scalar)) {
    Values both = {x, power};
    Loops i("i", stretchAll(node, both));
    return node.define(x.scalar, i,
                       cat("onnx.integer_power(", both[0].broadcastAt(i.names), ", ",
                           both[1].broadcastAt(i.names), ")"));
  }
  Scalar common = x.scalar == Scalar::F32 && fitsFloat32(power) ? Scalar::F32 : Scalar::F64;
  Values operands = {convert(node, x, common), convert(node, power, common)};
  return convert(node, apply(node, operands, "pow(@, @)", Opcode::Pow), x.scalar);
}

Value importClip(Node &node) {
  Value x = operandsOf(node, 1, Numbers)[0];
  for (bool upper : {false, true}) {
    const char *name = upper ? "max" : "min";
    if (!node.has(name) && !node.has(1 + upper))
      continue;
    Value bound = node.has(name) ? node.constant(x.scalar, {}, node.reals(name))
                                 : reshape(node, node.input(1 + upper), {});
    requireSameType({x, bound});
    x = extremeOfTwo(node, x, bound, /*greatest=*/!upper);
  }
  return x;
}

Value importRelu(Node &node) {
  Value x = operandsOf(node, 1, Numbers)[0];
  if (ir::isFloat(x.scalar) && !x.constant)
    return node.like(x, cat("nn.relu(", x, ")"));
  return apply(node, {x, node.constant(ir::Constant::zeros(x.scalar))}, "max(@, @)", Opcode::Max);
}

Value importPRelu(Node &node) {
  Values operands = operandsOf(node, 2, Numbers);
  const Value &x = operands[0];
  require(node.opset >= 7, "it needs opset 7 or later");
  return requireShape(node, lift(node, {x, operands[1], x, x}, "where(@ < 0, @ * @, @)"), x.shape);
}

Value importShrink(Node &node) {
  Value given = operandsOf(node, 1, Numbers)[0];
  Value x = ir::isFloat(given.scalar) ? given : convert(node, given, Scalar::F64);
  std::string width = typedLiteral(x.scalar, node.real("lambd", 0.5F));
  std::string bias = typedLiteral(x.scalar, node.real("bias", 0));
  return convert(node, node.like(x, cat("onnx.shrink(", join({x.text, width, bias}), ")")),
                 given.scalar);
}

Value importGelu(Node &node) {
  Value x = requireFloating(node.input(0));
  bool exact = node.choice("approximate", {"none", "tanh"}) == "none";
  return node.like(x, cat(exact ? "nn.gelu(" : "onnx.gelu_tanh(", x, ")"));
}

Value importIsInf(Node &node) {
  Value x = requireFloating(node.input(0));
  bool negative = node.flag("detect_negative", true), positive = node.flag("detect_positive", true);
  std::string test = negative && positive ? cat("math.isinf(", x, ")")
                     : negative           ? cat(x, " == -inf")
                     : positive           ? cat(x, " == inf")
                                          : filled(x.shape, "false");
  return node.define(Scalar::Bool, x.shape, test);
}

Value importIsNan(Node &node) {
  Value x = requireFloating(node.input(0));
  return node.define(Scalar::Bool, x.shape, cat("isnan(", x, ")"));
}

Value importSign(Node &node) {
  Value x = operandsOf(node, 1, Numbers)[0];
  return node.like(x, cat("sign(", x, ")"));
}

Value importBitShift(Node &node) {
  bool left = node.choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  return apply(node, operandsOf(node, 2, Integers), left ? "shift_left(@, @)" : "shift_right(@, @)",
               left ? Opcode::Shl : Opcode::Shr);
}

Value importBitwiseNot(Node &node) {
  Value x = operandsOf(node, 1, Integers)[0];
  return apply(node, {x, node.constant(ir::Constant::integer(x.scalar, -1))}, "bit_xor(@, @)",
               Opcode::Xor);
}

Value importWhere(Node &node) {
  Value condition = operandsOf(node, 1, Bools)[0], a = node.input(1), b = node.input(2);
  requireSameType({a, b});
  return apply(node, {condition, a, b}, "where(@, @, @)", Opcode::Select);
}

Value importCast(Node &node) {
  node.ignore({"saturate", "round_mode"}); // They concern 8-bit floats.
  Value x = node.input(0);
  Scalar to =
      node.has("to") ? storedScalarOfCode(node.integer("to"), "its result") : node.input(1).scalar;
  if (ir::isHalf(to)) {
    x = convert(node, x, Scalar::F32);
    if (canFold({x}, x.shape))
      return convert(node, convert(node, x, to), Scalar::F32);
    return node.like(x, cat("onnx.rounded_to(", x, ", ", typeName(to), ")"));
  }
  // The language would saturate. Runtimes pass through a wider integer, so -1 is 255 as a uint8.
  if (ir::isFloat(x.scalar) && ir::isInteger(to) && (ir::byteSize(to) < 4 || to == Scalar::U32))
    x = convert(node, x, to == Scalar::U32 ? Scalar::I64 : Scalar::I32);
  return convert(node, x, to);
}

Value importBitCast(Node &node) {
  Value x = operandsOf(node, 1, Numbers)[0];
  Scalar to = storedScalarOfCode(node.integer("to"), "its result");
  require(!ir::isHalf(to), "it does not give ", typeName(to));
  require(ir::byteSize(to) == ir::byteSize(x.scalar), "its types differ in width");
  Loops i("i", x.shape);
  return node.define(to, i, cat("bitcast(", x.at(i.names), ", ", typeName(to), ")"));
}

Value importDropout(Node &node) {
  node.ignore({"ratio", "seed", "is_test"});
  Value x = node.input(0);
  std::optional<Value> ratio = node.optionalInput(1);
  if (node.has(2) && node.knownInteger(2) != 0)
    require(ratio && realsOf(node.known(*ratio)) == std::vector{0.0},
            "in training mode it is random");
  if (node.opset >= 10)
    node.setOutput(1, node.define(Scalar::Bool, x.shape, filled(x.shape, "true")));
  return x;
}

} // namespace

Operators elementwiseOperators() {
  return {
      primitive("Add", Numbers, "@ + @", Opcode::Add),
      primitive("Sub", Numbers, "@ - @", Opcode::Sub),
      primitive("Mul", Numbers, "@ * @", Opcode::Mul),
      primitive("Div", Numbers, "@ / @", Opcode::Div),
      primitive("Neg", Numbers, "-@", Opcode::Neg),
      primitive("Abs", Numbers, "abs(@)", Opcode::Abs),
      primitive("Sqrt", Floats, "sqrt(@)", Opcode::Sqrt),
      primitive("Exp", Floats, "exp(@)", Opcode::Exp),
      primitive("Log", Floats, "log(@)", Opcode::Log),
      primitive("Sin", Floats, "sin(@)", Opcode::Sin),
      primitive("Cos", Floats, "cos(@)", Opcode::Cos),
      primitive("Tan", Floats, "tan(@)", Opcode::Tan),
      primitive("Asin", Floats, "asin(@)", Opcode::Asin),
      primitive("Acos", Floats, "acos(@)", Opcode::Acos),
      primitive("Atan", Floats, "atan(@)", Opcode::Atan),
      primitive("Tanh", Floats, "tanh(@)", Opcode::Tanh),
      primitive("Erf", Floats, "erf(@)", Opcode::Erf),
      primitive("Floor", Floats, "floor(@)", Opcode::Floor),
      primitive("Ceil", Floats, "ceil(@)", Opcode::Ceil),
      primitive("Equal", Anything, "@ == @", Opcode::Eq),
      primitive("Less", Numbers, "@ < @", Opcode::Lt),
      primitive("LessOrEqual", Numbers, "@ <= @", Opcode::Le),
      mirrored("Greater", "@ < @", Opcode::Lt),
      mirrored("GreaterOrEqual", "@ <= @", Opcode::Le),
      primitive("And", Bools, "math.logical_and(@, @)", Opcode::And),
      primitive("Or", Bools, "math.logical_or(@, @)", Opcode::Or),
      primitive("Xor", Bools, "@ != @", Opcode::Xor),
      primitive("Not", Bools, "!@", Opcode::Not),
      primitive("BitwiseAnd", Integers, "bit_and(@, @)", Opcode::And),
      primitive("BitwiseOr", Integers, "bit_or(@, @)", Opcode::Or),
      primitive("BitwiseXor", Integers, "bit_xor(@, @)", Opcode::Xor),
      function("Reciprocal", "math.reciprocal"),
      function("Round", "math.rint"),
      function("Sinh", "math.sinh"),
      function("Cosh", "math.cosh"),
      function("Asinh", "math.asinh"),
      function("Acosh", "math.acosh"),
      function("Atanh", "math.atanh"),
      function("Sigmoid", "nn.sigmoid"),
      function("Softplus", "nn.softplus"),
      function("Softsign", "onnx.softsign"),
      function("Mish", "onnx.mish"),
      function("HardSwish", "onnx.hard_swish"),
      function("Swish", "onnx.swish", {{"alpha", 1}}),
      function("LeakyRelu", "nn.leaky_relu", {{"alpha", 0.01F}}),
      function("ThresholdedRelu", "onnx.thresholded_relu", {{"alpha", 1}}),
      function("Elu", "nn.elu", {{"alpha", 1}}),
      function("Celu", "onnx.celu", {{"alpha", 1}}),
      function("Selu", "onnx.selu", {{"alpha", 1.67326319F}, {"gamma", 1.05070102F}}),
      function("HardSigmoid", "onnx.hard_sigmoid", {{"alpha", 0.2F}, {"beta", 0.5F}}),
      {"Shrink", importShrink},
      {"Sum", [](Node &node) { return foldLeft(node, "@ + @", Opcode::Add); }},
      {"Max", [](Node &node) { return extreme(node, true); }},
      {"Min", [](Node &node) { return extreme(node, false); }},
      {"Mean", importMean},
      {"Mod", importMod},
      {"Pow", importPow},
      {"Clip", importClip},
      {"Relu", importRelu},
      {"PRelu", importPRelu},
      {"Gelu", importGelu},
      {"IsInf", importIsInf},
      {"IsNaN", importIsNan},
      {"Sign", importSign},
      {"BitShift", importBitShift},
      {"BitwiseNot", importBitwiseNot},
      {"Where", importWhere},
      {"Cast", importCast},
      {"CastLike", importCast},
      {"BitCast", importBitCast},
      {"Dropout", importDropout},
  };
}

} // namespace dslc::onnx

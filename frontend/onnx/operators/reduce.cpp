// Reductions, and other operators that work along axes.
#include "frontend/onnx/operators/common.h"

namespace dslc::onnx {
namespace {

std::string square(const std::string &x) { return cat(x, " * ", x); }
std::string magnitude(const std::string &x) { return cat("abs(", x, ")"); }

struct Reduction {
  explicit Reduction(Node &node)
      : node(node), x(node.input(0)), keepAxes(node.flag("keepdims", true)) {
    axes = checkAxes(node.list("axes", 1).value_or(Sizes{}), x.rank());
    if (!node.flag("noop_with_empty_axes") && axes.empty())
      axes = sequence(0, x.rank());
  }

  Value by(const std::string &operation,
           const std::function<std::string(const std::string &)> &term = nullptr) const {
    return reduce(node, x, axes, keepAxes, operation, term);
  }

  /// Sums and products of a shape's sizes are themselves sizes.
  Value folding(const std::string &operation, std::string_view pattern, ir::Opcode opcode) const {
    if (!(canFold({x}, x.shape) || x.parts) || !ir::isInteger(x.scalar) || x.rank() != 1 ||
        axes.empty() || x.count() == 0)
      return by(operation);
    Value total = partOf(node, x, 0);
    for (int64_t at = 1; at < x.count().value(); ++at)
      total = apply(node, {total, partOf(node, x, at)}, pattern, opcode);
    return reshape(node, total, Shape(keepAxes, 1));
  }

  Node &node;
  Value x;
  bool keepAxes;
  Sizes axes;
};

Operator reduction(std::string_view name, Value (*import)(const Reduction &)) {
  return {name, [=](Node &node) { return import(Reduction(node)); }};
}

/// One that takes integers in double precision, and cuts the fraction off its result.
Operator floatingReduction(std::string_view name, Value (*import)(const Reduction &)) {
  return {name, [=](Node &node) {
            Reduction r(node);
            Scalar scalar = r.x.scalar;
            r.x = ir::isInteger(scalar) ? convert(node, r.x, Scalar::F64) : requireFloating(r.x);
            return convert(node, import(r), scalar);
          }};
}

Value applied(const Reduction &r, const std::string &function, const Value &total) {
  return r.node.like(total, cat(function, "(", total, ")"));
}

Value extreme(const Reduction &r, bool greatest) {
  if (r.x.scalar == Scalar::Bool)
    return r.by(greatest ? "exists" : "all");
  return greatest ? r.folding("max", "max(@, @)", ir::Opcode::Max)
                  : r.folding("min", "min(@, @)", ir::Opcode::Min);
}

Value mean(const Reduction &r) {
  if (ir::isFloat(r.x.scalar))
    return r.by("mean");
  Value wide = convert(r.node, r.x, ir::isSigned(r.x.scalar) ? Scalar::I64 : Scalar::U64);
  Value total = reduce(r.node, wide, r.axes, r.keepAxes, "sum");
  Size count = 1;
  for (int64_t axis : r.axes)
    count = count * r.x.shape[axis];
  std::string quotient = cat(total, " / ", typeName(total.scalar), "(", count.text(), ")");
  return convert(r.node, r.node.like(total, quotient), r.x.scalar);
}

Value logSumExp(const Reduction &r) {
  Node &node = r.node;
  Value x = r.x, top = x;
  for (int64_t axis : r.axes)
    top = node.define(x.scalar, with(top.shape, axis, 1),
                      cat("onnx.greatest_number(", top, ", axis=", axis, ")"), "max");
  Value shift =
      node.like(top, cat("where(abs(", top, ") < inf, ", top, ", zeros_like(", top, "))"), "shift");
  Value total =
      reduce(node, node.like(x, cat("exp(", x, " - ", shift, ")")), r.axes, r.keepAxes, "sum");
  return node.like(total, cat("log(", total, ") + ", reshape(node, shift, total.shape)));
}

Value argExtreme(Node &node, const std::string &function) {
  Value x = node.input(0);
  int64_t axis = x.axis(node.integer("axis", 0));
  Size last = x.shape[axis] - 1;
  node.expect(0 <= last, "its axis is empty");
  bool keepAxes = node.flag("keepdims", true), fromEnd = node.flag("select_last_index");
  if (fromEnd)
    x = reverse(node, x, axis);
  return node.define(Scalar::I64, keepAxes ? with(x.shape, axis, 1) : without(x.shape, axis),
                     cat("int64(", fromEnd ? cat(last, " - ") : "", function, "(", x,
                         ", axis=", axis, keepAxes ? ", keepdims=true))" : "))"));
}

/// Before opset 13 these worked on all the axes from `axis` on, as one.
Operator normalizing(std::string_view name, Value (*along)(Node &, const Value &, int64_t)) {
  return {name, [=](Node &node) {
            Value x = requireFloating(node.input(0));
            int64_t axis = x.axis(node.integer("axis", node.opset < 13 ? 1 : -1));
            if (node.opset >= 13)
              return along(node, x, axis);
            Value rows =
                reshape(node, x, slice(x.shape, 0, axis) + Shape{countOf(slice(x.shape, axis))});
            return reshape(node, along(node, rows, axis), x.shape);
          }};
}

Value softmax(Node &node, const Value &x, int64_t axis) {
  return node.like(x, cat("nn.softmax(", x, ", axis=", axis, ")"));
}

Value logSoftmax(Node &node, const Value &x, int64_t axis) {
  return node.like(x, cat("nn.log_softmax(", x, ", axis=", axis, ")"));
}

Value hardmax(Node &node, const Value &x, int64_t axis) {
  Value best = node.define(Scalar::I64, without(x.shape, axis),
                           cat("int64(argmax(", x, ", axis=", axis, "))"), "best");
  Loops i("i", x.shape);
  return node.define(
      x.scalar, i,
      cat(typeName(x.scalar), "(", best.at(without(i.names, axis)), " == ", i[axis], ")"));
}

Value running(Node &node, const std::string &function) {
  Value x = node.input(0);
  int64_t axis = x.axis(node.knownInteger(1));
  std::string options = cat(node.flag("exclusive") ? ", exclusive=true" : "",
                            node.flag("reverse") ? ", reverse=true" : "");
  // The module stops where a total does not fit. ONNX's wrap.
  bool isShort = ir::isInteger(x.scalar) && ir::byteSize(x.scalar) < 8;
  Value wide = isShort ? convert(node, x, Scalar::I64) : x;
  return convert(node, node.like(wide, cat(function, "(", wide, ", axis=", axis, options, ")")),
                 x.scalar);
}

Value importLpNormalization(Node &node) {
  Value x = requireFloating(node.input(0));
  int64_t p = node.integer("p", 2);
  require(p == 1 || p == 2, "p must be 1 or 2");
  Value total =
      reduce(node, x, {x.axis(node.integer("axis", -1))}, true, "sum", p == 1 ? magnitude : square);
  return node.like(
      x, cat("math.divide_no_nan(", x, ", ", p == 1 ? total.text : cat("sqrt(", total, ")"), ")"));
}

} // namespace

Operators reduceOperators() {
  using R = const Reduction &;
  return {
      reduction("ReduceSum", [](R r) { return r.folding("sum", "@ + @", ir::Opcode::Add); }),
      reduction("ReduceProd", [](R r) { return r.folding("product", "@ * @", ir::Opcode::Mul); }),
      reduction("ReduceMax", [](R r) { return extreme(r, true); }),
      reduction("ReduceMin", [](R r) { return extreme(r, false); }),
      reduction("ReduceSumSquare", [](R r) { return r.by("sum", square); }),
      reduction("ReduceL1", [](R r) { return r.by("sum", magnitude); }),
      floatingReduction("ReduceL2", [](R r) { return applied(r, "sqrt", r.by("sum", square)); }),
      floatingReduction("ReduceLogSum", [](R r) { return applied(r, "log", r.by("sum")); }),
      reduction("ReduceMean", mean),
      floatingReduction("ReduceLogSumExp", logSumExp),
      normalizing("Softmax", softmax),
      normalizing("LogSoftmax", logSoftmax),
      normalizing("Hardmax", hardmax),
      {"ArgMax", [](Node &node) { return argExtreme(node, "argmax"); }},
      {"ArgMin", [](Node &node) { return argExtreme(node, "argmin"); }},
      {"CumSum", [](Node &node) { return running(node, "arrays.cumsum"); }},
      {"CumProd", [](Node &node) { return running(node, "arrays.cumprod"); }},
      {"LpNormalization", importLpNormalization},
  };
}

} // namespace dslc::onnx

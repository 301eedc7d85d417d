#include "frontend/onnx/operators/lifting.h"

#include "frontend/onnx/operators/common.h"

namespace dslc::onnx {
namespace {

using ir::Opcode;

std::string fillIn(std::string_view pattern, const Values &operands) {
  std::string text;
  size_t next = 0;
  for (char c : pattern)
    text += c == '@' ? operands[next++].text : std::string(1, c);
  return text;
}

bool holdsSizes(Scalar scalar) { return scalar == Scalar::I32 || scalar == Scalar::I64; }

Condition broadcasts(const Size &a, const Size &b) {
  return either(equal(a, b), either(equal(a, 1), equal(b, 1)));
}

/// Of two sizes that are known to broadcast.
Size largerOf(Writer &writer, Size a, Size b) {
  if (a == b || a == 1 || b == 1)
    return a == 1 ? b : a;
  if (a.isStatic() || b.isStatic())
    return a.isStatic() ? a : b;
  if (b.text() < a.text())
    std::swap(a, b);
  if (writer.stretchedTo(b).contains(a.text()) || (a.mayBeOne() && !b.mayBeOne()))
    return b;
  if (writer.stretchedTo(a).contains(b.text()) || !a.mayBeOne())
    return a;
  Size larger = choose(equal(a, 1), b, a).natural();
  for (const Size &part : {a, b}) {
    writer.stretchedTo(larger).merge(std::set(writer.stretchedTo(part)));
    writer.stretchedTo(larger).insert(part.text());
  }
  return larger;
}

bool isStretchedTo(Writer &writer, const Size &size, const Size &larger) {
  return !size.isStatic() && !larger.isStatic() && writer.stretchedTo(larger).contains(size.text());
}

std::optional<Size> arithmetic(Opcode opcode, const Size &a, const Size &b) {
  switch (opcode) {
  case Opcode::Neg: return -a;
  case Opcode::Abs: return maxOf(a, -a).natural();
  case Opcode::Add: return a + b;
  case Opcode::Sub: return a - b;
  case Opcode::Mul: return a * b;
  case Opcode::Div: return a / b;
  case Opcode::Rem: return a % b;
  case Opcode::Min: return minOf(a, b);
  case Opcode::Max: return maxOf(a, b);
  default: return std::nullopt;
  }
}

/// What is known of `result`, the operation on these scalars.
Value simplify(Node &node, Value result, const Values &operands, Opcode opcode) {
  if (opcode == Opcode::Select && operands[0].constant)
    return operands[operands[0].constant->asBool() ? 1 : 2];
  if (result.scalar == Scalar::Bool && (opcode == Opcode::And || opcode == Opcode::Or))
    for (const Value &operand : operands)
      if (operand.constant && operand.constant->asBool() == (opcode == Opcode::Or))
        return operand;
  std::optional<Size> a = knownSize(operands.front()), b = knownSize(operands.back());
  if (!a || !b || !a->fitsInt() || !b->fitsInt())
    return result;
  if (opcode == Opcode::Eq || opcode == Opcode::Lt || opcode == Opcode::Le) {
    Condition test = opcode == Opcode::Eq   ? equal(*a, *b)
                     : opcode == Opcode::Lt ? *a < *b
                                            : *a <= *b;
    bool isDecided = test.holds() || test.fails();
    return isDecided ? node.constant(ir::Constant::boolean(test.holds())) : result;
  }
  std::optional<Size> size = arithmetic(opcode, *a, *b);
  if (size && size->isStatic())
    return node.constant(ir::Constant::integer(result.scalar, size->value()));
  if (size && size->fitsInt())
    result.asSize = size;
  return result;
}

} // namespace

Size broadcast(Node &node, const Size &a, const Size &b) {
  return broadcast(node, Shape{a}, Shape{b})[0];
}

Shape broadcast(Node &node, const Shape &a, const Shape &b) {
  Shape result = a.size() < b.size() ? b : a;
  for (auto [size, p, q] : llvm::zip(llvm::reverse(result), llvm::reverse(a), llvm::reverse(b))) {
    if (!isStretchedTo(node.writer, p, q) && !isStretchedTo(node.writer, q, p))
      node.expect(broadcasts(p, q), "the shapes ", a, " and ", b, " do not broadcast");
    size = largerOf(node.writer, p, q);
  }
  return result;
}

Value stretch(Node &node, const Value &x, const Shape &shape) {
  Shape stretched = x.shape;
  for (auto [size, wanted] : llvm::zip(llvm::reverse(stretched), llvm::reverse(shape)))
    if (!size.isStatic() && size.mayBeOne())
      size = wanted;
  if (stretched == x.shape)
    return x;
  return node.define(x.scalar, stretched, cat("onnx.stretch(", x, ", ", braces(stretched), ")"),
                     "stretched");
}

Shape stretchAll(Node &node, Values &operands) {
  Shape shape;
  for (const Value &operand : operands)
    shape = broadcast(node, shape, operand.shape);
  for (Value &operand : operands)
    operand = stretch(node, operand, shape);
  return shape;
}

int64_t broadcastIndex(const Shape &source, const Shape &shape, int64_t flatIndex) {
  int64_t at = 0, stride = 1;
  for (auto [own, whole] : llvm::zip(llvm::reverse(source), llvm::reverse(shape))) {
    at += flatIndex % whole.value() % own.value() * stride;
    stride *= own.value();
    flatIndex /= whole.value();
  }
  return at;
}

Value lift(Node &node, Values operands, std::string_view pattern, std::string_view wish) {
  requireSameType(operands);
  Shape shape = stretchAll(node, operands);
  return node.define(operands[0].scalar, shape, fillIn(pattern, operands), wish);
}

Value apply(Node &node, Values operands, std::string_view pattern, Opcode opcode) {
  Shape shape = stretchAll(node, operands);
  bool compares = (ir::infoOf(opcode).traits & ir::Compares) != 0;
  Scalar scalar = compares ? Scalar::Bool : operands.back().scalar;
  require(operands.back().scalar != Scalar::Str || opcode == Opcode::Eq || opcode == Opcode::Select,
          "it does not take strings");
  bool divides = (opcode == Opcode::Div || opcode == Opcode::Rem) && !ir::isFloat(scalar);
  if (canFold(operands, shape))
    return node.constant(tabulate(scalar, sizesOf(shape), [&](int64_t at) {
      llvm::SmallVector<ir::Constant, 3> elements;
      for (const Value &x : operands)
        elements.push_back(elementOf(*x.constant, broadcastIndex(x.shape, shape, at)));
      require(!divides || elements[1].asInteger() != 0, "it divides by zero");
      return ir::evaluateScalar(opcode, scalar, elements);
    }));

  Value result = node.define(scalar, shape, fillIn(pattern, operands));
  if (shape.empty())
    return simplify(node, result, operands, opcode);
  if (!areShort(operands, shape) || llvm::none_of(operands, hasParts))
    return result;
  return withParts(node, result, [&](int64_t at) {
    Values parts;
    for (const Value &x : operands)
      parts.push_back(partOf(node, x, broadcastIndex(x.shape, shape, at)));
    return apply(node, parts, pattern, opcode);
  });
}

Value convert(Node &node, const Value &x, Scalar to) {
  if (x.scalar == to)
    return x;
  require(x.scalar != Scalar::Str && to != Scalar::Str,
          "strings do not convert to or from numbers");
  if (canFold({x}, x.shape))
    return node.constant(tabulate(to, sizesOf(x.shape), [&](int64_t at) {
      return ir::evaluateScalar(Opcode::Convert, to, {elementOf(*x.constant, at)});
    }));
  Value result = node.define(to, x.shape,
                             to == Scalar::Bool ? cat(x, " != 0") : cat(typeName(to), "(", x, ")"));
  if (holdsSizes(to))
    result.asSize = x.asSize;
  if (!x.parts)
    return result;
  return withParts(node, result, [&](int64_t at) { return convert(node, (*x.parts)[at], to); });
}

} // namespace dslc::onnx

// The operators that combine whole tensors or sequences.
#include "frontend/check/operations.h"
#include "frontend/check/values/wider.h"

namespace dslc::checker {

using ast::Operator;

namespace {

/// Sums the last `axes` axes of `a` against the first of `b`.
Value contract(Context &c, const Call &call, const Value &a, const Value &b, int axes) {
  llvm::ArrayRef<int64_t> left = a.type.shape, right = b.type.shape;
  if (a.type.rank() < axes || b.type.rank() < axes)
    return cannotApply(
        c, call,
        "each needs at least " + counted(axes, "axis", "axes") +
            (axes == 2 && a.type.isInteger() ? "; a slice is written t[a..<b]" : ""));
  if (left.take_back(axes) != right.take_front(axes))
    return cannotApply(c, call,
                       "the first ends with " + shapeText(left.take_back(axes)) +
                           ", but the second starts with " + shapeText(right.take_front(axes)));
  ir::Shape shape(left.drop_back(axes));
  size_t rows = shape.size();
  llvm::append_range(shape, right.drop_front(axes));
  // A matrix product need only be as accurate as BLAS.
  ir::Attributes sum{.flags = shape.empty() ? 0U : ir::Unsplit, .combine = {ir::Combine::Add}};
  return tabulate(c, shape, call.range, [&](ir::ValueRange outer) {
    auto term = [&](ir::ValueRange inner) {
      ir::Value *x = c.b.extract(a.leaf(), ir::join({outer.take_front(rows), inner}));
      ir::Value *y = c.b.extract(b.leaf(), ir::join({inner, outer.drop_front(rows)}));
      return ir::Values{c.b.apply(ir::Opcode::Mul, {x, y},
                                  shape.empty() || axes == 0 ? 0U : ir::Bilinear | ir::Fusable)};
    };
    return Value::of(c.b.map(c.b.integers(left.take_back(axes)), term, sum)[0]);
  });
}

Value cross(Context &c, const Call &call, const Value &u, const Value &v) {
  if (u.type != v.type || u.type.rank() != 1 || u.type.shape[0] < 2 || u.type.shape[0] > 3)
    return cannotApply(c, call, "it takes two vectors of length 3, or two of length 2");
  auto minor = [&](int i, int j) {
    ir::Value *first = c.b.mul(c.b.element(u.leaf(), {i}), c.b.element(v.leaf(), {j}));
    return c.b.sub(first, c.b.mul(c.b.element(u.leaf(), {j}), c.b.element(v.leaf(), {i})));
  };
  if (u.type.shape[0] == 2)
    return Value::of(minor(0, 1));
  return Value::of(c.b.array({minor(1, 2), minor(2, 0), minor(0, 1)}));
}

/// Joins two arrays on their first axis. Short ones stay static, so that they can serve as indices.
ir::Value *append(Context &c, ir::Value *first, ir::Value *second) {
  constexpr int64_t longestStatic = 64;
  if (!first->type.isStatic() || !second->type.isStatic() ||
      first->type.shape[0] + second->type.shape[0] > longestStatic)
    return c.b.append(first, second);
  ir::Values parts;
  for (ir::Value *whole : {first, second})
    for (int64_t i = 0; i < whole->type.shape[0]; ++i)
      parts.push_back(c.b.element(whole, {i}));
  return parts.empty() ? first : c.b.array(parts);
}

/// Sums of products of short integers are taken in 64 bits, since nearly any would wrap. A matrix
/// product of 32-bit integers is not: quantised networks spend their time there.
Scalar summedAs(Scalar scalar, bool givesScalar = false) {
  if (!ir::isInteger(scalar) || ir::byteSize(scalar) > (givesScalar ? 4 : 2))
    return scalar;
  return scalar == Scalar::U32 ? Scalar::U64 : Scalar::I64;
}

Value sumOfProducts(Context &c, const Value &sum, Scalar factors) {
  if (!sum || sum.type.scalar == factors)
    return sum;
  return totalOf(c, sum.leaf(),
                 coercesTo(factors, c.aliases.integer) ? c.aliases.integer : factors);
}

int sequenceDepth(const Type &type) {
  return type.is(Kind::Sequence) ? 1 + sequenceDepth(type.element()) : 0;
}

} // namespace

Value product(Context &c, Operator op, const Call &call) {
  if (anyField(call.arguments))
    return liftOverFields(c, call, [op, call](Context &c, Arguments values) {
      return product(c, op, call.with(values));
    });
  std::vector<Value> factors = call.arguments;
  adaptLiterals(c, factors);
  if (!factors[0].type.isNumericTensor() || !factors[1].type.isNumericTensor())
    return cannotApply(c, call, "it takes tensors of numbers");
  auto scalar = commonScalar(c, factors[0].type.scalar, factors[1].type.scalar);
  if (!scalar)
    return cannotApply(c, call, "no integer type holds both");
  bool sums = op == Operator::Dot || op == Operator::DoubleDot;
  int axes = op == Operator::Outer ? 0 : op == Operator::Dot ? 1 : 2;
  bool givesScalar = factors[0].type.rank() + factors[1].type.rank() == 2 * axes;
  Scalar working = sums ? summedAs(*scalar, givesScalar) : *scalar;
  Value a = withElements(c, factors[0], working), b = withElements(c, factors[1], working);
  if (op == Operator::Cross)
    return cross(c, call, a, b);
  return sumOfProducts(c, contract(c, call, a, b, axes), *scalar);
}

/// NumPy's rules: a vector counts as a row or a column, and the leading axes broadcast.
Value matmul(Context &c, const Call &call) {
  std::vector<Value> factors = call.arguments;
  adaptLiterals(c, factors);
  const Type &left = factors[0].type, &right = factors[1].type;
  if (!left.isNumericTensor() || !right.isNumericTensor() || left.isScalar() || right.isScalar() ||
      right.rank() <= 2)
    return product(c, Operator::Dot, call);
  int64_t inner = right.shape[right.rank() - 2];
  if (left.shape.back() != inner)
    return cannotApply(c, call,
                       "the first has " + counted(left.shape.back(), "column") +
                           ", but the second has " + counted(inner, "row"));
  size_t rows = left.rank() > 1 ? 1 : 0;
  auto leftBatch = llvm::ArrayRef(left.shape).drop_back(rows + 1);
  auto rightBatch = llvm::ArrayRef(right.shape).drop_back(2);
  auto shape = broadcastShape(leftBatch, rightBatch);
  auto scalar = commonScalar(c, left.scalar, right.scalar);
  if (!shape || !scalar)
    return cannotApply(
        c, call, shape ? "no integer type holds both" : "their leading axes do not broadcast");
  if (rows != 0)
    shape->push_back(left.shape[left.rank() - 2]);
  shape->push_back(right.shape.back());
  ir::Value *a = c.b.convertAll(factors[0].leaf(), summedAs(*scalar)),
            *b = c.b.convertAll(factors[1].leaf(), summedAs(*scalar));
  Value sums = tabulate(c, *shape, call.range, [&](ir::ValueRange index) {
    ir::ValueRange batch = index.drop_back(rows + 1), row = index.drop_back().take_back(rows);
    auto term = [&](ir::ValueRange k) {
      ir::Value *x = c.b.extract(a, ir::join({broadcastIndex(c, leftBatch, batch), row, k}));
      ir::Value *y =
          c.b.extract(b, ir::join({broadcastIndex(c, rightBatch, batch), k, index.back()}));
      return ir::Values{c.b.apply(ir::Opcode::Mul, {x, y}, ir::Bilinear | ir::Fusable)};
    };
    return Value::of(
        c.b.map({c.b.i32(inner)}, term, {.flags = ir::Unsplit, .combine = {ir::Combine::Add}})[0]);
  });
  return sumOfProducts(c, sums, *scalar);
}

Value concatenate(Context &c, const Call &call) {
  std::vector<Value> sides = call.arguments;
  int depth = std::max(sequenceDepth(sides[0].type), sequenceDepth(sides[1].type));
  if (depth == 0)
    return cannotApply(c, call,
                       llvm::Twine("one operand must be a sequence") +
                           (sides[0].type.rank() > 0 && sides[0].is(Kind::Tensor)
                                ? "; the matrix product is '•', or matmul"
                                : ""));
  auto isEmpty = [](const Value &side) {
    return side.is(Kind::Sequence) && side.type.element().is(Kind::Unknown);
  };
  std::vector<Type> candidates;
  for (Value &side : sides) {
    if (isEmpty(side))
      continue;
    if (sequenceDepth(side.type) == depth) {
      candidates.push_back(side.type.element());
      continue;
    }
    if (!checkElementType(c, side.type, side.range))
      return {};
    auto operands = std::make_shared<std::vector<Value>>(1, side);
    side = stack(c, Kind::Sequence, side.type, {side});
    side.operands = operands;
  }
  for (const Value &side : sides)
    if (!isEmpty(side))
      candidates.push_back(side.type.element());
  if (candidates.empty())
    return sides[0];
  for (const Type &element : candidates) {
    Value result{Type::sequence(element)};
    auto first = tryCoerce(c, sides[0], result.type), second = tryCoerce(c, sides[1], result.type);
    if (!first || !second)
      continue;
    for (auto [a, b] : llvm::zip(first->leaves, second->leaves))
      result.leaves.push_back(append(c, a, b));
    return result;
  }
  return cannotApply(c, call, "their elements differ in type");
}

} // namespace dslc::checker

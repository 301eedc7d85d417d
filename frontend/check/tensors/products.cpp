// The operators that combine whole tensors or sequences.
#include "frontend/check/operations.h"
#include "frontend/check/values/wider.h"

namespace dslc::checker {

using ast::Operator;

namespace {

/// A product of two arrays with elements of one type.
using Multiply = llvm::function_ref<Value(ir::Value *, ir::Value *)>;

/// In float64, which holds that of the least integer.
ir::Value *greatestMagnitude(Emitter &b, ir::Value *array) {
  Scalar scalar = array->type.scalar;
  ir::Values ends =
      b.map(b.extents(array),
            [&](ir::ValueRange index) { return ir::Values(2, b.extract(array, index)); },
            {.combine = {ir::Combine::Min, ir::Combine::Max}});
  ir::Value *zero = b.integer(scalar, 0);
  return b.max(b.neg(b.convert(b.min(ends[0], zero), Scalar::F64)),
               b.convert(b.max(ends[1], zero), Scalar::F64));
}

/// Applies a product whose sums have these extents. Of integers it gives a total, which is computed
/// in 32 bits where no sum can leave them.
Value sumOfProducts(Context &c, ir::Value *x, ir::Value *y, ir::ValueRange summed,
                    Multiply multiply) {
  Emitter &b = c.b;
  Scalar scalar = x->type.scalar;
  if (ir::isFloat(scalar) || summed.empty())
    return multiply(x, y);
  auto in = [&](Scalar working) {
    return multiply(b.convertAll(x, working), b.convertAll(y, working)).leaves;
  };
  int bits = 8 * ir::byteSize(scalar);
  Scalar wide = ir::isUnsigned(scalar) && bits >= 32 ? Scalar::U64 : Scalar::I64;
  ir::Value *terms = b.elementCount(summed);
  auto tested = [&] {
    ir::Values sums = in(wide);
    return sums.empty() ? sums : ir::Values{unwrapped(c, sums[0], in(Scalar::F64)[0])};
  };
  ir::Values sums;
  if (bits < 32) {
    bool staysShort = bits == 8 && terms->integer().value_or(INT32_MAX) <= INT32_MAX >> 16;
    sums = in(staysShort ? Scalar::I32 : wide);
  } else if (std::min(x->type.rank(), y->type.rank()) <= std::ssize(summed)) {
    sums = tested();
  } else {
    // Beside a product of matrices, a look at each factor costs little.
    ir::Value *bound = b.mul(b.mul(greatestMagnitude(b, x), greatestMagnitude(b, y)),
                             b.convert(terms, Scalar::F64));
    auto quick = [&] {
      ir::Values narrow = in(Scalar::I32);
      return narrow.empty() ? narrow : ir::Values{b.convertAll(narrow[0], wide)};
    };
    sums = b.ifElse(b.le(bound, b.real(Scalar::F64, INT32_MAX)), quick, tested);
  }
  if (sums.empty())
    return {};
  Scalar result = coercesTo(scalar, c.aliases.integer) ? c.aliases.integer : scalar;
  bool widens = coercesTo(sums[0]->type.scalar, result);
  return totalOf(c, widens ? b.convertAll(sums[0], result) : sums[0], result);
}

/// Sums the last `axes` axes of `a` against the first of `b`.
Value contract(Context &c, const Call &call, const Value &a, const Value &b, int axes) {
  if (a.type.rank() < axes || b.type.rank() < axes)
    return cannotApply(
        c, call,
        "each needs at least " + counted(axes, "axis", "axes") +
            (axes == 2 && a.type.isInteger() ? "; a slice is written t[a..<b]" : ""));
  ir::Values left = c.b.extents(a.leaf()), right = c.b.extents(b.leaf()), summed;
  size_t rows = left.size() - axes;
  Agreement agreement(c);
  for (int axis = 0; axis < axes; ++axis)
    if (!summed.emplace_back(agreement.of(left[rows + axis], right[axis])))
      return cannotApply(c, call,
                         "the first ends with " +
                             shapeText(llvm::ArrayRef(a.type.shape).take_back(axes)) +
                             ", but the second starts with " +
                             shapeText(llvm::ArrayRef(b.type.shape).take_front(axes)));
  agreement.check(call, "the axes that are summed differ in length");
  ir::Values extents =
      ir::join({ir::ValueRange(left).take_front(rows), ir::ValueRange(right).drop_front(axes)});
  // A matrix product need only be as accurate as BLAS.
  ir::Attributes sum{.flags = extents.empty() ? 0U : ir::Unsplit, .combine = {ir::Combine::Add}};
  unsigned flags = extents.empty() || axes == 0 ? 0U : ir::Bilinear | ir::Fusable;
  return sumOfProducts(c, a.leaf(), b.leaf(), summed, [&](ir::Value *first, ir::Value *second) {
    return tabulate(c, extents, call.range, [&](ir::ValueRange outer) {
      auto term = [&](ir::ValueRange inner) {
        ir::Value *x = c.b.extract(first, ir::join({outer.take_front(rows), inner}));
        ir::Value *y = c.b.extract(second, ir::join({inner, outer.drop_front(rows)}));
        return ir::Values{c.b.apply(ir::Opcode::Mul, {x, y}, flags)};
      };
      return Value::of(c.b.map(summed, term, sum)[0]);
    });
  });
}

Value cross(Context &c, const Call &call, Value u, Value v) {
  const Type &known = isStatic(u.type.shape) ? u.type : v.type;
  if (canAgree(u.type.shape, v.type.shape))
    for (Value *vector : {&u, &v})
      *vector = withShapeOf(c, *vector, known, "an operand of '×'");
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
      first->type.element() != second->type.element() ||
      first->type.shape[0] + second->type.shape[0] > longestStatic)
    return appendRows(c, first, second);
  ir::Values parts;
  for (ir::Value *whole : {first, second})
    for (int64_t i = 0; i < whole->type.shape[0]; ++i)
      parts.push_back(c.b.element(whole, {i}));
  return parts.empty() ? first : c.b.array(parts);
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
  std::vector<Value> factors = withoutHalves(c, call).arguments;
  adaptLiterals(c, factors);
  if (!factors[0].type.isNumericTensor() || !factors[1].type.isNumericTensor())
    return cannotApply(c, call, "it takes tensors of numbers");
  auto scalar = commonScalar(c, factors[0].type.scalar, factors[1].type.scalar);
  if (!scalar)
    return cannotApply(c, call, "no integer type holds both");
  Value a = withElements(c, factors[0], *scalar), b = withElements(c, factors[1], *scalar);
  if (op == Operator::Cross)
    return cross(c, call, a, b);
  return contract(c, call, a, b, op == Operator::Outer ? 0 : op == Operator::Dot ? 1 : 2);
}

/// NumPy's rules: a vector counts as a row or a column, and the leading axes broadcast.
Value matmul(Context &c, const Call &call) {
  std::vector<Value> factors = withoutHalves(c, call).arguments;
  adaptLiterals(c, factors);
  const Type &left = factors[0].type, &right = factors[1].type;
  if (!left.isNumericTensor() || !right.isNumericTensor() || left.isScalar() || right.isScalar() ||
      right.rank() <= 2)
    return product(c, Operator::Dot, call);
  ir::Values first = c.b.extents(factors[0].leaf()), second = c.b.extents(factors[1].leaf());
  Agreement agreement(c);
  ir::Value *inner = agreement.of(first.back(), second[right.rank() - 2]);
  if (!inner)
    return cannotApply(c, call,
                       "the first has " + counted(left.shape.back(), "column") +
                           ", but the second has " + counted(right.shape[right.rank() - 2], "row"));
  agreement.check(call, "the columns of the first are not as many as the rows of the second");
  size_t rows = left.rank() > 1 ? 1 : 0;
  auto extents = agreement.broadcast(ir::ValueRange(first).drop_back(rows + 1),
                                     ir::ValueRange(second).drop_back(2));
  auto scalar = commonScalar(c, left.scalar, right.scalar);
  if (!extents || !scalar)
    return cannotApply(
        c, call, extents ? "no integer type holds both" : "their leading axes do not broadcast");
  agreement.check(call, "their leading axes do not broadcast");
  if (rows != 0)
    extents->push_back(first[left.rank() - 2]);
  extents->push_back(second.back());
  auto leftBatch = llvm::ArrayRef(left.shape).drop_back(rows + 1);
  auto rightBatch = llvm::ArrayRef(right.shape).drop_back(2);
  auto multiply = [&](ir::Value *a, ir::Value *b) {
    return tabulate(c, *extents, call.range, [&](ir::ValueRange index) {
      ir::ValueRange batch = index.drop_back(rows + 1), row = index.drop_back().take_back(rows);
      auto term = [&](ir::ValueRange k) {
        ir::Value *x = c.b.extract(a, ir::join({broadcastIndex(c, leftBatch, batch), row, k}));
        ir::Value *y =
            c.b.extract(b, ir::join({broadcastIndex(c, rightBatch, batch), k, index.back()}));
        return ir::Values{c.b.apply(ir::Opcode::Mul, {x, y}, ir::Bilinear | ir::Fusable)};
      };
      return Value::of(
          c.b.map({inner}, term, {.flags = ir::Unsplit, .combine = {ir::Combine::Add}})[0]);
    });
  };
  ir::Value *a = c.b.convertAll(factors[0].leaf(), *scalar);
  return sumOfProducts(c, a, c.b.convertAll(factors[1].leaf(), *scalar), {inner}, multiply);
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

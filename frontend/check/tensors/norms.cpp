#include "frontend/check/tensors/norms.h"

#include "frontend/check/operations.h"
#include "ir/analysis.h"

#include <cmath>
#include <limits>

namespace dslc::checker {

using ir::Opcode;

namespace {

/// How far a product is searched for lengths.
constexpr int deepestFactor = 6;

ir::Value *number(Emitter &b, const ir::Value *model, double value) {
  return b.real(model->type.scalar, value);
}

ir::Value *isZero(Emitter &b, ir::Value *x) { return b.eq(x, number(b, x, 0)); }

ir::Value *sumOver(Emitter &b, ir::Value *tensor,
                   llvm::function_ref<ir::Value *(ir::Value *)> term) {
  return b.reduce(ir::Combine::Add, b.extents(tensor), [&](ir::ValueRange index) {
    return ir::Values{term(b.extract(tensor, index))};
  })[0];
}

ir::Value *sumOfSquares(Emitter &b, ir::Value *tensor, ir::Value *scale = nullptr) {
  return sumOver(b, tensor, [&](ir::Value *x) {
    x = scale ? b.mul(x, scale) : x;
    return b.mul(x, x);
  });
}

/// `usual`, unless the sum of squares has overflowed or underflowed. Then it is what `rescaled`
/// makes of a power of two that brings the tensor into range.
ir::Values unlessOutOfRange(Emitter &b, ir::Value *squares, const ir::Values &usual,
                            llvm::function_ref<ir::Values(ir::Value *)> rescaled) {
  bool isSingle = squares->type.scalar == Scalar::F32;
  ir::Value *leastNormal = number(b, squares, isSingle ? 0x1p-126 : 0x1p-1022);
  // Times zero, an infinity is NaN, so one comparison tests both ends.
  ir::Value *isInRange = b.le(leastNormal, b.mulAdd(squares, number(b, squares, 0), squares));
  auto careful = [&] {
    double factor = isSingle ? 0x1p100 : 0x1p600;
    ir::Value *up = number(b, squares, factor), *down = number(b, squares, 1 / factor);
    return rescaled(b.select(b.lt(squares, leastNormal), up, down));
  };
  ir::Values results = b.ifElse(isInRange, [&] { return usual; }, careful);
  results[0]->op->attributes.likelihood = 1;
  return results;
}

/// A second look at a large tensor that is being computed would force it into memory. No square
/// of a float32 is out of the range of a float64.
bool isSummedInFloat64(const ir::Value *tensor) {
  return tensor->type.scalar == Scalar::F32 && tensor->type.count() > 16 &&
         tensor->definedBy(Opcode::Map);
}

/// Zero at zero, where each derivative is NaN.
ir::Value *undefinedSlope(Emitter &b, ir::Value *x) {
  ir::Value *curve = b.div(x, b.sub(number(b, x, 1), x)); // none of whose derivatives vanishes
  return b.apply(Opcode::Scale, {curve, number(b, x, std::numeric_limits<double>::quiet_NaN())});
}

/// Nested derivatives look after each root that may be zero, which `withCorner` makes needless.
ir::Value *rootOfSquares(Context &c, ir::Value *squares) {
  Emitter &b = c.b;
  if (c.derivativeOrder() < 2)
    return b.apply(Opcode::Sqrt, {squares});
  ir::Value *vanishes = isZero(b, squares);
  ir::Value *root = b.apply(Opcode::Sqrt, {b.select(vanishes, number(b, squares, 1), squares)});
  return b.select(vanishes, number(b, squares, 0), root);
}

/// At zero a length has the slope 0, which is right for every smooth function of it. Higher
/// derivatives of such a function cannot be had by the chain rule.
ir::Value *withCorner(Context &c, ir::Value *length, ir::Value *tensor) {
  Emitter &b = c.b;
  if (c.derivativeOrder() == 0)
    return length;
  auto undefined = [&](ir::Value *x) { return undefinedSlope(b, x); };
  ir::Value *atZero =
      c.derivativeOrder() == 1 ? number(b, length, 0) : sumOver(b, tensor, undefined);
  return b.select(isZero(b, length), atZero, length);
}

/// For the value of a variable: what was lately assigned to it in the same block, or else its first
/// reading since it may have changed. Any other value stands for itself.
const ir::Value *original(const ir::Value *value) {
  constexpr int farthest = 200;
  const ir::Op *reading = value->definedBy(Opcode::Get);
  if (!reading)
    return value;
  const auto &ops = reading->parent->ops;
  auto place =
      std::find_if(ops.rbegin(), ops.rend(), [&](auto &op) { return op.get() == reading; });
  const ir::Value *cell = reading->operands[0];
  for (int steps = 0; place != ops.rend() && steps < farthest; ++place, ++steps) {
    const ir::Op &op = **place;
    if (&op == cell->op || (op.opcode == Opcode::Set && op.operands[0] == cell))
      return op.operands.back();
    if (op.opcode == Opcode::Get && op.operands[0] == cell)
      value = op.result();
    else if (!op.regions.empty() && (ir::effectsOf(op) & ir::Writes))
      break;
  }
  return value;
}

/// Whether two values are computed alike from the same values.
class Comparison {
public:
  bool operator()(const ir::Value *a, const ir::Value *b) {
    a = original(a);
    b = original(b);
    if (a == b || equals_.lookup(a) == b)
      return true;
    const ir::Op *first = a->op, *second = b->op;
    if (--steps_ < 0 || !first || !second || first->opcode != second->opcode ||
        a->position != b->position || a->type != b->type ||
        first->attributes != second->attributes || !isComparable(*first) ||
        !all(first->operands, second->operands))
      return false;
    for (auto [one, other] : llvm::zip(first->regions, second->regions)) {
      for (auto [argument, counterpart] : llvm::zip(one->arguments, other->arguments))
        equals_[argument] = counterpart;
      if (!all(one->yields, other->yields))
        return false;
    }
    equals_[a] = b;
    return true;
  }

private:
  static bool isComparable(const ir::Op &op) {
    return op.is(ir::Elementwise) ||
           llvm::is_contained({Opcode::Const, Opcode::Array, Opcode::Extract, Opcode::Extent,
                               Opcode::Reshape, Opcode::Map, Opcode::If, Opcode::Probe},
                              op.opcode);
  }
  bool all(ir::ValueRange a, ir::ValueRange b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), std::ref(*this));
  }

  llvm::DenseMap<const ir::Value *, const ir::Value *> equals_;
  int steps_ = 2000;
};

/// The operands of which a value is a multiple.
ir::ValueRange factorsOf(const ir::Value *value) {
  if (const ir::Op *product = value->definedBy(Opcode::Mul))
    return product->operands;
  for (Opcode opcode : {Opcode::Div, Opcode::Neg, Opcode::Convert})
    if (const ir::Op *op = value->definedBy(opcode))
      return ir::ValueRange(op->operands).take_front();
  return {};
}

/// Looking into variables takes time, and matters only from the second order on.
const ir::Value *lengthBehind(const Context &c, const ir::Value *value) {
  return c.derivativeOrder() > 1 ? original(value) : value;
}

bool hasSquare(const Context &c, const ir::Value *value) {
  value = lengthBehind(c, value);
  const ir::Op *element = value->definedBy(Opcode::Extract);
  return c.squares.contains(value) || (element && hasSquare(c, element->operands[0]));
}

Square squareOf(Context &c, const ir::Value *length) {
  length = lengthBehind(c, length);
  if (c.squares.contains(length))
    return c.squares.lookup(length);
  Square whole = squareOf(c, length->op->operands[0]);
  return {c.b.extract(whole.value, length->op->operandsFrom(1)), whole.isSteep};
}

/// The lengths and roots among the factors of a product.
void addLengths(const Context &c, ir::Value *value, ir::Values &lengths, int depth = 0) {
  if (hasSquare(c, value))
    lengths.push_back(value);
  else if (depth < deepestFactor)
    for (ir::Value *factor : factorsOf(value))
      addLengths(c, factor, lengths, depth + 1);
}

/// The product with 1 in place of one of its factors, or null if it lacks that one.
ir::Value *without(Emitter &b, ir::Value *product, const ir::Value *factor, int depth = 0) {
  if (product == factor)
    return number(b, factor, 1);
  if (depth == deepestFactor)
    return nullptr;
  for (auto [position, part] : llvm::enumerate(factorsOf(product)))
    if (ir::Value *rest = without(b, part, factor, depth + 1)) {
      ir::Values operands = product->op->operands;
      operands[position] = rest;
      return b.create(product->op->opcode, operands, {product->type})[0];
    }
  return nullptr;
}

/// The square of `length`, times the other factors of `a` and `b`.
ir::Value *timesSquare(Context &c, ir::Value *a, ir::Value *b, ir::Value *length) {
  ir::Value *square = c.b.convert(squareOf(c, length).value, a->type.scalar);
  return c.b.mul(c.b.mul(a, b), square);
}

ir::Value *multiply(Context &c, ir::Value *x, ir::Value *y) {
  Emitter &b = c.b;
  ir::Value *product = b.mul(x, y);
  ir::Values left, right;
  addLengths(c, x, left);
  addLengths(c, y, right);
  for (ir::Value *first : left)
    for (ir::Value *second : right)
      if (Comparison()(first, second)) {
        ir::Value *rest = without(b, x, first);
        ir::Value *smooth = timesSquare(c, rest, without(b, y, second), first);
        return b.select(isZero(b, first), smooth, product);
      }
  return product;
}

ir::Value *power(Context &c, Opcode opcode, ir::Value *base, ir::Value *exponent) {
  Emitter &b = c.b;
  ir::Value *usual = b.apply(opcode, {base, exponent});
  std::optional<Square> square = smoothSquareOf(c, base);
  if (!square)
    return usual;
  ir::Value *p = b.convert(exponent, base->type.scalar), *half = b.mul(p, number(b, p, 0.5));
  ir::Value *times = b.convert(half, Scalar::I32);
  ir::Value *isEven = b.both(b.lt(b.i32(0), times), b.eq(b.convert(times, p->type.scalar), half));
  // Past the order of the derivative, any power is flat at zero.
  ir::Value *isFlat = b.lt(number(b, p, c.derivativeOrder() * (square->isSteep ? 2 : 1)), p);
  ir::Value *atZero = b.select(isEven, b.apply(Opcode::PowInt, {square->value, times}),
                               b.select(isFlat, number(b, p, 0), usual));
  return b.select(isZero(b, base), atZero, usual);
}

/// At zero it is a series in the square, as long as the derivatives need.
ir::Value *cosine(Context &c, ir::Value *x) {
  Emitter &b = c.b;
  ir::Value *usual = b.apply(Opcode::Cos, {x});
  std::optional<Square> square = smoothSquareOf(c, x);
  if (!square)
    return usual;
  ir::Value *one = number(b, x, 1), *series = one;
  for (int k = 2 * c.derivativeOrder(); k > 0; k -= 2)
    series = b.sub(one, b.div(b.mul(square->value, series), number(b, x, k * (k - 1))));
  return b.select(isZero(b, x), series, usual);
}

/// The least, or else the greatest, of the numbers whose root rounds to `root`.
template <typename T> T outermostSquare(T root, bool least) {
  T outward = least ? 0 : std::numeric_limits<T>::infinity(), square = root * root;
  while (std::sqrt(std::nextafter(square, outward)) == root)
    square = std::nextafter(square, outward);
  return square;
}

} // namespace

Value norm(Context &c, const Call &given) {
  Call call = withoutHalves(c, given);
  if (anyField(call.arguments))
    return liftOverFields(
        c, call, [call](Context &c, Arguments values) { return norm(c, call.with(values)); });
  if (!call.arguments[0].type.isNumericTensor())
    return cannotApply(c, call, "it takes a number or a tensor, and abs works on each element");
  if (call.arguments[0].type.isScalar())
    return Value::of(applyWithCorners(c, Opcode::Abs, {call.arguments[0].leaf()}));
  Emitter &b = c.b;
  ir::Value *tensor = withFloatElements(c, call.arguments[0]).leaf();
  Scalar scalar = tensor->type.scalar;
  bool widens = isSummedInFloat64(tensor);
  ir::Value *squares = sumOfSquares(b, widens ? b.convertAll(tensor, Scalar::F64) : tensor);
  ir::Value *length = b.convert(rootOfSquares(c, squares), scalar);
  if (!widens)
    length = unlessOutOfRange(b, squares, {length}, [&](ir::Value *scale) {
      return ir::Values{b.div(rootOfSquares(c, sumOfSquares(b, tensor, scale)), scale)};
    })[0];
  length = withCorner(c, length, tensor);
  c.squares[length] = {.value = b.convert(squares, scalar), .isRadicand = !widens};
  return Value::of(length);
}

Value normalized(Context &c, const Value &tensor) {
  Emitter &b = c.b;
  ir::Value *x = tensor.leaf(), *one = number(b, x, 1), *squares = sumOfSquares(b, x);
  auto inverseRoot = [&](ir::Value *sum) { return b.div(one, b.apply(Opcode::Sqrt, {sum})); };
  ir::Values factors =
      unlessOutOfRange(b, squares, {one, inverseRoot(squares)}, [&](ir::Value *scale) {
        return ir::Values{scale, inverseRoot(sumOfSquares(b, x, scale))};
      });
  return Value::of(b.map(b.extents(x), [&](ir::ValueRange index) {
    return ir::Values{b.mul(b.mul(b.extract(x, index), factors[0]), factors[1])};
  })[0]);
}

ir::Value *applyWithCorners(Context &c, Opcode opcode, ir::ValueRange operands) {
  Emitter &b = c.b;
  ir::Value *x = operands[0];
  bool isPower = opcode == Opcode::Pow || opcode == Opcode::PowInt;
  const ir::Constant *exponent = isPower ? operands[1]->constant() : nullptr;
  if (exponent && exponent->asReal() == 2 && c.squares.contains(x) && !c.squares[x].isSteep)
    return c.squares[x].value;
  if (c.derivativeOrder() == 0 || !ir::isFloat(x->type.scalar))
    return b.apply(opcode, operands);
  if (isPower)
    return power(c, opcode, x, operands[1]);
  if (opcode == Opcode::Mul)
    return multiply(c, x, operands[1]);
  if (opcode == Opcode::Cos)
    return cosine(c, x);
  ir::Value *result = b.apply(opcode, operands);
  if (opcode == Opcode::Sqrt) {
    c.squares[result] = {x, /*isSteep=*/true};
  } else if (opcode == Opcode::Abs && c.derivativeOrder() > 1) {
    result = withCorner(c, result, x);
    c.squares[result] = {b.mul(x, x)};
  }
  return result;
}

ir::Value *ordered(Context &c, Opcode opcode, ir::Value *left, ir::Value *right) {
  bool boundsAbove = right->constant() != nullptr;
  const ir::Constant *bound = (boundsAbove ? right : left)->constant();
  Square square = c.squares.lookup(boundsAbove ? left : right);
  // Within these limits, a sum of squares that is out of range is on the same side as the length.
  if (!bound || !square.isRadicand || c.derivativeOrder() > 0 || !(bound->asReal() > 0x1p-50) ||
      bound->asReal() > 0x1p50)
    return c.b.apply(opcode, {left, right});
  bool wantsLeast = boundsAbove == (opcode == Opcode::Lt);
  ir::Value *limit = number(c.b, left,
                            left->type.scalar == Scalar::F32
                                ? outermostSquare(static_cast<float>(bound->asReal()), wantsLeast)
                                : outermostSquare(bound->asReal(), wantsLeast));
  return boundsAbove ? c.b.apply(opcode, {square.value, limit})
                     : c.b.apply(opcode, {limit, square.value});
}

std::optional<Square> smoothSquareOf(Context &c, ir::Value *value) {
  ir::Values lengths;
  addLengths(c, value, lengths);
  if (lengths.empty())
    return std::nullopt;
  ir::Value *rest = without(c.b, value, lengths[0]);
  return Square{timesSquare(c, rest, rest, lengths[0]), squareOf(c, lengths[0]).isSteep};
}

} // namespace dslc::checker

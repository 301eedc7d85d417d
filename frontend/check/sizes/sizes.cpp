// Makes extents of the integers that a program gives, and tests them.
#include "frontend/check/sizes/sizes.h"

#include "frontend/check/syntax.h"
#include "ir/analysis.h"
#include "ir/index/range.h"

namespace dslc::checker {
namespace {

using ir::Opcode;

constexpr int64_t maxElements = int64_t(1) << 56;

bool mayWrap(const ir::Value *size) {
  const ir::Op *op = size->op;
  return op && !op->has(ir::NoWrap) && ir::byteSize(size->type.scalar) >= 4 &&
         llvm::is_contained({Opcode::Add, Opcode::Sub, Opcode::Mul}, op->opcode);
}

/// The size in float64, where its sums and products do not wrap.
ir::Value *estimate(Emitter &b, ir::Value *size, int depth = 6) {
  if (depth == 0 || !mayWrap(size))
    return b.convert(size, Scalar::F64);
  ir::Value *left = estimate(b, size->op->operands[0], depth - 1);
  return b.apply(size->op->opcode, {left, estimate(b, size->op->operands[1], depth - 1)});
}

void checkFitsInt(Emitter &b, ir::Value *size, const char *text) {
  ir::Value *exact = estimate(b, size);
  b.check(b.le(b.apply(Opcode::Abs, {exact}), b.real(Scalar::F64, INT32_MAX)), text, {exact});
}

void noteInputsBehind(Context &c, const ir::Value *size) {
  std::vector<const ir::Value *> pending{size};
  while (!pending.empty()) {
    const ir::Op *op = pending.back()->op;
    pending.pop_back();
    if (!op || op->opcode == Opcode::Get || !c.sizingOperations.insert(op).second)
      continue;
    if (op->opcode == Opcode::Input || op->opcode == Opcode::InputGiven)
      noteSizingInput(c, op->attributes.port);
    llvm::append_range(pending, ir::usedValues(*op));
  }
}

ir::Value *runTimeExtent(Context &c, ir::Value *size, Negative negative) {
  Emitter &b = c.b;
  noteInputsBehind(c, size);
  const char *text = "a size must be from 0 to 2147483647, but this one is {}";
  if (mayWrap(size) && ir::isSigned(size->type.scalar))
    checkFitsInt(b, size, text);
  // As in `n * (n - 1) / 2`, where a wrapped product would give a plausible size.
  if (const ir::Op *quotient = size->definedBy(Opcode::Div);
      quotient && size->type == Scalar::I32 && mayWrap(quotient->operands[0]))
    checkFitsInt(b, quotient->operands[0], "this size is a part of {}, which overflows an int");
  ir::Value *wide = widenedIndex(c, size), *zero = b.integer(wide->type.scalar, 0);
  ir::Range range = ir::rangeOf(wide);
  if (range.low < 0 && (negative == Negative::Error || size->type == Scalar::U64))
    b.check(b.le(zero, wide), text, {size});
  if (range.high > INT32_MAX)
    b.check(b.le(wide, b.i64(INT32_MAX)), text, {size});
  ir::Value *extent = b.convert(wide->type == Scalar::I32 ? wide : b.max(wide, zero), Scalar::I32);
  // The passes, and code that is moved above the checks, rely on an extent's sign.
  extent = simplest(c, extent);
  return ir::rangeOf(extent).low < 0 ? b.max(extent, b.i32(0)) : extent;
}

} // namespace

ir::Value *asExtent(Context &c, ir::Value *size, SourceRange range, Negative negative) {
  size = simplest(c, size);
  if (const ir::Op *widening = size->definedBy(Opcode::Convert);
      widening && size->type == Scalar::I64 && widening->operands[0]->type == Scalar::I32)
    size = widening->operands[0];
  if (!size->constant()) {
    llvm::SaveAndRestore location(c.b.location);
    c.locate(range);
    return runTimeExtent(c, size, negative);
  }
  int64_t extent = *size->integer();
  if (extent >= 0 && extent <= INT32_MAX)
    return c.b.i32(extent);
  if (c.isDead() || (extent < 0 && negative == Negative::Empty))
    return c.b.i32(0);
  c.error(range, "a size must be from 0 to 2147483647, but this one is " + std::to_string(extent));
  return nullptr;
}

bool checkShape(Context &c, llvm::ArrayRef<int64_t> shape, SourceRange range) {
  if (shape.size() > maxRank) {
    c.error(range, "a tensor has at most " + std::to_string(maxRank) + " axes");
    return false;
  }
  ir::Shape known(shape);
  llvm::erase(known, ir::dynamicExtent);
  if (countOf(known) > maxElements) {
    c.error(range, "a tensor of shape " + shapeText(shape) + " is too large for any memory");
    return false;
  }
  return true;
}

bool checkNewShape(Context &c, ir::ValueRange extents, SourceRange range) {
  if (!checkShape(c, shapeOf(extents), range))
    return false;
  double most = 1;
  for (const ir::Value *extent : extents)
    most *= static_cast<double>(extent->integer().value_or(INT32_MAX));
  if (most <= static_cast<double>(maxElements))
    return true;
  ir::Value *count = c.b.real(Scalar::F64, 1);
  for (ir::Value *extent : extents)
    count = c.b.mul(count, c.b.convert(extent, Scalar::F64));
  llvm::SaveAndRestore location(c.b.location);
  c.locate(range);
  Message message;
  message << "a tensor of shape " << extents << " is too large for any memory";
  c.b.check(c.b.le(count, c.b.real(Scalar::F64, static_cast<double>(maxElements))), message.text,
            message.scalars);
  return true;
}

std::optional<ir::Values> integersOf(Context &c, const Value &sequence,
                                     const llvm::Twine &subject) {
  if (sequence.is(Kind::Sequence) && sequence.type.length == 0)
    return ir::Values();
  if (!sequence.is(Kind::Sequence) || !sequence.type.element().isInteger()) {
    c.error(sequence.range, "expected a sequence of ints, such as {2, 3}, for " + subject +
                                ", found " + c.text(sequence));
    return std::nullopt;
  }
  ir::Value *vector = simplest(c, sequence.leaf());
  auto length = require(c, {c.b.extent(vector, 0)}, sequence.range, "the length of " + subject);
  if (!length ||
      !checkShape(c, ir::Shape(std::min<int64_t>(length->front().asInteger(), maxRank + 1), 1),
                  sequence.range))
    return std::nullopt;
  ir::Values integers;
  for (int64_t i = 0; i < length->front().asInteger(); ++i)
    integers.push_back(simplest(c, c.b.element(vector, {i})));
  return integers;
}

std::optional<ir::Values> extentsFrom(Context &c, const Value &sequence) {
  std::optional<ir::Values> extents = integersOf(c, sequence, "the shape");
  if (!extents)
    return std::nullopt;
  for (ir::Value *&extent : *extents)
    if (extent = asExtent(c, extent, sequence.range); !extent)
      return std::nullopt;
  return checkNewShape(c, *extents, sequence.range) ? extents : std::nullopt;
}

} // namespace dslc::checker

#include "frontend/check/values/wider.h"

#include "frontend/check/operations.h"
#include "ir/analysis.h"

#include <llvm/ADT/DenseSet.h>

namespace dslc::checker {
namespace {

bool holdsIntegers(const Type &type) {
  if (type.is(Kind::Sequence))
    return holdsIntegers(type.element());
  return type.is(Kind::Tensor) && (ir::isInteger(type.scalar) || type.scalar == Scalar::Bool);
}

bool isMadeOfLiterals(const Value &value) {
  auto isExact = [](const Value &part) {
    return isMadeOfLiterals(part) || holdsIntegers(part.type);
  };
  return value.is(Kind::Tensor) && (value.literal || (value.wider() && !value.isTotal()) ||
                                    (value.operands && llvm::all_of(*value.operands, isExact)));
}

Value widened(Context &c, const Value &value, Scalar scalar) {
  return tryCoerce(c, value, Type::tensor(scalar, value.type.shape)).value_or(value);
}

/// The first application has made them already.
void eraseSizeChecks(ir::Block &block) {
  std::erase_if(block.ops, [](const auto &op) { return op->opcode == ir::Opcode::Check; });
  for (auto &op : block.ops)
    if (op->opcode == ir::Opcode::Scope)
      eraseSizeChecks(op->region());
}

/// What the operation gives in 64 bits, or null.
ir::Value *applyAgain(Context &c, const Call &call, Operation apply, const Type &type) {
  bool isReal = type.isFloatTensor();
  Type wanted = Type::tensor(isReal ? Scalar::F64 : Scalar::I64, type.shape);
  auto holdsReals = [](const Value &argument) { return argument.type.isFloatTensor(); };
  llvm::SaveAndRestore muted(c.frame->setting.isMuted, true);
  // With no real among the arguments, the operation makes its own of the integers.
  llvm::SaveAndRestore real(
      c.aliases.real, llvm::any_of(call.arguments, holdsReals) ? c.aliases.real : Scalar::F64);
  Value result;
  auto block = c.b.detached([&] {
    Call again = call;
    for (Value &argument : again.arguments)
      if (!isReal || holdsReals(argument))
        argument = widened(c, argument, wanted.scalar);
    result = apply(again);
  });
  if (!isStatic(type.shape))
    eraseSizeChecks(*block);
  if (result.type != wanted || ir::contains(*block, ir::Opcode::Check)) {
    c.b.discard(std::move(block));
    return nullptr;
  }
  c.b.splice(std::move(block));
  return result.leaf();
}

/// Its test is marked Quiet until `dropUnusedNarrowings`.
ir::Value *narrowed(Context &c, ir::Value *exact, Scalar scalar) {
  Emitter &b = c.b;
  std::string text = "the total {} does not fit in " + c.text(Type::tensor(scalar)) +
                     "; give it to an int64 or a real";
  auto region = b.makeBlock({ir::Type().withRole(ir::Role::Label)}, [&](ir::ValueRange) {
    return b.map(b.extents(exact), [&](ir::ValueRange index) {
      ir::Value *total = b.extract(exact, index), *narrow = b.convert(total, scalar);
      auto isNegative = [&](ir::Value *x) { return b.lt(x, b.integer(x->type.scalar, 0)); };
      b.check(b.both(b.eq(b.convert(narrow, total->type.scalar), total),
                     b.eq(isNegative(narrow), isNegative(total))),
              text, {total});
      return ir::Values{narrow};
    });
  });
  ir::Types types = ir::typesOf(region->yields);
  return b.create(ir::Opcode::Scope, {}, types, {.flags = ir::Quiet},
                  ir::regionsOf(std::move(region)))[0];
}

using ValueSet = llvm::DenseSet<const ir::Value *>;

/// The results of scopes that a block, or what is wanted of it, reads.
ValueSet usedScopes(const ir::Block &block, ir::ValueRange wanted) {
  ValueSet used;
  auto note = [&](ir::ValueRange values) {
    for (const ir::Value *value : values)
      if (value->definedBy(ir::Opcode::Scope))
        used.insert(value);
  };
  note(wanted);
  ir::walk(block, [&](const ir::Op &op) {
    note(op.operands);
    for (const auto &region : op.regions)
      note(region->yields);
  });
  return used;
}

bool isUnusedNarrowing(const ir::Op &op, const ValueSet &used) {
  return op.opcode == ir::Opcode::Scope && op.has(ir::Quiet) && !used.contains(op.result());
}

bool eraseUnusedNarrowings(ir::Block &block, const ValueSet &used) {
  bool erased =
      std::erase_if(block.ops, [&](const auto &op) { return isUnusedNarrowing(*op, used); }) != 0;
  for (auto &op : block.ops) {
    if (op->opcode == ir::Opcode::Scope)
      op->attributes.flags = 0;
    for (auto &region : op->regions)
      erased |= eraseUnusedNarrowings(*region, used);
  }
  return erased;
}

} // namespace

Value applyToLiterals(Context &c, const Call &call, Operation apply, bool takesIntegers) {
  Value result = apply(call);
  if (!result.is(Kind::Tensor) || result.literal || result.wider() || call.arguments.empty())
    return result;
  auto isIntLiteral = [](const Value &argument) {
    return argument.type.isScalar(Scalar::I32) && isMadeOfLiterals(argument);
  };
  auto isRealLiteral = [](const Value &argument) {
    return argument.type.scalar == Scalar::F32 && isMadeOfLiterals(argument);
  };
  auto isExact = [&](const Value &argument) {
    return isRealLiteral(argument) || holdsIntegers(argument.type);
  };
  bool applies = result.type.scalar == Scalar::F32
                     ? c.aliases.real == Scalar::F32 && llvm::all_of(call.arguments, isExact) &&
                           (takesIntegers || llvm::any_of(call.arguments, isRealLiteral))
                     : takesIntegers && result.type.isScalar(Scalar::I32) &&
                           llvm::all_of(call.arguments, isIntLiteral);
  ir::Value *wide = applies ? applyAgain(c, call, apply, result.type) : nullptr;
  if (!wide)
    return result;
  result = settled(result);
  // Rounding once is more exact than rounding at each step, which is what Diderot does.
  if (wide->type == Scalar::F64 && wide->constant() && c.module.fullDialect)
    result.leaves = {c.b.convert(wide, Scalar::F32)};
  result.wide = {result.leaf(), wide};
  return result;
}

Value applyToTotals(Context &c, const Call &call, Operation apply) {
  auto isInt = [&](const Value &argument) {
    return argument.type.isInteger() && coercesTo(argument.type.scalar, c.aliases.integer);
  };
  if (llvm::none_of(call.arguments, std::mem_fn(&Value::isTotal)) ||
      !llvm::all_of(call.arguments, isInt))
    return applyToLiterals(c, call, apply);
  Call whole = call;
  for (Value &argument : whole.arguments)
    argument = wholeTotal(argument);
  Value result = apply(whole);
  return result.type.isInteger() ? totalOf(c, result.leaf(), c.aliases.integer) : result;
}

Value settledButExact(Context &c, const Value &value) {
  Value result = settled(value);
  if (value.type.scalar == Scalar::F32 && isMadeOfLiterals(value))
    result.wide = {result.leaf(), widened(c, value, Scalar::F64).leaf()};
  return result;
}

Value withChosenLiteral(Context &c, Value result, ir::Value *test, Arguments arms) {
  auto isConstant = [](const Value &arm) {
    return arm.literal || (arm.wider() && arm.wider()->constant() && !arm.isTotal());
  };
  if (!result.type.isScalar(Scalar::F32) || !llvm::all_of(arms, isConstant))
    return result;
  auto exact = [&](const Value &arm) {
    return arm.literal ? widened(c, arm, Scalar::F64).leaf()
                       : c.b.convert(c.b.constant(*arm.wider()->constant()), Scalar::F64);
  };
  ir::Value *first = exact(arms[0]), *second = exact(arms[1]);
  result.wide = {result.leaf(), c.b.select(test, first, second)};
  return result;
}

Value totalOf(Context &c, ir::Value *exact, Scalar scalar) {
  Value total = Value::of(exact->type.scalar == scalar ? exact : narrowed(c, exact, scalar));
  bool isShort = ir::byteSize(exact->type.scalar) < 8;
  total.wide = {total.leaf(), isShort ? c.b.convertAll(exact, Scalar::I64) : exact, true};
  return total;
}

ir::Value *unwrapped(Context &c, ir::Value *total, ir::Value *estimate) {
  Emitter &b = c.b;
  return b.map(b.extents(total), [&](ir::ValueRange index) {
    ir::Value *own = b.extract(total, index), *rough = b.extract(estimate, index);
    // A total that has wrapped is at least 2^64 from the true one, and so from its estimate.
    ir::Value *error = b.apply(ir::Opcode::Abs, {b.sub(rough, b.convert(own, Scalar::F64))});
    b.check(b.invert(b.lt(b.real(Scalar::F64, 0x1p63), error)),
            "the total, about {}, does not fit in 64 bits; convert the integers to reals first",
            {rough});
    return ir::Values{own};
  })[0];
}

ir::Value *fromWider(Context &c, const Value &value, Scalar scalar) {
  ir::Value *wide = value.wider();
  if (!wide || scalar == value.type.scalar)
    return nullptr;
  if (coercesTo(wide->type.scalar, scalar))
    return c.b.convertAll(wide, scalar);
  return value.isTotal() && ir::isInteger(scalar) ? narrowed(c, wide, scalar) : nullptr;
}

Value wholeTotal(const Value &value) {
  if (!value.isTotal())
    return value;
  Value whole = value;
  whole.leaves = {value.wider()};
  whole.type.scalar = whole.leaf()->type.scalar;
  return whole;
}

void dropUnusedNarrowings(ir::Block &body) {
  if (eraseUnusedNarrowings(body, usedScopes(body, body.yields)))
    ir::removeDeadCode(body);
}

void setAsideUnusedNarrowings(Context &c, ir::Block &block, ir::ValueRange wanted) {
  ValueSet used = usedScopes(block, wanted);
  auto aside = std::make_unique<ir::Block>();
  for (auto &op : std::exchange(block.ops, {}))
    (isUnusedNarrowing(*op, used) ? *aside : block).append(std::move(op));
  c.b.discard(std::move(aside));
}

} // namespace dslc::checker

// Expressions that evaluate only the operands they need.
#include "frontend/check/syntax.h"
#include "frontend/check/values/wider.h"

namespace dslc::checker {
namespace {

struct Arm {
  Value value;
  std::unique_ptr<ir::Block> block;
};

/// `isTaken` is nothing where only the run decides.
Arm checkArm(Context &c, std::optional<bool> isTaken, llvm::function_ref<Value()> evaluate) {
  llvm::SaveAndRestore dead(c.frame->setting.isDead, c.isDead() || isTaken == false);
  llvm::SaveAndRestore branches(c.frame->branches, c.frame->branches + (isTaken != true));
  Arm arm;
  arm.block = c.b.detached([&] { arm.value = evaluate(); });
  return arm;
}

/// The value of a condition, also where only the arguments of this call settle it.
std::optional<bool> inThisCall(const Value &test, std::optional<bool> known) {
  return known || !test || !test.leaf()->constant() ? known : test.leaf()->constant()->asBool();
}

/// Gives the arms one type, and the blocks their yields.
std::optional<Type> unify(Context &c, const ast::Expr &expr, Arm &first, Arm &second,
                          const Type *expected) {
  std::vector<Value> values{first.value, second.value};
  std::optional<Type> type;
  c.b.scratch([&] {
    auto adapts = [&](const Value &value) { return tryCoerce(c, value, *expected).has_value(); };
    auto isLiteral = [](const Value &value) {
      return value.literal || value.operands || value.wider();
    };
    bool takesHint = expected && expected->isData() &&
                     (llvm::any_of(values, isLiteral) || !isStatic(expected->shape)) &&
                     llvm::all_of(values, adapts);
    type = takesHint ? expected->withoutSizes() : commonType(c, values);
  });
  for (Arm *arm : {&first, &second})
    c.b.within(*arm->block, [&] {
      auto coerced = type ? tryCoerce(c, arm->value, *type) : std::nullopt;
      if (coerced)
        arm->block->yields = c.canonical(*coerced);
      else
        type.reset();
    });
  if (!type)
    c.fail(expr.focus,
           "the arms of the conditional differ in type: " + c.text(first.value) + " and " +
               c.text(second.value),
           {first.value, second.value});
  return type;
}

bool holdsManyBools(const Value &value) {
  return !value.type.isScalar() && elementTypeOf(value.type).isScalar(Scalar::Bool);
}

/// An operand of `&&` or `||`.
Value logicalOperand(Context &c, const ast::Expr &expr) {
  Value value = expression(c, expr);
  bool lifts = c.frame->program->dialect == ast::Dialect::Full && holdsManyBools(value);
  if (!value || lifts || value.type.isScalar(Scalar::Bool))
    return value;
  return c.fail(expr.range, "a condition must be a bool, not " + c.text(value));
}

Value eachPair(Context &c, const ast::Expr &expr, const Value &left, const Value &right) {
  if (!left || !right)
    return {};
  return elementwise(c, {std::string(ast::spelling(expr.op)), expr.focus, {left, right}},
                     expr.op == ast::Operator::And ? ir::Opcode::And : ir::Opcode::Or,
                     Domain::Bits);
}

} // namespace

Value conditional(Context &c, const ast::Expr &expr, const Type *expected) {
  Value test = condition(c, *expr.operands[1]);
  std::optional<bool> known = decide(c, test);
  if (known && c.frame->isGeneric)
    return expression(c, *expr.operands[*known ? 0 : 2], expected);
  if (!test && c.frame->isGeneric)
    return {};
  std::optional<bool> taken = inThisCall(test, known);
  Arm first = checkArm(c, taken, [&] { return expression(c, *expr.operands[0], expected); });
  Arm second = checkArm(c, taken ? std::optional(!*taken) : std::nullopt,
                        [&] { return expression(c, *expr.operands[2], expected); });
  Value result;
  bool areData = first.value.type.isData() && second.value.type.isData();
  if (test && areData) {
    if (auto type = unify(c, expr, first, second, expected))
      result = {*type, known == false ? second.block->yields : first.block->yields};
  } else if (test && first.value && second.value) {
    const Value &odd = first.value.type.isData() ? second.value : first.value;
    if (known && first.value.type.kind == second.value.type.kind)
      result = *known ? first.value : second.value;
    else
      c.fail(odd.range, "a condition known only at run time cannot choose " + c.text(odd), {test});
  }
  if (result && !known) {
    ir::Types types = ir::typesOf(result.leaves);
    result.leaves = c.b.create(ir::Opcode::If, test.leaves, types, {},
                               ir::regionsOf(std::move(first.block), std::move(second.block)));
    return withChosenLiteral(c, result, test.leaf(), {first.value, second.value});
  }
  if (known == false)
    std::swap(first, second);
  c.b.splice(std::move(first.block));
  c.b.discard(std::move(second.block));
  return withChosenLiteral(c, result, c.b.boolean(true), {first.value, second.value});
}

Value shortCircuit(Context &c, const ast::Expr &expr) {
  bool isAnd = expr.op == ast::Operator::And;
  Value left = logicalOperand(c, *expr.operands[0]);
  if (holdsManyBools(left))
    return eachPair(c, expr, left, logicalOperand(c, *expr.operands[1]));
  std::optional<bool> known = decide(c, left);
  if (c.frame->isGeneric && (known == !isAnd || !left))
    return left ? Value::of(c.b.boolean(!isAnd)) : left;
  std::optional<bool> needsRight = inThisCall(left, known);
  if (needsRight)
    needsRight = *needsRight == isAnd;
  Arm right = checkArm(c, needsRight, [&] { return logicalOperand(c, *expr.operands[1]); });
  if (holdsManyBools(right.value)) {
    c.b.splice(std::move(right.block));
    return eachPair(c, expr, left, right.value);
  }
  if (!left || !right.value || needsRight == false) {
    c.b.discard(std::move(right.block));
    return left && right.value ? Value::of(c.b.boolean(!isAnd)) : Value();
  }
  if (needsRight) {
    c.b.splice(std::move(right.block));
    return right.value;
  }
  right.block->yields = right.value.leaves;
  auto skip = c.b.makeBlock({}, [&](ir::ValueRange) { return ir::Values{c.b.boolean(!isAnd)}; });
  if (!isAnd)
    std::swap(right.block, skip);
  return Value::of(c.b.create(ir::Opcode::If, left.leaves, {Scalar::Bool}, {},
                              ir::regionsOf(std::move(right.block), std::move(skip)))[0]);
}

} // namespace dslc::checker

// Values that are needed while compiling, and the messages when they cannot be had.
#include "frontend/check/syntax.h"
#include "frontend/check/values/wider.h"
#include "ir/analysis.h"

#include <llvm/ADT/SetVector.h>

#include <cstdio>

namespace dslc::checker {
namespace {

using Failure = ir::Failure;

const Input *inputWithCell(const Context &c, const ir::Value *cell) {
  for (const auto &[port, input] : c.inputs)
    if (input.symbol && input.symbol->hasCells &&
        llvm::is_contained(input.symbol->value.leaves, cell))
      return &input;
  return nullptr;
}

void reportNotStatic(Context &c, const ir::Value *cause, SourceRange range,
                     const llvm::Twine &subject) {
  if (const Input *input = inputWithCell(c, cause)) {
    ast::Name name = input->symbol->name;
    c.error(c.assignments.lookup(name.text.data()),
            "cannot assign to the input " + quoted(name.text) + ", which is fixed")
        .note(range, subject + " needs it while compiling");
    return;
  }
  Diagnostic &error = c.error(range, subject + " must be known while compiling");
  if (!cause || !cause->name)
    return;
  if (cause->type.role == ir::Role::Variable)
    error.note("it reads " + quoted(*cause->name) + ", which the program assigns");
  else
    error.note("it reads " + quoted(*cause->name) + ", which has a value only at run time");
}

void report(Context &c, const Failure &failure, SourceRange range, const llvm::Twine &subject) {
  std::string where = failure.location.file ? " (at " + failure.location.text() + ")" : "";
  switch (failure.kind) {
  case Failure::Kind::NotStatic:
  case Failure::Kind::UnfixedInput: reportNotStatic(c, failure.value, range, subject); return;
  case Failure::Kind::Derivative:
    c.error(range, subject + " cannot depend on a derivative");
    return;
  case Failure::Kind::Budget:
    c.error(range,
            "computing " + subject +
                " takes more steps than the compiler allows; --static-steps raises the limit");
    return;
  case Failure::Kind::Fault:
    c.error(range, "computing " + subject + " fails: " + failure.message + where);
    return;
  case Failure::Kind::BadInput: c.error(range, failure.message); return;
  }
}

std::optional<Constants> constantsOf(ir::ValueRange values) {
  Constants constants;
  for (const ir::Value *value : values) {
    if (!value->constant())
      return std::nullopt;
    constants.push_back(*value->constant());
  }
  return constants;
}

bool dependsOnTheRun(const ir::Evaluation &result) {
  return !result && (result.failure->kind == Failure::Kind::NotStatic ||
                     result.failure->kind == Failure::Kind::UnfixedInput);
}

/// Whether a value that need not be static failed for a reason that is no error.
bool isLeftToTheRun(const Context &c, const ir::Evaluation &result) {
  if (result)
    return false;
  switch (result.failure->kind) {
  case Failure::Kind::BadInput: return false;
  case Failure::Kind::Fault: return c.isDead();
  // Written with constants alone, it is meant to be static. A function cannot tell.
  case Failure::Kind::Derivative: return !c.calls.empty();
  default: return true;
  }
}

/// Evaluates, and fixes inputs until that works. After an error it gives nothing.
std::optional<ir::Evaluation> evaluateFixing(Context &c, ir::ValueRange values, SourceRange range,
                                             const llvm::Twine &subject) {
  if (auto constants = constantsOf(values))
    return ir::Evaluation{*constants, std::nullopt};
  ir::Values wanted(values);
  if (ir::Evaluation whole = c.evaluator.evaluate(wanted); !dependsOnTheRun(whole))
    return whole;
  for (ir::Value *&value : wanted)
    value = isSizeLike(value) ? simplest(c, value) : value;
  while (true) {
    ir::Evaluation result = c.evaluator.evaluate(wanted);
    if (result || result.failure->kind != Failure::Kind::UnfixedInput)
      return result;
    if (!fixInput(c, result.failure->port, range, subject))
      return std::nullopt;
  }
}

/// Whether values that wait for a derivative would be static but for that. Reports if they are not.
bool areStaticButForDerivatives(Context &c, ir::ValueRange values, SourceRange range,
                                const llvm::Twine &subject) {
  llvm::SetVector<ir::Value *> pending(values.begin(), values.end());
  for (size_t next = 0; next < pending.size(); ++next) {
    ir::Value *value = pending[next];
    auto result = evaluateFixing(c, {value}, range, subject);
    if (!result)
      return false;
    if (*result)
      continue;
    if (result->failure->kind != Failure::Kind::Derivative) {
      report(c, *result->failure, range, subject);
      return false;
    }
    for (ir::Value *used : ir::usedValues(*value->op))
      pending.insert(used);
  }
  return true;
}

Value withConstants(Context &c, Value value, const Constants &constants) {
  for (auto [leaf, constant] : llvm::zip(value.leaves, constants))
    leaf = c.b.constant(constant);
  if (value.is(Kind::Tensor))
    value.type.shape = value.leaf()->type.shape;
  value.level = staticLevel;
  return settled(value);
}

} // namespace

std::optional<Constants> require(Context &c, ir::ValueRange values, SourceRange range,
                                 const llvm::Twine &subject) {
  auto result = evaluateFixing(c, values, range, subject);
  if (result && *result)
    return result->values;
  if (result)
    report(c, *result->failure, range, subject);
  return std::nullopt;
}

Value makeStatic(Context &c, const Value &value, const llvm::Twine &subject) {
  auto constants = require(c, value.leaves, value.range, subject);
  return constants ? withConstants(c, value, *constants) : Value();
}

Value evaluateNow(Context &c, llvm::function_ref<Value()> compute, const llvm::Twine &subject,
                  Leeway leeway) {
  llvm::SaveAndRestore reads(c.reads);
  Value value;
  std::optional<ir::Evaluation> result;
  auto block = c.b.detached([&] {
    value = compute();
    if (leeway != Leeway::RunTime)
      result = evaluateFixing(c, value.leaves, value.range, subject);
    else if (value.leaves.empty() || !c.simplestSizes.contains(value.leaf()))
      result = c.evaluator.evaluate(value.leaves);
  });
  if (leeway == Leeway::RunTime && (!result || isLeftToTheRun(c, *result))) {
    c.b.splice(std::move(block));
    return value;
  }
  bool isLeftForLater = leeway == Leeway::Derivatives && result && !*result &&
                        result->failure->kind == Failure::Kind::Derivative;
  if (!value.type.isData() || isLeftForLater) {
    c.b.splice(std::move(block));
    if (!isLeftForLater)
      return value;
    value.level = staticLevel;
    return areStaticButForDerivatives(c, value.leaves, value.range, subject) ? value : Value();
  }
  std::optional<Failure> failure = result ? result->failure : std::nullopt;
  bool keepsCode = ir::contains(*block, ir::Opcode::Print);
  if (result && !failure && ir::contains(*block, ir::Opcode::Check)) {
    setAsideUnusedNarrowings(c, *block, value.leaves);
    // A folded value, such as a shape, does not justify running all that was written beside it.
    ir::Evaluator &evaluator = constantsOf(value.leaves) ? c.quickEvaluator : c.evaluator;
    failure = evaluator.runChecks(*block, 0);
    if (failure && (failure->kind != Failure::Kind::Fault || c.isDead())) {
      failure.reset();
      keepsCode = true;
    }
  }
  if (keepsCode)
    c.b.splice(std::move(block));
  else
    c.b.discard(std::move(block));
  if (failure)
    report(c, *failure, value.range, subject);
  return result && !failure ? withConstants(c, value, result->values) : Value();
}

std::optional<int64_t> staticInteger(Context &c, const Value &value, const llvm::Twine &subject) {
  if (!value.type.isInteger()) {
    coerce(c, value, c.intType(), subject);
    return std::nullopt;
  }
  auto constants = require(c, value.leaves, value.range, subject);
  return constants ? std::optional(constants->front().asInteger()) : std::nullopt;
}

std::optional<bool> staticBool(Context &c, const Value &value, const llvm::Twine &subject) {
  Value known = makeStatic(c, coerce(c, value, Type::tensor(Scalar::Bool), subject), subject);
  return known ? std::optional(known.leaf()->constant()->asBool()) : std::nullopt;
}

std::optional<ir::Shape> staticIntegers(Context &c, const Value &value,
                                        const llvm::Twine &subject) {
  if (value.is(Kind::Sequence) && value.type.length == 0)
    return ir::Shape();
  if (!value.is(Kind::Sequence) || !value.type.element().isInteger()) {
    c.error(value.range, "expected a sequence of ints, such as {2, 3}, for " + subject +
                             ", found " + c.text(value));
    return std::nullopt;
  }
  auto constants = require(c, value.leaves, value.range, subject);
  if (!constants)
    return std::nullopt;
  ir::Shape integers;
  for (int64_t i = 0; i < constants->front().type().count(); ++i)
    integers.push_back(constants->front().at(i).asInteger());
  return integers;
}

std::optional<bool> decide(Context &c, const Value &condition) {
  if (!condition || !condition.isStatic())
    return std::nullopt;
  if (auto known = condition.leaf()->integer())
    return *known != 0;
  ir::Evaluator &evaluator = c.frame->isGeneric ? c.evaluator : c.quickEvaluator;
  ir::Evaluation result = evaluator.evaluate(condition.leaves);
  if (result)
    return result.value().asBool();
  // A test of a shape may be settled by its static extents alone.
  std::optional<int64_t> known = c.frame->isGeneric && dependsOnTheRun(result)
                                     ? simplest(c, condition.leaf())->integer()
                                     : std::nullopt;
  return known ? std::optional(*known != 0) : std::nullopt;
}

std::string constantText(const ir::Constant &scalar) {
  Scalar type = scalar.type().scalar;
  if (type == Scalar::Str)
    return scalar.asString();
  if (type == Scalar::Bool)
    return scalar.asBool() ? "true" : "false";
  if (ir::isInteger(type))
    return ir::isSigned(type) ? std::to_string(scalar.asInteger()) : std::to_string(scalar.bits());
  char text[32];
  std::snprintf(text, sizeof text, "%.*g", type == Scalar::F64 ? 17 : 9, scalar.asReal());
  return text;
}

} // namespace dslc::checker

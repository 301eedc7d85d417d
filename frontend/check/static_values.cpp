// Values that are needed while compiling, and the messages when they cannot be had.
#include "frontend/check/syntax.h"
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

/// Evaluates, and fixes inputs until that works. After an error it gives nothing.
std::optional<ir::Evaluation> evaluateFixing(Context &c, ir::ValueRange values, SourceRange range,
                                             const llvm::Twine &subject) {
  if (auto constants = constantsOf(values))
    return ir::Evaluation{*constants, std::nullopt};
  while (true) {
    ir::Evaluation result = c.evaluator.evaluate(values);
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
  value.level = staticLevel;
  return settled(value);
}

/// A sum of multiples of values, and a constant.
class LinearForm {
public:
  struct Term {
    ir::Value *value;
    int64_t factor;
  };
  llvm::SmallVector<Term> terms;
  int64_t constant = 0;

  /// Values whose constants are known stand for those in products.
  explicit LinearForm(ir::Evaluator *evaluator) : evaluator_(evaluator) {}

  void add(ir::Value *value, int64_t factor) {
    if (auto known = value->integer()) {
      constant = wrappingSum(constant, *known, factor);
      return;
    }
    if (--budget_ > 0 && value->op && expand(*value->op, factor))
      return;
    for (Term &term : terms)
      if (areEqual(term.value, value, 6)) {
        term.factor = wrappingSum(term.factor, factor, 1);
        llvm::erase_if(terms, [](const Term &each) { return each.factor == 0; });
        return;
      }
    terms.push_back({value, factor});
  }

  static int64_t wrappingSum(int64_t sum, int64_t a, int64_t b) {
    return static_cast<int64_t>(static_cast<uint64_t>(sum) +
                                static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
  }

private:
  std::optional<int64_t> known(ir::Value *value) {
    if (value->integer() || !evaluator_)
      return value->integer();
    ir::Evaluation result = evaluator_->evaluate({value});
    return result ? std::optional(result.value().asInteger()) : std::nullopt;
  }

  bool expand(const ir::Op &op, int64_t factor) {
    // Narrow integers wrap too soon to be treated as numbers.
    if (!op.is(ir::Elementwise) || ir::byteSize(op.result()->type.scalar) < 4)
      return false;
    switch (op.opcode) {
    case ir::Opcode::Add:
    case ir::Opcode::Sub:
      add(op.operands[0], factor);
      add(op.operands[1], op.opcode == ir::Opcode::Add ? factor : wrappingSum(0, factor, -1));
      return true;
    case ir::Opcode::Neg: add(op.operands[0], wrappingSum(0, factor, -1)); return true;
    case ir::Opcode::Convert:
      if (!coercesTo(op.operands[0]->type.scalar, op.result()->type.scalar))
        return false;
      add(op.operands[0], factor);
      return true;
    case ir::Opcode::Mul:
      for (int side : {0, 1})
        if (auto multiple = known(op.operands[side])) {
          add(op.operands[1 - side], wrappingSum(0, factor, *multiple));
          return true;
        }
      return false;
    default: return false;
    }
  }

  static bool areEqual(const ir::Value *a, const ir::Value *b, int depth) {
    if (a == b)
      return true;
    const ir::Op *first = a->op, *second = b->op;
    if (depth == 0 || !first || !second || first->opcode != second->opcode || a->type != b->type ||
        a->position != b->position || !first->regions.empty() ||
        first->opcode == ir::Opcode::Call || first->opcode == ir::Opcode::Undefined ||
        first->opcode == ir::Opcode::Var || first->attributes != second->attributes)
      return false;
    if (first->opcode == ir::Opcode::Get && !readTheSame(*first, *second))
      return false;
    return std::equal(first->operands.begin(), first->operands.end(), second->operands.begin(),
                      second->operands.end(),
                      [&](auto *x, auto *y) { return areEqual(x, y, depth - 1); });
  }

  /// Whether nothing is written between two reads of a variable.
  static bool readTheSame(const ir::Op &first, const ir::Op &second) {
    if (first.parent != second.parent)
      return false;
    int seen = 0;
    for (const auto &op : llvm::reverse(first.parent->ops)) {
      if ((op.get() == &first || op.get() == &second) && ++seen == 2)
        break;
      if (seen == 1 && (ir::effectsOf(*op) & ir::Writes))
        return false;
    }
    return true;
  }

  ir::Evaluator *evaluator_;
  int budget_ = 200;
};

LinearForm difference(ir::Value *first, ir::Value *last, ir::Evaluator *evaluator) {
  LinearForm form(evaluator);
  form.add(last, 1);
  form.add(first, -1);
  return form;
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
                  bool allowsDerivatives) {
  llvm::SaveAndRestore reads(c.reads);
  Value value;
  auto block = c.b.detached([&] { value = compute(); });
  auto result = evaluateFixing(c, value.leaves, value.range, subject);
  bool isLeftForLater =
      result && !*result && allowsDerivatives && result->failure->kind == Failure::Kind::Derivative;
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
    // A folded value, such as a shape, does not justify running all that was written beside it.
    ir::Evaluator &evaluator = constantsOf(value.leaves) ? c.quickEvaluator : c.evaluator;
    failure = evaluator.runChecks(*block, 0);
    if (failure && (failure->kind != Failure::Kind::Fault || c.isDead)) {
      failure.reset();
      keepsCode = true;
    }
  }
  keepsCode ? c.b.splice(std::move(block)) : c.b.discard(std::move(block));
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

bool checkShape(Context &c, llvm::ArrayRef<int64_t> shape, SourceRange range) {
  constexpr int64_t maxElements = int64_t(1) << 56;
  if (shape.size() > maxRank) {
    c.error(range, "a tensor has at most " + std::to_string(maxRank) + " axes");
    return false;
  }
  for (int64_t extent : shape)
    if (extent < 0 || extent > INT32_MAX) {
      c.error(range,
              "a size must be from 0 to 2147483647, but this one is " + std::to_string(extent));
      return false;
    }
  if (countOf(shape) > maxElements) {
    c.error(range, "a tensor of shape " + shapeText(shape) + " is too large for any memory");
    return false;
  }
  return true;
}

std::optional<bool> decide(Context &c, const Value &condition) {
  if (!condition || !condition.isStatic())
    return std::nullopt;
  if (auto known = condition.leaf()->integer())
    return *known != 0;
  ir::Evaluator &evaluator = c.frame->isGeneric ? c.evaluator : c.quickEvaluator;
  ir::Evaluation result = evaluator.evaluate(condition.leaves);
  return result ? std::optional(result.value().asBool()) : std::nullopt;
}

std::optional<int64_t> knownDifference(ir::Value *first, ir::Value *last) {
  LinearForm form = difference(first, last, nullptr);
  return form.terms.empty() ? std::optional(form.constant) : std::nullopt;
}

std::optional<int64_t> requireDifference(Context &c, ir::Value *first, ir::Value *last,
                                         SourceRange range, const llvm::Twine &subject) {
  if (auto known = knownDifference(first, last))
    return known;
  LinearForm form = difference(first, last, &c.quickEvaluator);
  for (auto [value, factor] : form.terms) {
    auto constants = require(c, {value}, range, subject);
    if (!constants)
      return std::nullopt;
    form.constant = LinearForm::wrappingSum(form.constant, constants->front().asInteger(), factor);
  }
  return form.constant;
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
  std::snprintf(text, sizeof text, "%.*g", type == Scalar::F32 ? 9 : 17, scalar.asReal());
  return text;
}

} // namespace dslc::checker

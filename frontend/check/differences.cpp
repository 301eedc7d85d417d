// The distance between the ends of a range, which may be static when neither end is.
#include "frontend/check/operations.h"
#include "ir/analysis.h"

namespace dslc::checker {
namespace {

constexpr int mostExpansions = 200;
constexpr int deepestComparison = 6;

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
      if (areEqual(term.value, value, deepestComparison)) {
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
  int budget_ = mostExpansions;
};

LinearForm difference(ir::Value *first, ir::Value *last, ir::Evaluator *evaluator) {
  LinearForm form(evaluator);
  form.add(last, 1);
  form.add(first, -1);
  return form;
}

} // namespace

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

} // namespace dslc::checker

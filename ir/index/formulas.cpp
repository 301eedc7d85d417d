#include "ir/index/formulas.h"

#include <llvm/Support/CheckedArithmetic.h>

namespace dslc::ir {
namespace {

constexpr size_t longestText = 400, mostTerms = 16;

/// An unsigned difference wraps where the caller's would not.
bool isExact(const Op &op) { return isSigned(op.result()->type.scalar); }

const char *wordOf(Opcode opcode) {
  switch (opcode) {
  case Opcode::Div: return "/";
  case Opcode::Rem: return "%";
  case Opcode::Min: return "min";
  case Opcode::Max: return "max";
  default: return nullptr;
  }
}

} // namespace

void FormulaFinder::allow(Value *value, std::string name, bool isSize) {
  atoms_[value] = {{std::move(name)}, isSize ? std::optional<int64_t>(0) : std::nullopt};
}

std::optional<Formula> FormulaFinder::find(Value *extent) {
  Sum sum = expand(extent);
  return sum && !sum->integer() ? spell(*sum) : std::nullopt;
}

FormulaFinder::Sum FormulaFinder::expand(Value *value) {
  Polynomial sum = polynomialOf(value, isExact);
  for (Value *variable : sum.variables()) {
    if (atoms_.contains(variable))
      continue;
    if (!expanded_.contains(variable)) {
      Sum own = expandOperation(variable);
      expanded_[variable] = std::move(own);
    }
    if (!expanded_[variable])
      return std::nullopt;
    sum = sum.with(variable, *expanded_[variable]);
    if (sum.terms.size() > mostTerms)
      return std::nullopt;
  }
  return sum;
}

FormulaFinder::Sum FormulaFinder::expandOperation(Value *value) {
  using enum Opcode;
  const Op *op = value->op;
  bool isBool = value->type == Scalar::Bool;
  if (!op || !(isBool || isSigned(value->type.scalar)))
    return std::nullopt;
  if (op->opcode == Select)
    return expandChoice(op->operands[0], op->operands[1], op->operands[2]);
  if (op->opcode == If)
    return expandChoice(op->operands[0], op->region(0).yields[value->position],
                        op->region(1).yields[value->position]);
  Sum a = op->is(Elementwise) ? expand(op->operands[0]) : std::nullopt;
  Sum b = a ? expand(op->operands.back()) : std::nullopt;
  if (!a || !b)
    return std::nullopt;
  if (wordOf(op->opcode))
    return apply(op->opcode, a, b);
  if (op->opcode == Convert && op->operands[0]->type == Scalar::Bool)
    return a;
  if (!isBool)
    return std::nullopt;
  switch (op->opcode) {
  case Lt: return isPositive(*b - *a);
  case Le: return isPositive(*b - *a + 1);
  case Not: return 1 - *a;
  case And: return apply(Min, a, b);
  case Or: return apply(Max, a, b);
  case Eq:
  case Ne: {
    Sum differ = apply(Max, isPositive(*b - *a), isPositive(*a - *b));
    return differ && op->opcode == Eq ? 1 - *differ : differ;
  }
  default: return std::nullopt;
  }
}

FormulaFinder::Sum FormulaFinder::expandChoice(Value *test, Value *then, Value *otherwise) {
  Sum holds = expand(test), a = expand(then), b = expand(otherwise);
  if (!holds || !a || !b)
    return std::nullopt;
  const Op *less = test->definedBy(Opcode::Lt);
  if (const Op *order = less ? less : test->definedBy(Opcode::Le)) {
    std::pair compared(expand(order->operands[0]), expand(order->operands[1]));
    if (compared == std::pair(a, b) || compared == std::pair(b, a))
      return apply(compared.first == a ? Opcode::Min : Opcode::Max, a, b);
  }
  // The length of a slice with a step, `0 if d < 0 else d / step + 1`, has a plainer form.
  if (less && less->operands[1]->integer() == 0 && a->integer() == 0)
    if (Value *whole = (*b - 1).asVariable(); whole && atoms_.at(whole).formula.word == "/")
      if (std::optional<int64_t> step = atoms_.at(whole).formula.operands[1].number(); step > 0)
        if (Sum d = expand(less->operands[0]); d && apply(Opcode::Div, d, *step) == *b - 1)
          return apply(Opcode::Div, apply(Opcode::Max, *d + *step, 0), *step);
  return *b + *holds * (*a - *b);
}

FormulaFinder::Sum FormulaFinder::isPositive(const Polynomial &sum) {
  return apply(Opcode::Min, apply(Opcode::Max, sum, 0), 1);
}

FormulaFinder::Sum FormulaFinder::apply(Opcode opcode, const Sum &a, const Sum &b) {
  if (!a || !b)
    return std::nullopt;
  std::optional<int64_t> leastA = leastOf(*a), leastB = leastOf(*b), least;
  if (opcode == Opcode::Min || opcode == Opcode::Max) {
    bool isMax = opcode == Opcode::Max;
    if (leastOf(*a - *b) >= 0)
      return isMax ? a : b;
    if (leastOf(*b - *a) >= 0)
      return isMax ? b : a;
    least = isMax ? std::max(leastA, leastB) : std::min(leastA, leastB);
  } else if (opcode == Opcode::Div && b->integer() == 1) {
    return a;
  } else if (opcode == Opcode::Div && leastA && b->integer() > 0) {
    least = *leastA / *b->integer();
  } else if (leastA >= 0 && leastB >= 0) {
    least = 0;
  }

  std::optional<Formula> left = spell(*a), right = spell(*b);
  if (!left || !right)
    return std::nullopt;
  Formula formula{wordOf(opcode), {*left, *right}};
  Value *&atom = atomByText_[formula.text()];
  if (!atom) {
    atom = variables_.addArgument(Scalar::I64);
    atoms_[atom] = {formula, least};
  }
  return Polynomial::variable(atom);
}

std::optional<int64_t> FormulaFinder::leastOf(const Polynomial &sum) const {
  std::optional<int64_t> least = sum.constant;
  for (const Polynomial::Term &term : sum.terms) {
    std::optional<int64_t> product = term.coefficient;
    for (const Value *factor : term.factors) {
      std::optional<int64_t> own = atoms_.at(factor).least;
      if (term.coefficient < 0 || !product || !own || (*own < 0 && term.factors.size() > 1))
        return std::nullopt;
      product = llvm::checkedMul(*product, *own);
    }
    least = least && product ? llvm::checkedAdd(*least, *product) : std::nullopt;
  }
  return least;
}

std::optional<Formula> FormulaFinder::spell(const Polynomial &sum) const {
  llvm::SmallVector<Polynomial::Term, 4> terms;
  for (int sign : {1, -1}) {
    auto hasSign = [&](int64_t number) { return sign > 0 ? number > 0 : number < 0; };
    llvm::copy_if(sum.terms, std::back_inserter(terms),
                  [&](const Polynomial::Term &term) { return hasSign(term.coefficient); });
    if (hasSign(sum.constant))
      terms.push_back({{}, sum.constant});
  }
  Formula whole{"0"};
  for (const Polynomial::Term &term : terms) {
    if (term.coefficient < -INT32_MAX || term.coefficient > INT32_MAX)
      return std::nullopt;
    Formula product{std::to_string(std::abs(term.coefficient))};
    for (const Value *factor : term.factors) {
      const Formula &atom = atoms_.at(factor).formula;
      product = product.number() == 1 ? atom : Formula{"*", {product, atom}};
    }
    bool isFirst = whole.number() == 0 && term.coefficient > 0;
    whole = isFirst ? product : Formula{term.coefficient > 0 ? "+" : "-", {whole, product}};
  }
  return whole.text().size() <= longestText ? std::optional(whole) : std::nullopt;
}

} // namespace dslc::ir

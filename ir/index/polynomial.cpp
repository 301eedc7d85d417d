#include "ir/index/polynomial.h"

namespace dslc::ir {

namespace {

// These bound the time of one question; real indices stay far below them.
constexpr int mostExpansions = 200;
constexpr size_t mostTermsOfProduct = 24;
constexpr size_t highestDegree = 4;

int64_t wrappingSum(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

int64_t wrappingProduct(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}

void addTerm(Polynomial &sum, Polynomial::Term term) {
  auto *like = llvm::find_if(sum.terms, [&](const Polynomial::Term &other) {
    return std::ranges::is_permutation(other.factors, term.factors);
  });
  if (term.factors.empty())
    sum.constant = wrappingSum(sum.constant, term.coefficient);
  else if (like == sum.terms.end() && term.coefficient != 0)
    sum.terms.push_back(std::move(term));
  else if (like != sum.terms.end())
    like->coefficient = wrappingSum(like->coefficient, term.coefficient);
  llvm::erase_if(sum.terms, [](const Polynomial::Term &each) { return each.coefficient == 0; });
}

bool isSmallFactor(const Polynomial &factor) {
  auto isSmall = [](int64_t number) { return number >= -INT32_MAX && number <= INT32_MAX; };
  return isSmall(factor.constant) && llvm::all_of(factor.terms, [&](const Polynomial::Term &term) {
           return isSmall(term.coefficient) && term.factors.size() <= highestDegree / 2;
         });
}

class Expansion {
public:
  explicit Expansion(llvm::function_ref<bool(const Op &)> expands) : expands_(expands) {}

  Polynomial of(Value *value) {
    if (auto known = value->integer())
      return *known;
    const Op *op = value->op;
    // Narrow integers wrap too soon to be treated as numbers.
    bool isWide = isInteger(value->type.scalar) && byteSize(value->type.scalar) >= 4;
    std::optional<Polynomial> expanded;
    if (op && isWide && op->is(Elementwise) && --budget_ > 0)
      expanded = expand(*op);
    return expanded ? std::move(*expanded) : Polynomial::variable(value);
  }

private:
  std::optional<Polynomial> expand(const Op &op) {
    using enum Opcode;
    if (!llvm::is_contained({Add, Sub, Mul, Neg, Convert}, op.opcode) ||
        (expands_ && !expands_(op)))
      return std::nullopt;
    if (op.opcode == Convert) {
      Scalar from = op.operands[0]->type.scalar, to = op.result()->type.scalar;
      bool widens =
          isInteger(from) && byteSize(from) < byteSize(to) && (isUnsigned(from) || isSigned(to));
      bool isTrusted = expands_ && isInteger(from) && from != Scalar::U64 && to == Scalar::I32;
      return widens || isTrusted ? std::optional(of(op.operands[0])) : std::nullopt;
    }
    Polynomial a = of(op.operands[0]);
    if (op.opcode == Neg)
      return -a;
    Polynomial b = of(op.operands[1]);
    if (op.opcode != Mul)
      return op.opcode == Add ? a + b : a - b;
    bool isSmall = isSmallFactor(a) && isSmallFactor(b) &&
                   (a.terms.size() + 1) * (b.terms.size() + 1) <= mostTermsOfProduct;
    return isSmall ? std::optional(a * b) : std::nullopt;
  }

  llvm::function_ref<bool(const Op &)> expands_;
  int budget_ = mostExpansions;
};

} // namespace

Polynomial Polynomial::variable(Value *value) {
  Polynomial alone;
  alone.terms.push_back({{value}, 1});
  return alone;
}

std::optional<int64_t> Polynomial::integer() const {
  return terms.empty() ? std::optional(constant) : std::nullopt;
}

Value *Polynomial::asVariable() const {
  bool isAlone = constant == 0 && terms.size() == 1 && terms[0].coefficient == 1 &&
                 terms[0].factors.size() == 1;
  return isAlone ? terms[0].factors[0] : nullptr;
}

Values Polynomial::variables() const {
  Values found;
  for (const Term &term : terms)
    for (Value *factor : term.factors)
      if (!llvm::is_contained(found, factor))
        found.push_back(factor);
  return found;
}

bool Polynomial::mentions(const Value *variable) const {
  return llvm::any_of(terms,
                      [&](const Term &term) { return llvm::is_contained(term.factors, variable); });
}

std::optional<Polynomial> Polynomial::slope(const Value *variable) const {
  Polynomial growth;
  for (Term term : terms) {
    auto degree = llvm::count(term.factors, variable);
    if (degree > 1)
      return std::nullopt;
    llvm::erase(term.factors, variable);
    if (degree == 1)
      addTerm(growth, std::move(term));
  }
  return growth;
}

Polynomial Polynomial::with(const Value *variable, const Polynomial &replacement) const {
  Polynomial sum = constant;
  for (const Term &term : terms) {
    Polynomial product = term.coefficient;
    for (Value *factor : term.factors)
      product = product * (factor == variable ? replacement : Polynomial::variable(factor));
    sum = sum + product;
  }
  return sum;
}

Value *Polynomial::build(Builder &builder, Scalar scalar,
                         llvm::function_ref<Value *(Value *)> valueOf, unsigned flags) const {
  Value *sum = builder.integer(scalar, constant);
  for (const Term &term : terms) {
    Value *product = builder.integer(scalar, term.coefficient);
    for (Value *factor : term.factors)
      product =
          builder.apply(Opcode::Mul, {builder.convert(valueOf(factor), scalar), product}, flags);
    sum = builder.apply(Opcode::Add, {sum, product}, flags);
  }
  return sum;
}

Polynomial operator+(Polynomial a, const Polynomial &b) {
  a.constant = wrappingSum(a.constant, b.constant);
  for (const Polynomial::Term &term : b.terms)
    addTerm(a, term);
  return a;
}

Polynomial operator*(const Polynomial &a, const Polynomial &b) {
  Polynomial product = wrappingProduct(a.constant, b.constant);
  for (const Polynomial::Term &left : a.terms) {
    addTerm(product, {left.factors, wrappingProduct(left.coefficient, b.constant)});
    for (Polynomial::Term right : b.terms) {
      right.factors.append(left.factors);
      addTerm(product, {right.factors, wrappingProduct(left.coefficient, right.coefficient)});
    }
  }
  for (const Polynomial::Term &right : b.terms)
    addTerm(product, {right.factors, wrappingProduct(a.constant, right.coefficient)});
  return product;
}

Polynomial polynomialOf(Value *value, llvm::function_ref<bool(const Op &)> expands) {
  return Expansion(expands).of(value);
}

Value *extentOf(const Value *counter) {
  const Op *loop = counter->argumentOf ? counter->argumentOf->parent : nullptr;
  bool counts = loop && (loop->opcode == Opcode::Map ||
                         (loop->opcode == Opcode::For && counter->position == 0));
  return counts ? loop->operands[counter->position] : nullptr;
}

} // namespace dslc::ir

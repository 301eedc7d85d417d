#include "frontend/onnx/size.h"

#include "frontend/onnx/writer.h"

#include <numeric>

namespace dslc::onnx {
namespace {

constexpr size_t openName = -1;
/// A longer polynomial gets a name before it is multiplied, so that none grows without bound.
constexpr size_t maxFactors = 32;

bool fitsInt32(int64_t value) { return value >= -INT32_MAX && value <= INT32_MAX; }

Size extremeOf(const char *function, const Size &a, const Size &b, bool isNatural) {
  std::string first = a.text(), second = b.text();
  if (second < first)
    std::swap(first, second);
  return writerOf(a, b)->size(cat(function, "(", first, ", ", second, ")"), isNatural);
}

Condition undecided(const Size &a, const char *relation, const Size &b) {
  return {cat(a.text(), relation, b.text()), writerOf(a, b)};
}

bool isSurelyAtMost(const Size &a, const Size &b) {
  if (a.isStatic() && b.isStatic())
    return a.value() <= b.value();
  if (a.isStatic() && (a.value() <= (b.isNatural() ? 0 : -INT32_MAX)))
    return true;
  if (b.isStatic() && b.value() >= INT32_MAX)
    return true;
  return a.fitsInt() && b.fitsInt() && (b - a).isNatural();
}

bool isSurelyLess(const Size &a, const Size &b) {
  if (a.isStatic() && b.isStatic())
    return a.value() < b.value();
  if (!a.fitsInt() || !b.fitsInt())
    return isSurelyAtMost(a, b);
  return isSurelyAtMost(a + 1, b);
}

} // namespace

Size::Size(Writer &writer, size_t name, bool isNatural)
    : terms{{{{name, isNatural}}, 1}}, offset(0), writer(&writer) {}

Size Size::open() {
  Size size;
  size.add({{openName, true}}, 1);
  return size;
}

int64_t Size::value() const {
  require(isStatic(), "it needs to know while compiling a size that is known only at run time; "
                      "--shape fixes those of the inputs");
  return offset;
}

bool Size::isNatural() const {
  auto isNaturalTerm = [](const Terms::value_type &term) {
    return term.second > 0 && llvm::all_of(term.first, [](Factor f) { return f.isNatural; });
  };
  return (isKnownNatural && !isStatic()) || (offset >= 0 && llvm::all_of(terms, isNaturalTerm));
}

Size Size::natural() const {
  Size size = *this;
  size.isKnownNatural = true;
  return size;
}

bool Size::mayBeOne() const {
  int64_t step = 0;
  for (const auto &[product, coefficient] : terms)
    step = std::gcd(step, coefficient);
  return !equal(*this, 1).fails() && (step == 0 || (1 - offset) % step == 0);
}

bool Size::fitsInt() const {
  return fitsInt32(offset) && llvm::all_of(llvm::make_second_range(terms), fitsInt32);
}

size_t Size::age() const {
  size_t age = 0;
  for (const auto &[product, coefficient] : terms)
    age = std::max(age, product.back().name + 1);
  return age;
}

std::string Size::text() const {
  if (isStatic() || isOpen())
    return isOpen() ? "?" : std::to_string(offset);
  require(fitsInt(), "a size is over the limit of 2^31 - 1");
  std::string text;
  Terms all = allTerms();
  for (bool positive : {true, false})
    for (const auto &[product, coefficient] : llvm::reverse(all)) {
      if ((coefficient > 0) != positive)
        continue;
      Words factors;
      if (std::abs(coefficient) != 1 || product.empty())
        factors.push_back(cat(std::abs(coefficient)));
      for (Factor factor : product)
        factors.push_back(cat("$", factor.name));
      const char *sign = text.empty() ? (positive ? "" : "-") : (positive ? " + " : " - ");
      text += sign + join(factors, " * ");
    }
  return text;
}

std::string Size::operand() const {
  std::string plain = text();
  return plain.find(' ') == std::string::npos ? plain : "(" + plain + ")";
}

Size::Terms Size::allTerms() const {
  Terms all = terms;
  if (offset != 0)
    all[{}] = offset;
  return all;
}

void Size::add(const Product &product, int64_t coefficient) {
  int64_t &total = product.empty() ? offset : terms[product];
  require(!__builtin_add_overflow(total, coefficient, &total), "a size overflows");
  if (total == 0)
    terms.erase(product);
}

void Size::addMultiple(const Size &other, const Product &factors, int64_t times) {
  for (const auto &[product, coefficient] : other.allTerms()) {
    Product merged;
    std::ranges::merge(product, factors, std::back_inserter(merged));
    int64_t scaled = 0;
    require(!__builtin_mul_overflow(coefficient, times, &scaled), "a size overflows");
    add(merged, scaled);
  }
  writer = writerOf(*this, other);
}

Size Size::shortened() const {
  size_t factors = 0;
  for (const auto &[product, coefficient] : terms)
    factors += product.size();
  return factors <= maxFactors ? *this : writer->size(text(), isNatural());
}

Size operator+(const Size &a, const Size &b) {
  Size total = a;
  total.addMultiple(b, {}, 1);
  total.isKnownNatural = a.isNatural() && b.isNatural();
  return total;
}

Size operator*(const Size &a, const Size &b) {
  Size total, first = b.isStatic() ? a : a.shortened();
  for (const auto &[product, coefficient] : (a.isStatic() ? b : b.shortened()).allTerms())
    total.addMultiple(first, product, coefficient);
  total.writer = writerOf(a, b);
  total.isKnownNatural = a.isNatural() && b.isNatural();
  return total;
}

std::optional<Size> exactQuotient(const Size &dividend, const Size &divisor) {
  if (divisor == 0 || !divisor.fitsInt() || !dividend.fitsInt())
    return std::nullopt;
  auto [factors, times] = *divisor.allTerms().rbegin();
  Size rest = dividend, quotient;
  for (size_t steps = 0; rest != 0; ++steps) {
    auto [product, coefficient] = *rest.allTerms().rbegin();
    if (!std::ranges::includes(product, factors) || coefficient % times != 0 || !rest.fitsInt() ||
        steps > maxFactors)
      return std::nullopt;
    Size::Product others;
    std::ranges::set_difference(product, factors, std::back_inserter(others));
    quotient.add(others, coefficient / times);
    rest.addMultiple(divisor, others, -coefficient / times);
  }
  quotient.writer = writerOf(dividend, divisor);
  quotient.isKnownNatural = dividend.isNatural() && divisor.isNatural();
  return quotient;
}

Size operator/(const Size &a, const Size &b) {
  require(b != 0, "it divides by zero");
  if (a.isStatic() && b.isStatic())
    return b == -1 ? -a : a.offset / b.offset;
  if (std::optional<Size> quotient = exactQuotient(a, b))
    return *quotient;
  bool isNatural = a.isNatural() && b.isNatural();
  if (isNatural && b.isStatic()) // (2 * n + 1) / 2 is n.
    if (auto quotient = exactQuotient(a - (a.offset % b.offset + b.offset) % b.offset, b))
      return quotient->natural();
  return writerOf(a, b)->size(cat(a, " / ", b), isNatural);
}

Size operator%(const Size &a, const Size &b) {
  Size rest = a - a / b * b;
  return a.isNatural() ? rest.natural() : rest;
}

Size divideUp(const Size &dividend, const Size &divisor) {
  constexpr int64_t tooSmallToOverflow = 1 << 16;
  if ((divisor < tooSmallToOverflow).holds())
    return (dividend + divisor - 1).natural() / divisor;
  return dividend.natural() / divisor + choose(equal(dividend % divisor, 0), 0, 1);
}

Size minOf(const Size &a, const Size &b) {
  if (isSurelyAtMost(a, b) || isSurelyAtMost(b, a))
    return isSurelyAtMost(a, b) ? a : b;
  return extremeOf("min", a, b, a.isNatural() && b.isNatural());
}

Size maxOf(const Size &a, const Size &b) {
  if (isSurelyAtMost(a, b) || isSurelyAtMost(b, a))
    return isSurelyAtMost(b, a) ? a : b;
  return extremeOf("max", a, b, a.isNatural() || b.isNatural());
}

Condition equal(const Size &a, const Size &b) {
  if (a == b || isSurelyLess(a, b) || isSurelyLess(b, a))
    return Condition::of(a == b);
  return undecided(a, " == ", b);
}

Condition operator<=(const Size &a, const Size &b) {
  if (isSurelyAtMost(a, b) || isSurelyLess(b, a))
    return Condition::of(isSurelyAtMost(a, b));
  return undecided(a, " <= ", b);
}

Condition operator<(const Size &a, const Size &b) {
  if (isSurelyLess(a, b) || isSurelyAtMost(b, a))
    return Condition::of(isSurelyLess(a, b));
  return undecided(a, " < ", b);
}

Condition either(const Condition &a, const Condition &b) {
  if (a.holds() || b.fails())
    return a;
  return b.holds() || a.fails() ? b : Condition{cat(a.text, " || ", b.text), a.writer};
}

Condition both(const Condition &a, const Condition &b) {
  if (a.fails() || b.holds())
    return a;
  auto operand = [](const std::string &text) {
    return text.find("||") == std::string::npos ? text : "(" + text + ")";
  };
  return b.fails() || a.holds()
             ? b
             : Condition{cat(operand(a.text), " && ", operand(b.text)), a.writer};
}

Size choose(const Condition &condition, const Size &ifTrue, const Size &ifFalse) {
  if (condition.holds() || condition.fails() || ifTrue == ifFalse)
    return condition.holds() ? ifTrue : ifFalse;
  return condition.writer->size(
      cat(ifTrue.text(), " if ", condition.text, " else ", ifFalse.text()),
      ifTrue.isNatural() && ifFalse.isNatural());
}

} // namespace dslc::onnx

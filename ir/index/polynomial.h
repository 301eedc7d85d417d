// Integers of the IR as polynomials in other integers, so that `(k + 1) * n - k * n` is `n`. Every
// question about indices and sizes goes through this folder.
#pragma once

#include "ir/builder.h"

namespace dslc::ir {

/// Its variables are values that are not themselves sums or products, such as counters and extents.
class Polynomial {
public:
  struct Term {
    llvm::SmallVector<Value *, 2> factors;
    int64_t coefficient;
  };

  Polynomial(int64_t constant = 0) : constant(constant) {}
  static Polynomial variable(Value *value);

  llvm::SmallVector<Term, 3> terms; ///< in the order in which they were met
  int64_t constant;

  std::optional<int64_t> integer() const;
  /// The one variable that it equals, or null.
  Value *asVariable() const;
  Values variables() const;
  bool mentions(const Value *variable) const;
  /// How much it grows when the variable grows by one. Nothing if that depends on the variable.
  std::optional<Polynomial> slope(const Value *variable) const;
  Polynomial with(const Value *variable, const Polynomial &replacement) const;

  /// Computes it in this type. `valueOf` gives the value that stands for a variable.
  Value *build(Builder &, Scalar, llvm::function_ref<Value *(Value *)> valueOf,
               unsigned flags = 0) const;

  friend Polynomial operator+(Polynomial a, const Polynomial &b);
  friend Polynomial operator*(const Polynomial &a, const Polynomial &b);
  friend Polynomial operator-(const Polynomial &a) { return a * -1; }
  friend Polynomial operator-(const Polynomial &a, const Polynomial &b) { return a + -b; }
  friend bool operator==(const Polynomial &a, const Polynomial &b) {
    return (a - b).integer() == 0;
  }
};

/// Expands sums, differences, products and conversions of 32 or 64 bits, as far as
/// `expands` allows; without it, conversions only if they widen. The result equals the value up to
/// wrapping.
Polynomial polynomialOf(Value *value, llvm::function_ref<bool(const Op &)> expands = nullptr);

/// The extent below which a map's or a `for`'s counter stays. Null for any other value.
Value *extentOf(const Value *counter);

} // namespace dslc::ir

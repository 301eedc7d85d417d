// Finds the formula by which an extent follows from a function's arguments.
#pragma once

#include "ir/formula.h"
#include "ir/index/polynomial.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

namespace dslc::ir {

class FormulaFinder {
public:
  /// Lets formulas name an integer. A size is never negative.
  void allow(Value *value, std::string name, bool isSize);
  /// Nothing if it depends on anything else, on nothing, or in a way that is too long to read.
  std::optional<Formula> find(Value *extent);

private:
  /// A name, or an operation that polynomials lack.
  struct Atom {
    Formula formula;
    std::optional<int64_t> least;
  };

  /// A polynomial whose variables are atoms, in which a bool is 0 or 1; or nothing.
  using Sum = std::optional<Polynomial>;

  Sum expand(Value *value);
  Sum expandOperation(Value *value);
  Sum expandChoice(Value *test, Value *then, Value *otherwise);
  Sum isPositive(const Polynomial &);
  /// For `div`, `rem`, `min` and `max`.
  Sum apply(Opcode, const Sum &a, const Sum &b);
  std::optional<int64_t> leastOf(const Polynomial &) const;
  std::optional<Formula> spell(const Polynomial &) const;

  llvm::DenseMap<const Value *, Atom> atoms_;
  llvm::StringMap<Value *> atomByText_;
  llvm::DenseMap<const Value *, Sum> expanded_;
  Block variables_; ///< has an argument for each atom that is no name
};

} // namespace dslc::ir

// Proofs about integers, by intervals and by symbolic bounds.
#pragma once

#include "ir/index/range.h"

#include <llvm/ADT/DenseMap.h>

namespace dslc::ir {

/// What is known about integers and bools: anywhere, from how they are computed, and here, from the
/// branches and checks that lead to the current place. It keeps what it finds, so it must not
/// outlive the values that it was asked about.
class Knowledge {
public:
  enum Where : uint8_t { Anywhere, Here };

  /// For a loop that is still being built: `index` counts from 0 to below `count`.
  void addCounter(const Value *index, Value *count) { counts_[index] = count; }
  Value *countOf(const Value *index) const;

  /// Holds until the `forget` of an earlier mark.
  void assume(const Value *test, bool holds);
  /// Likewise, within a loop of so many turns.
  void assumeRuns(const Value *count) { narrow(count, {1, INT64_MAX}); }
  /// Likewise. From here on `kept` stands for `other`.
  void assumeEqual(Value *kept, Value *other);
  /// The value that was assumed to stand for this one, or null.
  Value *standIn(const Value *value) const { return standIns_.lookup(value); }
  /// The last in that chain of values.
  Value *representative(Value *value) const;
  size_t mark() const { return undo_.size(); }
  void forget(size_t mark);

  Range rangeOf(const Value *value, Where where = Anywhere);
  Range rangeOf(const Polynomial &polynomial, Where where = Anywhere);
  std::optional<bool> truthOf(const Value *test) const;
  /// The outcome of comparing two numbers here, if only one is possible.
  std::optional<bool> compare(Opcode comparison, Value *a, Value *b);
  /// Whether 0 <= index < limit.
  bool isBelow(Value *index, Value *limit, Where where);

  // bounds.cpp

  /// The value's polynomial, expanded only where nothing can wrap.
  Polynomial exactly(Value *value, Where where = Anywhere);
  /// The last value of a counter, given that its loop runs.
  Polynomial lastOf(const Value *counter, Where where = Anywhere);
  bool isNonNegative(const Polynomial &polynomial, Where where = Anywhere);
  /// A polynomial without the variable, if that is a quotient by a constant. Where it is not
  /// negative, neither is the given one.
  std::optional<Polynomial> withoutQuotient(const Polynomial &polynomial, const Value *variable,
                                            Where where = Anywhere);
  /// Polynomials in values from outside the block, of which the least is no more than `polynomial`
  /// ever is while the counters within the block run. Nothing if it depends on anything else there.
  std::optional<std::vector<Polynomial>> lowerBounds(const Polynomial &polynomial,
                                                     const Block &block);

private:
  /// smaller + gap <= greater
  struct Order {
    Value *smaller, *greater;
    int gap;
    size_t mark;
  };

  Range derive(const Value *value, int depth);
  Range rangeOfElements(const Value *table);
  Range lookUp(const Value *value, int depth);
  void narrow(const Value *value, Range range);
  void assumeOrder(Value *smaller, Value *greater, int gap);
  bool isOrdered(Value *smaller, Value *greater, int gap, Where where);

  Polynomial ifPositive(Value *extent, Where where);
  bool prove(const Polynomial &polynomial, Where where, int &budget);
  bool proveThrough(const Polynomial &polynomial, Value *variable, Where where, int &budget);

  llvm::DenseMap<const Value *, Value *> counts_;
  llvm::DenseMap<const Value *, Range> always_;
  llvm::DenseMap<const Value *, Range> assumed_;
  std::vector<std::pair<const Value *, Range>> undo_;
  std::vector<Order> orders_;
  /// Each `a < b` of reals that was ever assumed to hold or to fail.
  llvm::DenseMap<std::pair<const Value *, const Value *>, const Value *> lessTests_;
  llvm::DenseMap<const Value *, Value *> standIns_;
  std::vector<std::pair<const Value *, size_t>> replaced_; ///< each with its mark
};

} // namespace dslc::ir

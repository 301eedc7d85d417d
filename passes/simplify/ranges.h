#pragma once

#include "ir/ir.h"

#include <llvm/ADT/DenseMap.h>

namespace dslc::passes {

/// The least and greatest value that an integer can have.
struct Range {
  int64_t low = INT64_MIN;
  int64_t high = INT64_MAX;

  bool within(int64_t least, int64_t greatest) const { return least <= low && high <= greatest; }
};

/// What is known about integers and bools: always, from how they are computed, and here, from the
/// branches and checks that lead to the current place.
class Knowledge {
public:
  enum Where { Anywhere, Here };

  /// `index` counts from 0 to below `count`.
  void addCounter(const ir::Value *index, const ir::Value *count) { counts_[index] = count; }
  const ir::Value *countOf(const ir::Value *index) const { return counts_.lookup(index); }

  /// Holds until the `forget` of an earlier mark.
  void assume(const ir::Value *test, bool holds);
  size_t mark() const { return undo_.size(); }
  void forget(size_t mark);

  Range rangeOf(const ir::Value *value, Where where);
  std::optional<bool> truthOf(const ir::Value *test) const;
  /// The outcome of comparing two integers here, if only one is possible.
  std::optional<bool> compare(ir::Opcode comparison, const ir::Value *a, const ir::Value *b);

private:
  Range derive(const ir::Value *value, int depth);
  Range rangeOfElements(const ir::Value *table);
  Range lookUp(const ir::Value *value, int depth);
  void narrow(const ir::Value *value, Range range);
  void assumeOrder(const ir::Value *smaller, const ir::Value *greater, int gap);
  bool isBelow(const ir::Value *index, const ir::Value *limit) const;

  llvm::DenseMap<const ir::Value *, const ir::Value *> counts_;
  llvm::DenseMap<const ir::Value *, Range> always_;
  llvm::DenseMap<const ir::Value *, Range> assumed_;
  std::vector<std::pair<const ir::Value *, Range>> undo_;
};

} // namespace dslc::passes

// The axes of tables: index polynomials that are linear in the counters of maps of static size.
#pragma once

#include "ir/ir.h"

namespace dslc::passes::lifting {

struct Linear {
  struct Term {
    ir::Value *counter;
    int64_t factor;
    bool operator==(const Term &) const = default;
  };

  llvm::SmallVector<Term, 2> terms; ///< outer counters first
  int64_t constant = 0;

  int64_t low() const;
  int64_t high() const;
  /// Whether it takes every value from `low` to `high`.
  bool isDense() const;
  Linear plus(const Linear &other, int64_t factor) const;
};

/// Nothing if a part of it is not linear, or might wrap.
std::optional<Linear> linearOf(ir::Value *index);

/// Whether the operation ends and stays within its arrays, with no branch to guard it.
bool needsNoGuard(const ir::Op &op);

} // namespace dslc::passes::lifting

// The axes of tables: index polynomials that are linear in the counters of maps.
#pragma once

#include "ir/builder.h"

namespace dslc::passes::lifting {

struct Linear {
  struct Term {
    ir::Value *counter;
    int64_t factor;
    bool isStatic() const;
    bool operator==(const Term &) const = default;
  };

  llvm::SmallVector<Term, 2> terms; ///< outer counters first
  int64_t constant = 0;

  bool isStatic() const;
  /// Exact, since a counter whose extent is known only at run time never has a negative factor.
  int64_t low() const;
  /// A guess, unless it is static.
  int64_t high() const;
  /// How many values lie from 0 to its greatest, as an i64, if all its maps run.
  ir::Value *length(ir::Builder &builder,
                    llvm::function_ref<ir::Value *(ir::Value *)> valueOf) const;
  /// Whether it takes every value from `low` to `high`.
  bool isDense() const;
  Linear plus(const Linear &other, int64_t factor) const;
};

/// Nothing if a part of it is not linear, or if the static parts might wrap.
std::optional<Linear> linearOf(ir::Value *index);

/// Whether the operation ends and stays within its arrays, with no branch to guard it.
bool needsNoGuard(const ir::Op &op);

} // namespace dslc::passes::lifting

#pragma once

#include "ir/ir.h"

#include <llvm/ADT/DenseSet.h>

namespace dslc::passes::derivatives {

/// Why a program has no derivative.
struct Refusal {
  ir::Location location;
  std::string message;
};

/// A value is active if it varies with an input and the block's yields vary with it. No other value
/// needs a derivative, so an operation without a rule matters only where it is active.
class Activity {
public:
  /// `inputs` has, for each direction, the arguments of `block` that vary.
  /// Only so many of the first yields need derivatives.
  Activity(const ir::Block &block, llvm::ArrayRef<ir::Values> inputs, size_t results = SIZE_MAX);

  bool isActive(const ir::Value *value, size_t direction) const {
    return active_[direction].contains(value);
  }
  bool isActive(const ir::Value *value) const;
  /// Whether it has an active result, or adds something active to an accumulator.
  bool isActive(const ir::Op &op) const { return ops_.contains(&op); }
  size_t directions() const { return active_.size(); }

  /// The first active operation that has no rule.
  std::optional<Refusal> findRefusal() const;
  /// The first active operation that is not linear in the inputs.
  const ir::Op *findNonlinear() const;

private:
  std::optional<Refusal> refusalOf(const ir::Op &op) const;

  const ir::Block &block_;
  std::vector<llvm::DenseSet<const ir::Value *>> active_;
  llvm::DenseSet<const ir::Op *> ops_;
};

/// The activity of a `with_derivative`'s rule, as a function of its tangents.
Activity activityOfRule(const ir::Op &op);

} // namespace dslc::passes::derivatives

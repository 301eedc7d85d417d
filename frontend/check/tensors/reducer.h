// The arithmetic of one reduction: its working type, its NaNs and its overflow.
#pragma once

#include "frontend/check/context.h"

namespace dslc::checker {

/// What NaNs among the elements do.
enum class Nans {
  Spread,
  Skipped, ///< but the result is NaN if there is nothing else
  Ignored  ///< by `min` and `max`, at no cost, as in Diderot
};

struct Reduction {
  std::string_view name;
  ir::Combine combine;
  Nans nans = Nans::Spread;
  bool wraps = false; ///< a total of integers stays in their type

  bool isMean() const { return name.ends_with("mean"); }
  bool isExtreme() const { return combine == ir::Combine::Min || combine == ir::Combine::Max; }
  bool isLogical() const { return combine == ir::Combine::And || combine == ir::Combine::Or; }
};

/// The type in which elements of this type are reduced.
std::optional<Scalar> workingScalar(const Context &c, Reduction reduction, Scalar scalar);

/// Reduces scalars of one type. Beside each term it may reduce a witness, which tells in the end
/// whether there was a NaN, how many numbers there were, or whether 64 bits overflowed.
class Reducer {
public:
  /// `most` is a bound on the number of terms, if one is known.
  Reducer(Context &c, Reduction reduction, Scalar elements, std::optional<int64_t> most = {});

  /// For the term and then for the witness.
  static llvm::SmallVector<ir::Combine, 8> combineOf(Reduction reduction);
  /// Of a scalar, or of each element of a tensor.
  ir::Values terms(ir::Value *elements) const;
  ir::Values over(ir::ValueRange extents, llvm::function_ref<ir::Value *(ir::ValueRange)> at) const;
  /// What the reduced terms and witnesses give. Only a mean needs the count.
  ir::Value *finish(ir::ValueRange totals, ir::Value *count) const;
  Value valueOf(ir::Value *finished) const;

private:
  ir::Value *asMask(ir::Value *test) const;
  ir::Value *finishScalar(ir::Value *total, ir::Value *witness) const;

  Context &c_;
  Reduction reduction_;
  Scalar result_, working_;
  bool hasWitness_ = false, isTotal_ = false;
};

} // namespace dslc::checker

#pragma once

#include "ir/builder.h"

#include <map>

namespace dslc::passes {

/// Builds the code that finds the samples around a point, and their weights. Axis 0 is the fastest.
/// Each value is built in the block that asks for it, so that the usual path pays for no other.
class Window {
public:
  /// `samples` is an array or an accumulator, and `border` an i32.
  Window(ir::Builder &builder, ir::Value *samples, ir::Value *border, ir::ValueRange point,
         ir::Kernel kernel);

  int dimension() const { return static_cast<int>(sizes.size()); }
  ir::Value *hasSamples() const;
  /// Whether the point is finite, and no tap lies in the image.
  ir::Value *missesImage();
  /// Whether every tap lies in the image, and so do `spare` more samples along an axis.
  ir::Value *liesInside();
  ir::Value *endsInside(int axis, int spare);
  std::optional<ir::Border> knownBorder() const;
  ir::Value *hasBorder(ir::Border wanted) const;
  /// The weight of each tap in a derivative along an axis.
  ir::Values weights(int axis, int order);
  /// The index of the first tap on each axis.
  ir::Values starts();
  /// The index of the last sample before the point on each axis, given that it `liesInside`.
  ir::Values cellInside();

  /// One of the rows along axis 0, after the border control has redirected it.
  struct Row {
    ir::Values indices; ///< slowest axis first, without axis 0
    ir::Values taps;    ///< by axis; null for axis 0
    ir::Value *isInside;
  };
  int64_t rowCount() const;
  /// `starts` comes from `foldedStarts`, and `number` counts to `rowCount`.
  Row row(ir::ValueRange starts, ir::Value *number) const;
  /// The product of a row's weights on every axis but 0.
  ir::Value *weightOf(const Row &row, llvm::ArrayRef<int> orders);
  /// `starts`, brought into the first period of a border that repeats.
  ir::Values foldedStarts();
  /// The sample that stands for a tap, and whether it is not the constant border's `fill`.
  std::pair<ir::Value *, ir::Value *> redirect(int axis, ir::Value *foldedStart,
                                               ir::Value *tap) const;

  const int taps;
  ir::Values sizes;

private:
  ir::Value *periodOf(int axis) const;
  ir::Value *fractionOn(int axis);

  ir::Builder &builder_;
  ir::Value *border_;
  ir::Kernel kernel_;
  ir::Values point_;
  /// By the block that holds them, their axis and their order.
  std::map<std::tuple<const ir::Block *, int, int>, ir::Values> weights_;
};

} // namespace dslc::passes

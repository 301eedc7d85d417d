// Rebuilds a map as a nest of other maps over the same elements.
#pragma once

#include "ir/rewriter.h"

namespace dslc::passes::scheduling {

/// One axis, cut into blocks of which only the last may be short.
struct Blocks {
  ir::Value *extent;
  ir::Value *size;
  ir::Value *count;
};

class NestBuilder : public ir::Rewriter {
protected:
  /// `nest` must call its argument once for each element's indices. That gives the element's shares
  /// of the map's reductions, and `nest` gives their totals. Binds the map's results.
  void restructure(const ir::Op &map, llvm::function_ref<ir::Values(Body)> nest);
  /// The same in two steps. `fill` gets an accumulator for each stacked result, and gives the
  /// totals.
  void withStacks(const ir::Op &map, Body fill);
  /// Stores the parts that the map stacks, and gives the others.
  ir::Values placeElement(const ir::Op &map, ir::ValueRange stacks, ir::ValueRange indices,
                          ir::ValueRange parts);

  Blocks cut(ir::Value *extent, ir::Value *size);
  Blocks cut(ir::Value *extent, int64_t size) { return cut(extent, i32(size)); }
  ir::Value *lengthOf(const Blocks &blocks, ir::Value *block);
  ir::Value *indexIn(const Blocks &blocks, ir::Value *block, ir::Value *offset);

  /// Copies an operation without visiting what it holds.
  void keep(const ir::Op &op);

private:
  /// An array like a stacked result of the map, whose elements are yet to be placed.
  ir::Value *blankFor(const ir::Op &map, const ir::Value *result);
};

/// The map's marks and its reductions, without its stacked results and its schedule.
ir::Attributes reductionsOf(const ir::Op &map);
/// A multiple of `unit` near `wanted`: a divisor of the extent if one is near enough.
int64_t blockSizeFor(const ir::Value *extent, int64_t wanted, int64_t unit);
void setBody(ir::Op &op, std::unique_ptr<ir::Block> body);

} // namespace dslc::passes::scheduling

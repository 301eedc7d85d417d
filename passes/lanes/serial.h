#pragma once

#include "ir/rewriter.h"

namespace dslc::passes {

/// Lowers what needs neither lanes nor threads: maps become nests of loops, and `powi` a loop.
class SerialLowering : public ir::Rewriter {
protected:
  void visit(const ir::Op &op) override;

  /// A value of each reduction's identity, in `lanes` lanes.
  ir::Values identitiesOf(const ir::Op &map, int lanes = 1);
  ir::Values combine(const ir::Op &map, ir::ValueRange totals, ir::ValueRange elements);
  /// Loops over `extents`. `body` gets the whole index, after `outer`, and the running totals.
  using NestBody = llvm::function_ref<ir::Values(ir::ValueRange index, ir::ValueRange totals)>;
  ir::Values nest(ir::ValueRange extents, ir::ValueRange outer, ir::ValueRange totals,
                  NestBody body);

private:
  ir::Values unroll(const ir::Op &map, llvm::ArrayRef<int64_t> extents, ir::ValueRange outer,
                    ir::ValueRange initial);
  ir::Value *power(ir::Value *base, ir::Value *exponent);
};

/// The body of a map as the widener takes it: with no map or `powi`, and with private memory
/// reached by plain loads and stores wherever that can be done. `outside` gives the free values.
std::unique_ptr<ir::Block> prepareForLanes(const ir::Block &body, const ir::Rewriter &outside);

/// Builds a `candidates` query for each lane of `point`: the centre's coordinates, then the radius.
ir::Value *queryIndex(ir::Builder &builder, ir::Value *index, ir::ValueRange point);

} // namespace dslc::passes

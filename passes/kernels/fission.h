#pragma once

#include "ir/rewriter.h"
#include "passes/kernels/dependence.h"
#include "passes/passes.h"

namespace dslc::passes::kernels {

/// Loop fission, for a loop that only some scalars keep in order, such as a float total. Block by
/// block, a first loop does all the other work and stores what they need, and a second updates
/// them.
class Fission {
public:
  Fission(const ir::Op &loop, const Turns &turns);

  /// Whether it can be done, and the first loop has enough to gain from lanes.
  bool pays() const { return pays_; }
  ir::Values build(ir::Rewriter &writer, const Options &options) const;

private:
  ir::Values runBlock(ir::Rewriter &writer, ir::ValueRange carried, ir::Value *first,
                      ir::Value *length, int64_t room) const;

  const ir::Op &loop_;
  const Turns &turns_;
  std::vector<const ir::Op *> parallel_, serial_;
  ir::Values passed_; ///< from the first loop to the second
  bool pays_ = true;
};

} // namespace dslc::passes::kernels

#pragma once

#include "ir/rewriter.h"

namespace dslc::passes::kernels {

/// A rewriter that can try out another form of an operation. A draft reads the old values, so all
/// that is known about the loops around it still holds.
class Drafter : public ir::Rewriter {
public:
  bool changed = false;

protected:
  const ir::Block &draft(llvm::function_ref<ir::Values(ir::Rewriter &)> build) {
    ir::Rewriter writer;
    writer.location = location;
    return *drafts_.emplace_back(
        writer.makeBlock({}, [&](ir::ValueRange) { return build(writer); }));
  }

  /// Rewrites the draft in place of the operation.
  void adopt(const ir::Op &op, const ir::Block &draft) {
    changed = true;
    bind(op.results, inlineBlock(draft));
  }

private:
  std::vector<std::unique_ptr<ir::Block>> drafts_;
};

} // namespace dslc::passes::kernels

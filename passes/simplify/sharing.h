#pragma once

#include "ir/ir.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/TinyPtrVector.h>

namespace dslc::passes {

/// The operations that the open blocks hold so far, found by what they compute.
class AvailableOps {
public:
  /// `used` holds the values from outside that the operation uses.
  static unsigned hashOf(const ir::Op &op, ir::ValueRange used);
  /// An operation with the same opcode, attributes, operands and regions, if there is one.
  const ir::Op *find(const ir::Op &op, unsigned hash) const;
  void add(const ir::Op &op, unsigned hash);
  void removeAll(const ir::Block &block);

private:
  llvm::DenseMap<unsigned, llvm::TinyPtrVector<const ir::Op *>> ops_;
  llvm::DenseMap<const ir::Block *, llvm::SmallVector<std::pair<unsigned, const ir::Op *>, 8>>
      byBlock_;
};

} // namespace dslc::passes

#pragma once

#include "ir/ir.h"

#include <unordered_map>

namespace dslc::passes {

/// The operations that the open blocks hold so far, found by what they compute.
class AvailableOps {
public:
  /// An operation with the same opcode, attributes, operands and regions, if there is one.
  const ir::Op *find(const ir::Op &op) const;
  void add(const ir::Op &op);
  void removeAll(const ir::Block &block);

private:
  std::unordered_multimap<size_t, const ir::Op *> ops_;
  std::unordered_map<const ir::Op *, size_t> hashes_;
};

} // namespace dslc::passes

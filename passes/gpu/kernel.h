// The elements of a map as a function of one work item.
#pragma once

#include "ir/rewriter.h"

namespace dslc::passes::gpu {

/// Why no GPU can run the map, to follow "as"; empty if one can.
std::string obstacleTo(const ir::Op &map);

/// Each item of a reduction takes `length` elements in a row, and stores their totals.
struct Shares {
  ir::Value *count = nullptr, *length = nullptr;
  ir::Values totals; ///< an array over the items, for each result
};

/// Its values are the host's.
struct DeviceKernel {
  /// Takes the item's number, the words, its room for a fault, its scratch memory, and the buffers.
  ir::Function function;
  ir::Values words; ///< the scalars that it reads, each in 8 bytes, after a first for the status
  ir::Value *scratchBytes = nullptr; ///< of one item
  /// One that fails leaves its place in this list, and then a word for each `isReported` scalar.
  std::vector<const ir::Op *> checks;
  int64_t faultWords = 0;
};

/// Whether only the device knows this scalar of a check's message.
bool isReported(const ir::Value *scalar, const ir::Op &map);
/// The offset of a word, in scalars of this type.
ir::Value *offsetOfWord(ir::Builder &builder, size_t word, ir::Scalar scalar);

/// `host` is rewriting the map's function, and gets the calls that name the kernel's buffers.
DeviceKernel buildKernel(ir::Rewriter &host, const ir::Op &map, const Shares &shares);

} // namespace dslc::passes::gpu

// Finds the nests that do the same to different arrays, as the layers of a network do.
#pragma once

#include "ir/ir.h"

#include <llvm/ADT/DenseMap.h>

#include <unordered_map>

namespace dslc::passes {

/// Layers that read parts of one array differ in such a constant.
bool isOffset(const ir::Op &user, const ir::Value *operand);

/// A nest, flattened so that equal ones compare equal.
struct Outline {
  explicit Outline(const ir::Op &nest) : nest(&nest) { scan(nest); }

  const ir::Op *nest;
  ir::Values inputs;
  ir::Values offsets; ///< one for each use
  std::vector<const ir::Op *> ops;
  /// For each use, the number of the value, or the bits of a constant.
  std::vector<std::pair<int, uint64_t>> uses;

  size_t hash() const;
  bool operator==(const Outline &other) const;

private:
  void define(ir::ValueRange values);
  void use(ir::Value *value);
  void scan(const ir::Op &op);

  llvm::DenseMap<const ir::Value *, std::pair<int, uint64_t>> numbers_;
};

class EqualNests {
public:
  using Group = std::vector<Outline>;
  std::vector<Group> groups;

  /// Gives the group that it joins, as the last.
  const Group &add(Outline outline);

private:
  std::unordered_map<size_t, llvm::SmallVector<size_t, 1>> byHash_;
};

} // namespace dslc::passes

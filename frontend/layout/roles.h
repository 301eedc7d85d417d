// What the syntax tree says about tokens whose spacing or indentation their kind leaves open.
#pragma once

#include "frontend/ast.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

namespace dslc::layout {

/// Tokens are known by their offsets.
struct Roles {
  explicit Roles(const ast::Program &program);

  /// A line that starts with the token is indented so many levels beyond the line of `owner`.
  struct Anchor {
    std::optional<uint32_t> owner;
    int levels = 0;
  };
  llvm::DenseMap<uint32_t, Anchor> anchors;
  /// The `if` that owns the `else` after this offset.
  llvm::DenseMap<uint32_t, uint32_t> elseAfter;

  /// Where the gap that ends or starts at this offset must be empty, or one space.
  llvm::DenseSet<uint32_t> tightBefore, tightAfter, spacedBefore, spacedAfter;
  /// Ranges with no spaces after their commas, and ranges whose spaces stay as they are.
  std::vector<SourceRange> compact, verbatim;
};

} // namespace dslc::layout

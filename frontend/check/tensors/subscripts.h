// What stands between the brackets of an index.
#pragma once

#include "frontend/check/context.h"

namespace dslc::checker {

/// What one axis is indexed by.
struct Subscript {
  SourceRange range;
  Value start; ///< a point, or where a range or a step starts; else the error value
  Value end;   ///< of a range
  bool includesEnd = false;
  bool isConstant = false;
  Value step;
  ir::Value *table = nullptr;      ///< a tensor of indices
  ir::Value *maskExtent = nullptr; ///< if the table comes from a mask, what the axis must match
  Value maskImage;                 ///< if that mask is an image; its axes come slowest first

  bool isPoint() const { return start && !end && !step; }
};

std::optional<std::vector<Subscript>> evaluateSubscripts(Context &c, const ast::Expr &expr);

} // namespace dslc::checker

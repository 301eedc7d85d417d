// Computes an operation ahead of the maps around it, for all their elements, into a table.
#pragma once

#include "ir/rewriter.h"
#include "passes/lift/linear.h"

#include <llvm/ADT/MapVector.h>

namespace dslc::passes::lifting {

struct Table {
  const ir::Op *op = nullptr;
  /// What the operation depends on. Each runs from 0: `x[i + u - 1]` has the one axis `i + u`.
  std::vector<Linear> axes;
  ir::Values arrays; ///< one for each result, once they are built

  double size() const; ///< in scalars
  /// How often the maps from `map` inward compute each entry.
  double reuseWithin(const ir::Op &map) const;
};

/// The operations within the map that `op` needs, in an order that works, and then `op`.
std::vector<const ir::Op *> sliceWithin(const ir::Op &map, const ir::Op &op);

class Lifter : public ir::Rewriter {
public:
  /// Leaves the function simplified if anything was lifted.
  void run(ir::Function &function);

protected:
  /// Whether `chooseWithin` gets the map. By default it must be static and worth lifting from.
  virtual bool looksInto(const ir::Op &map) const;
  /// Calls `lift` for what should leave this map.
  virtual void chooseWithin(const ir::Op &map) = 0;

  /// Nothing if the table would be too large. Whatever lies between `map` and `op` must be a map
  /// whose extents `map` does not change, unless `op` needs no guard.
  std::optional<Table> planTable(const ir::Op &map, const ir::Op &op) const;
  void lift(const ir::Op &map, Table table);
  bool isLifted(const ir::Op &op) const { return tables_.contains(&op); }

  void visit(const ir::Op &op) override;

  bool hasRoom_ = false; ///< a test at run time has found that the tables are small enough

private:
  class Filler;

  std::vector<Linear> indicesUsedBy(const ir::Op &map, const ir::Op &op) const;

  llvm::DenseMap<const ir::Op *, Table> tables_;
  bool inMarkedMap_ = false;
};

/// Whether the map is large and free of effects. If another encloses it, it must be static too.
bool isWorthLiftingFrom(const ir::Op &map);
/// Whether it is a map within `outer` whose extents are the same for all the elements of that.
bool isSteadyMap(const ir::Op &op, const ir::Op &outer);

} // namespace dslc::passes::lifting

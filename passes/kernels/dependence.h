// Dependence analysis: whether the turns of a `for` can run in any order.
#pragma once

#include "ir/analysis.h"
#include "ir/index/knowledge.h"

#include <llvm/ADT/DenseSet.h>

namespace dslc::passes::kernels {

/// How a loop uses one array that it carries, if it only reads and replaces parts of it, and never
/// reads a value of it that has since been updated. It can then be one piece of memory.
struct InPlaceArray {
  size_t slot;
  llvm::DenseSet<const ir::Value *> versions;
  std::vector<const ir::Op *> reads, writes;
};

std::optional<InPlaceArray> inPlaceArrayOf(const ir::Op &loop, size_t slot);

/// A loop in which no turn touches an element that another turn writes.
struct Turns {
  std::vector<InPlaceArray> arrays;
  /// The reads of elements that no turn writes.
  llvm::DenseSet<const ir::Op *> untouched;
  /// The slots of scalars that come out the same in any order.
  llvm::SmallVector<std::pair<size_t, ir::Combine>> reductions;
  /// The slots of the other scalars. Only these keep the loop in order.
  llvm::SmallVector<size_t> recurrences;
};

class Dependences {
public:
  /// Null if the loop's arrays or its effects tie its turns together.
  const Turns *turnsOf(const ir::Op &loop);
  bool isParallel(const ir::Op &loop);

  ir::Knowledge known;

private:
  std::optional<Turns> analyse(const ir::Op &loop);
  bool areDisjoint(const ir::Op &loop, const ir::Op &write, const ir::Op &other);
  bool meetOnlyWithinTurn(const ir::Op &loop, const ir::Op &write, const ir::Op &other);
  bool separatesTurns(const ir::Op &loop, const ir::Polynomial &a, const ir::Polynomial &b);
  bool staysBelow(const ir::Polynomial &a, const ir::Polynomial &b, const ir::Block &block);

  std::unordered_map<const ir::Op *, std::optional<Turns>> turns_;
};

/// The loop that is the whole body of this one, but for a little arithmetic and a few reads before
/// it, and that carries the same values. Null if there is none.
const ir::Op *perfectlyNestedIn(const ir::Op &loop);

} // namespace dslc::passes::kernels

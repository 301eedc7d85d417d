// With --mpi, each rank updates some of the strands. Everything else runs on all ranks alike.
#include "ir/analysis.h"
#include "passes/strands/lowering.h"

namespace dslc::passes {

using namespace ir;

bool StrandLowering::canDivide(const Options &options) const {
  if (!options.mpi)
    return false;
  walk(model_.op, [&](const Op &op) {
    if (op.opcode == Opcode::Spawn)
      options.refuse(op.location, "--mpi cannot share a program that uses 'new': a strand's rank "
                                  "follows from its number, which births would keep changing");
  });
  // A string is an address in one process, and what is printed must come in order.
  auto canSend = [](const StateTable::Leaf &leaf) {
    return leaf.type.scalar != Scalar::Str &&
           (!leaf.ownsBlock() || llvm::count(leaf.type.shape, dynamicExtent) == 1);
  };
  return llvm::all_of(table_.leaves(), canSend) && !model_.prints({StrandUpdate, StrandStabilize});
}

void StrandLowering::divideStrands() {
  if (divides_)
    ownership_.emplace(*this, get(count_));
}

Value *StrandLowering::isOurs(Value *row) {
  return ownership_ ? ownership_->owns(row) : boolean(true);
}

void StrandLowering::gatherStrands(Leaves leaves) {
  if (!ownership_)
    return;
  leaves.push_back(model_.state.size()); // the status
  for (size_t leaf : leaves)
    table_.share(leaf, *ownership_, invert(get(uncreated_)));
}

} // namespace dslc::passes

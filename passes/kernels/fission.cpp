#include "passes/kernels/fission.h"

#include "passes/nests.h"

#include <llvm/ADT/SetVector.h>

namespace dslc::passes::kernels {

using namespace ir;

Fission::Fission(const Op &loop, const Turns &turns) : loop_(loop), turns_(turns) {
  LoopView view(loop);
  llvm::DenseSet<const Value *> ordered;
  llvm::SetVector<Value *, Values> needed;
  for (size_t slot : turns.recurrences) {
    ordered.insert(view.carried[slot]);
    needed.insert(view.next[slot]);
  }
  double parallelWork = 0, serialWork = 0;
  for (const auto &op : loop.region().ops) {
    Values used = usedValues(*op);
    bool isSerial = llvm::any_of(used, [&](const Value *value) { return ordered.contains(value); });
    (isSerial ? serial_ : parallel_).push_back(op.get());
    (isSerial ? serialWork : parallelWork) += workOf(*op);
    if (!isSerial)
      continue;
    ordered.insert(op->results.begin(), op->results.end());
    needed.insert(used.begin(), used.end());
    pays_ &= (effectsOf(*op) & Faults) == 0;
  }
  for (Value *value : needed)
    if (value->block() == &loop.region() && value != view.counter && !ordered.contains(value)) {
      pays_ &= value->op && !value->type.isArray();
      passed_.push_back(value);
    }
  for (auto [slot, next] : llvm::enumerate(view.next))
    pays_ &= llvm::is_contained(turns.recurrences, slot) || !ordered.contains(next);
  // In one loop the rest already runs beside the chain, each link of which takes this long.
  constexpr double linkWork = 8;
  pays_ &= parallelWork > serialWork * linkWork + 2.0 * static_cast<double>(passed_.size());
}

Values Fission::build(Rewriter &writer, const Options &options) const {
  LoopView view(loop_);
  int64_t bytes = 1;
  for (const Value *value : passed_)
    bytes += value->type.bytes();
  auto room =
      static_cast<int64_t>(llvm::bit_floor<uint64_t>(options.machine.secondCacheBytes / 2 / bytes));
  Value *count = writer.max(view.control, writer.i32(0));
  if (int64_t most = boundOf(view.control); most <= room)
    return runBlock(writer, view.initial, writer.i32(0), count, most);
  Value *size = writer.i32(room);
  Value *blocks = writer.add(writer.div(writer.sub(count, writer.i32(1)), size), writer.i32(1));
  return writer.forLoop(blocks, view.initial, [&](ValueRange arguments) {
    Value *first = writer.apply(Opcode::Mul, {arguments[0], size}, NoWrap);
    Value *length = writer.min(writer.apply(Opcode::Sub, {count, first}, NoWrap), size);
    return runBlock(writer, arguments.drop_front(), first, length, room);
  });
}

Values Fission::runBlock(Rewriter &writer, ValueRange carried, Value *first, Value *length,
                         int64_t room) const {
  LoopView view(loop_);
  Values results(carried);
  auto runPart = [&](bool isSerial, ValueRange buffers) {
    Values old, next, initial;
    for (size_t slot = 0; slot < carried.size(); ++slot)
      if (llvm::is_contained(turns_.recurrences, slot) == isSerial) {
        old.push_back(view.carried[slot]);
        next.push_back(view.next[slot]);
        initial.push_back(carried[slot]);
      }
    Values last = writer.forLoop(
        length, join({initial, isSerial ? ValueRange() : buffers}), [&](ValueRange arguments) {
          Value *offset = arguments[0];
          writer.bind(view.counter, writer.apply(Opcode::Add, {first, offset}, NoWrap));
          writer.bind(old, arguments.slice(1, old.size()));
          for (auto [value, buffer] : llvm::zip(passed_, isSerial ? buffers : ValueRange()))
            writer.bind(value, writer.extract(buffer, offset));
          for (const Op *op : isSerial ? serial_ : parallel_) {
            writer.location = op->location;
            writer.clone(*op);
          }
          Values yields = writer.lookup(next);
          for (auto [value, buffer] : llvm::zip(passed_, arguments.drop_front(1 + old.size())))
            yields.push_back(writer.update(buffer, offset, writer.lookup(value)));
          return yields;
        });
    for (auto [argument, result] : llvm::zip(old, last))
      results[argument->position - 1] = result;
    return Values(ValueRange(last).drop_front(old.size()));
  };
  Values buffers;
  for (const Value *value : passed_)
    buffers.push_back(writer.undefined(value->type.stacked({room})));
  runPart(true, runPart(false, buffers));
  return results;
}

} // namespace dslc::passes::kernels

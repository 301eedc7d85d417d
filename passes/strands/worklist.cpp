#include "passes/strands/worklist.h"

#include "passes/strands/table.h"

namespace dslc::passes {

using namespace ir;

Worklist::Worklist(Builder &builder, Value *rows)
    : builder_(builder), firstRows_(allocateBlock(builder, runsOf(rows), sizeof(int32_t))),
      length_(builder.variable(builder.i32(0))) {
  reset(rows);
}

Value *Worklist::runsOf(Value *rows) const {
  return builder_.div(builder_.add(rows, builder_.i32(runLength - 1)), builder_.i32(runLength));
}

void Worklist::reset(Value *rows) {
  Builder &b = builder_;
  b.set(length_, runsOf(rows));
  b.forLoop(length(), {}, [&](ValueRange entry) {
    b.store(firstRows_, entry[0], b.mul(entry[0], b.i32(runLength)));
    return Values();
  });
}

Value *Worklist::firstRowOf(Value *entry) const {
  return builder_.load(Scalar::I32, firstRows_, entry);
}

Values Worklist::filter(size_t totals, llvm::function_ref<Values(Value *)> count) {
  Builder &b = builder_;
  Values last = b.forLoop(length(), Values(1 + totals, b.i32(0)), [&](ValueRange carried) {
    Value *first = firstRowOf(carried[0]), *kept = carried[1];
    Values counts = count(first);
    b.store(firstRows_, kept, first);
    Values next{b.add(kept, b.convert(b.lt(b.i32(0), counts[0]), Scalar::I32))};
    for (auto [total, more] : llvm::zip(carried.drop_front(2), counts))
      next.push_back(b.add(total, more));
    return next;
  });
  b.set(length_, last[0]);
  return Values(ValueRange(last).drop_front());
}

} // namespace dslc::passes

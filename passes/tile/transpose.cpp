// A thin product is best done as dot products, whose operands must both lie along the sum.
#include "ir/rewriter.h"
#include "passes/tile/steps.h"

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

class Transposer : public Rewriter {
public:
  explicit Transposer(const Options &options) : options_(options) {}

private:
  struct Copy {
    Value *array;
    size_t axis;
  };

  void visit(const Op &op) override {
    if (op.opcode == Opcode::Extract && copies_.contains(op.operands[0])) {
      Copy copy = copies_.lookup(op.operands[0]);
      return bind(op.result(), extract(copy.array, movedLast(lookup(indicesOf(op)), copy.axis)));
    }
    Schedule schedule = scheduleOf(op);
    Values moved;
    for (int number : std::exchange(schedule.transposed, {})) {
      Value *array = moved.emplace_back(arraysOf(op)[number]);
      size_t axis = *summedAxisOf(op, array);
      copies_[array] = {transposed(lookup(array), axis), axis};
    }
    clone(op);
    if (!moved.empty())
      setSchedule(block().ops.back()->attributes, schedule);
    for (const Value *array : moved)
      copies_.erase(array);
  }

  static Values movedLast(Values values, size_t axis) {
    std::rotate(values.begin() + axis, values.begin() + axis + 1, values.end());
    return values;
  }

  Value *transposed(Value *array, size_t axis) {
    auto element = [&](ValueRange counters) {
      Values place(counters);
      std::rotate(place.begin() + axis, place.end() - 1, place.end());
      return Values{extract(array, place)};
    };
    return map(movedLast(extents(array), axis), element,
               {.lanes = options_.lanesFor(Scalar::F32)})[0];
  }

  const Options &options_;
  llvm::DenseMap<const Value *, Copy> copies_;
};

} // namespace

void transposeOperands(Function &function, const Options &options) {
  Transposer(options).rewrite(function);
}

} // namespace dslc::passes::scheduling

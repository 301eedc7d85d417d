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
    Values starts; ///< of the copied part along each axis; null for 0
  };

  void visit(const Op &op) override {
    if (op.opcode == Opcode::Extract && copies_.contains(op.operands[0])) {
      Copy copy = copies_.lookup(op.operands[0]);
      Values indices = lookup(indicesOf(op));
      for (auto [index, start] : llvm::zip(indices, copy.starts))
        index = start ? sub(index, start) : index;
      return bind(op.result(), extract(copy.array, movedLast(indices, copy.axis)));
    }
    Schedule schedule = scheduleOf(op);
    Values moved;
    for (int number : std::exchange(schedule.transposed, {})) {
      Value *array = moved.emplace_back(arraysOf(op)[number]);
      copies_[array] = transposed(op, array);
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

  /// Copies only the part that the map reads. A branch may be what keeps that within the array.
  Copy transposed(const Op &reader, Value *old) {
    Value *array = lookup(old);
    Values lengths = extents(array);
    Copy copy{nullptr, *summedAxisOf(reader, old), Values(lengths.size())};
    for (auto [axis, length, start] : llvm::enumerate(lengths, copy.starts)) {
      std::optional<Stretch> read = stretchOf(reader, old, axis);
      if (!read)
        continue;
      Value *whole = length, *wanted = lookup(read->extent);
      length = whole->integer() && wanted->integer()
                   ? i32(std::min(*whole->integer(), *wanted->integer()))
                   : min(whole, wanted);
      if (read->start == 0)
        continue;
      start = read->start.build(*this, Scalar::I32, [&](Value *term) { return lookup(term); });
      start = min(max(start, i32(0)), sub(whole, length));
    }
    auto element = [&](ValueRange counters) {
      Values place(counters);
      std::rotate(place.begin() + copy.axis, place.end() - 1, place.end());
      for (auto [index, start] : llvm::zip(place, copy.starts))
        index = start ? apply(Opcode::Add, {start, index}, NoWrap) : index;
      return Values{extract(array, place)};
    };
    copy.array =
        map(movedLast(lengths, copy.axis), element, {.lanes = options_.lanesFor(Scalar::F32)})[0];
    return copy;
  }

  const Options &options_;
  llvm::DenseMap<const Value *, Copy> copies_;
};

} // namespace

void transposeOperands(Function &function, const Options &options) {
  Transposer(options).rewrite(function);
}

} // namespace dslc::passes::scheduling

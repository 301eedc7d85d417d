#include "passes/differentiate/reductions.h"

#include "passes/differentiate/copier.h"

namespace dslc::passes::derivatives {

using namespace ir;

namespace {

class ReductionRewriter : public Copier {
public:
  explicit ReductionRewriter(const Activity &activity) : activity_(activity) {}

private:
  using Element = llvm::function_ref<Value *(ValueRange)>;
  using Turn = llvm::function_ref<Values(ValueRange index, ValueRange carried)>;

  Values nestedLoops(ValueRange counts, ValueRange initial, Turn turn, ValueRange outer = {}) {
    if (counts.empty())
      return turn(outer, initial);
    return forLoop(counts[0], initial, [&](ValueRange values) {
      return nestedLoops(counts.drop_front(), values.drop_front(), turn, join({outer, values[0]}));
    });
  }

  Value *product(Value *one, ValueRange counts, Element element) {
    return nestedLoops(counts, one, [&](ValueRange index, ValueRange total) {
      return Values{mul(total[0], element(index))};
    })[0];
  }

  /// The first of equals wins, as in `min` and `max` of two. Searching for the value that a map
  /// gave would be unsafe, since two copies of the body may round differently.
  Value *extreme(Combine how, Value *identity, ValueRange counts, Element element) {
    Values nowhere(counts.size(), i32(-1));
    Values best = nestedLoops(counts, join({identity, nowhere}), [&](auto index, auto sofar) {
      Value *value = element(index);
      Value *better = how == Combine::Min ? lt(value, sofar[0]) : lt(sofar[0], value);
      Values next = join({value, index});
      for (auto [candidate, old] : llvm::zip(next, sofar))
        candidate = select(better, candidate, old);
      return next;
    });
    ValueRange where = ValueRange(best).drop_front();
    return ifElse(
        lt(where[0], i32(0)), [&] { return Values{identity}; },
        [&] { return Values{element(where)}; })[0];
  }

  Value *reduceAgain(const Op &op, size_t position) {
    Combine how = op.attributes.combine[position];
    const Type &type = op.results[position]->type;
    Values counts = lookup(op.operands);
    auto element = [&](ValueRange index) { return recompute(op.region(), index)[position]; };
    auto reduceScalars = [&](Element scalar) {
      Value *identity = constant(identityOf(how, type.scalar));
      return how == Combine::Mul ? product(identity, counts, scalar)
                                 : extreme(how, identity, counts, scalar);
    };
    if (!type.isArray())
      return reduceScalars(element);
    Value *all = map(counts, [&](ValueRange index) { return Values{element(index)}; })[0];
    return map(extents(lookup(op.results[position])), [&](ValueRange part) {
      return Values{reduceScalars([&](auto index) { return extract(all, join({index, part})); })};
    })[0];
  }

  void visit(const Op &op) override {
    Copier::visit(op);
    if (op.opcode != Opcode::Map)
      return;
    for (auto [position, how] : llvm::enumerate(op.attributes.combine))
      if (how != Combine::Stack && how != Combine::Add && activity_.isActive(op.results[position]))
        bind(op.results[position], reduceAgain(op, position));
  }

  const Activity &activity_;
};

} // namespace

std::unique_ptr<Block> withSumsOnly(const Block &block, const Activity &activity) {
  return ReductionRewriter(activity).cloneBlock(block);
}

} // namespace dslc::passes::derivatives

// However the three loops of `c[i, j] += a[i, k] * b[k, j]` are ordered, they come out as
//
//   for i { for j { c[i, j] = for k (total = c[i, j]) { total + a[i, k] * b[k, j] } } }
//
// Each element still takes its terms in their order.
#include "passes/kernels/dependence.h"
#include "passes/kernels/drafts.h"
#include "passes/kernels/steps.h"
#include "passes/nests.h"

namespace dslc::passes::kernels {

using namespace ir;

namespace {

/// A perfect nest whose innermost body touches one element of each array.
struct Recurrence {
  llvm::SmallVector<const Op *> loops;
  llvm::SmallVector<const Op *> moving; ///< the loops that go from one element to another
  llvm::SmallVector<const Op *> staying;
  std::vector<InPlaceArray> arrays;

  static ValueRange placeOf(const InPlaceArray &array) { return indicesOf(*array.writes[0]); }
};

/// Builds the nest again. Within the loops that stay, a scalar stands for each array.
class Interchanger : public Rewriter {
public:
  Interchanger(Block &into, const Recurrence &nest) : Rewriter(into), nest_(nest) {}

  Values move(llvm::ArrayRef<const Op *> loops, ValueRange carried) {
    if (!loops.empty())
      return repeat(*loops[0], carried,
                    [&](ValueRange inner) { return move(loops.drop_front(), inner); });
    std::vector<Values> places;
    Values elements(carried);
    for (const InPlaceArray &array : nest_.arrays) {
      places.push_back(compute(Recurrence::placeOf(array)));
      elements[array.slot] = extract(carried[array.slot], places.back());
    }
    Values results = stay(nest_.staying, elements);
    for (auto [array, place] : llvm::zip(nest_.arrays, places))
      results[array.slot] = update(carried[array.slot], place, results[array.slot]);
    return results;
  }

private:
  Values stay(llvm::ArrayRef<const Op *> loops, ValueRange elements) {
    if (!loops.empty())
      return repeat(*loops[0], elements,
                    [&](ValueRange inner) { return stay(loops.drop_front(), inner); });
    for (const Op *loop : llvm::drop_end(nest_.loops))
      for (const auto &op : llvm::drop_end(loop->region().ops))
        clone(*op);
    const Op &innermost = *nest_.loops.back();
    return inlineBlock(innermost.region(), join({lookup(LoopView(innermost).counter), elements}));
  }

  Values repeat(const Op &loop, ValueRange initial, Body body) {
    LoopView view(loop);
    return forLoop(compute(view.control)[0], initial, [&](ValueRange arguments) {
      bind(view.counter, arguments[0]);
      return body(arguments.drop_front());
    });
  }

  /// Copies the arithmetic that leads from the counters to these values.
  Values compute(ValueRange old) {
    for (const Value *value : old)
      if (value->op && isDefinedWithin(value, nest_.loops[0]->region())) {
        compute(value->op->operands);
        clone(*value->op);
      }
    return lookup(old);
  }

  bool isVersion(const Value *value) const {
    return llvm::any_of(nest_.arrays,
                        [&](const InPlaceArray &array) { return array.versions.contains(value); });
  }

  void visit(const Op &op) override {
    if (isAccess(op) && isVersion(op.operands[0])) {
      AccessView access(op);
      return bind(op.result(), lookup(access.part ? access.part : access.array));
    }
    if (llvm::none_of(op.results, [&](const Value *result) { return isVersion(result); })) {
      clone(op);
      return;
    }
    Values operands = lookup(op.operands);
    auto turn = [&](ValueRange arguments) { return inlineBlock(op.region(), arguments); };
    if (op.opcode == Opcode::If)
      bind(op.results, ifElse(
                           operands[0], [&] { return inlineBlock(op.region(0)); },
                           [&] { return inlineBlock(op.region(1)); }));
    else if (op.opcode == Opcode::For)
      bind(op.results, forLoop(operands[0], ValueRange(operands).drop_front(), turn));
    else
      bind(op.results, loop(operands[0], ValueRange(operands).drop_front(), turn));
  }

  const Recurrence &nest_;
};

class RecurrenceSinker : public Drafter {
  void visit(const Op &op) override {
    std::optional<Recurrence> nest = op.opcode == Opcode::For ? recurrenceAt(op) : std::nullopt;
    if (!nest) {
      clone(op);
      return;
    }
    changed = true;
    const Block &reordered = draft([&](Rewriter &writer) {
      // An element is valid only if some turn reaches it.
      Value *runs = writer.boolean(true);
      for (const Op *loop : nest->staying)
        runs = writer.both(runs, writer.lt(writer.i32(0), LoopView(*loop).control));
      ValueRange initial = LoopView(op).initial;
      auto run = [&] {
        Interchanger interchanger(writer.block(), *nest);
        interchanger.location = location;
        return interchanger.move(nest->moving, initial);
      };
      return writer.ifElse(runs, run, [&] { return Values(initial); });
    });
    // Its moving loops fail the test, and the others carry no array.
    adopt(op, reordered);
  }

  std::optional<Recurrence> recurrenceAt(const Op &outer) {
    constexpr int64_t mostOps = 1000;
    if (llvm::none_of(outer.results, [](const Value *result) { return result->type.isArray(); }) ||
        sizeOf(outer.region()) > mostOps || (effectsOf(outer) & orderedEffects & ~Faults))
      return std::nullopt;
    Recurrence nest;
    for (const Op *loop = &outer; loop; loop = perfectlyNestedIn(*loop))
      nest.loops.push_back(loop);
    Values indices;
    for (const Value *result : nest.loops.back()->results) {
      if (!result->type.isArray())
        continue;
      std::optional<InPlaceArray> array = inPlaceArrayOf(*nest.loops.back(), result->position);
      if (!array || !touchesOneElement(*array, nest))
        return std::nullopt;
      llvm::append_range(indices, Recurrence::placeOf(*array));
      nest.arrays.push_back(std::move(*array));
    }
    for (const Op *loop : nest.loops) {
      bool moves = Dependents(outer.region(), LoopView(*loop).counter).containsAny(indices);
      (moves ? nest.moving : nest.staying).push_back(loop);
    }
    // Moving loops outside the interchanged ones come along, so that no branch parts the nest.
    bool gains =
        !nest.staying.empty() && (nest.staying[0] == &outer ||
                                  encloses(nest.staying[0]->region(), nest.moving.back()->parent));
    return gains && mayReorder(nest, indices) ? std::optional(std::move(nest)) : std::nullopt;
  }

  bool touchesOneElement(const InPlaceArray &array, const Recurrence &nest) {
    if (array.writes.empty() || AccessView(*array.writes[0]).part->type.isArray())
      return false;
    ValueRange place = Recurrence::placeOf(array);
    bool isSure = false, isSame = true;
    for (const Op *access : llvm::concat<const Op *const>(array.reads, array.writes)) {
      isSame &= indicesOf(*access) == place;
      isSure |= access->parent == &nest.loops.back()->region();
    }
    bool alwaysFits =
        llvm::all_of(llvm::zip(place, array.writes[0]->result()->type.shape), [&](auto axis) {
          return dependences_.known.rangeOf(std::get<0>(axis)).within(0, std::get<1>(axis) - 1);
        });
    return isSame && (alwaysFits || (isSure && !(effectsOf(*nest.loops[0]) & Faults)));
  }

  bool mayReorder(const Recurrence &nest, ValueRange indices) {
    const Op &outer = *nest.loops[0];
    Values counters, counts;
    for (const Op *loop : nest.moving) {
      counters.push_back(LoopView(*loop).counter);
      counts.push_back(LoopView(*loop).control);
    }
    std::function<bool(Value *)> isArithmetic = [&](Value *value) {
      if (!isDefinedWithin(value, outer.region()) || llvm::is_contained(counters, value))
        return true;
      return value->op && value->op->is(Elementwise) &&
             llvm::all_of(value->op->operands, isArithmetic);
    };
    bool keepsOrder = nest.moving.empty();
    return llvm::all_of(join({indices, counts}), isArithmetic) &&
           llvm::none_of(nest.staying,
                         [&](const Op *loop) {
                           return isDefinedWithin(LoopView(*loop).control, outer.region());
                         }) &&
           llvm::all_of(nest.moving,
                        [&](const Op *loop) { return dependences_.isParallel(*loop); }) &&
           (keepsOrder || !(effectsOf(outer) & Faults));
  }

  Dependences dependences_;
};

} // namespace

bool sinkRecurrences(Function &function) {
  if (!contains(*function.body, Opcode::Update))
    return false;
  RecurrenceSinker sinker;
  sinker.rewrite(function);
  return sinker.changed;
}

} // namespace dslc::passes::kernels

// `a[1..<n] = f(a)` starts as a map into a temporary and a loop that copies it back.
#include "passes/fuse/elements.h"
#include "passes/fuse/uses.h"
#include "passes/kernels/dependence.h"
#include "passes/kernels/drafts.h"
#include "passes/kernels/steps.h"
#include "passes/nests.h"

#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes::kernels {

using namespace ir;

namespace {

/// `array[indices] = source[counters]` over all of the source, where a map has just made that.
struct Assignment {
  Value *array, *source;
  /// The loops over the source's first axes. Each update writes the rest as one part.
  llvm::SmallVector<const Op *> loops;
  const Op *update;

  const Op &map() const { return *source->op; }
};

class AssignmentFuser : public Drafter {
public:
  explicit AssignmentFuser(const Block &body) : uses_(body) {}

private:
  void visit(const Op &op) override {
    std::optional<Assignment> found = isDraft_ ? std::nullopt : assignmentAt(op);
    if (!found) {
      clone(op);
      return;
    }
    llvm::SaveAndRestore isDraft(isDraft_, true);
    const Block &direct =
        draft([&](Rewriter &writer) { return assignDirectly(writer, *found, found->array, {}); });
    if (isIndependent(*direct.ops.back()))
      adopt(op, direct);
    else if (auto starts = cornerOfLargeBox(*found))
      adopt(op, draft([&](Rewriter &writer) { return rebuild(writer, *found, *starts); }));
    else
      clone(op);
  }

  std::optional<Assignment> assignmentAt(const Op &op) {
    if ((op.opcode != Opcode::Update && op.opcode != Opcode::For) || op.results.size() != 1)
      return std::nullopt;
    Assignment found{.array = op.operands[op.opcode == Opcode::For], .update = &op};
    Values counters;
    for (const Op *loop = op.opcode == Opcode::For ? &op : nullptr; loop;
         loop = perfectlyNestedIn(*loop)) {
      found.loops.push_back(loop);
      counters.push_back(LoopView(*loop).counter);
      found.update = LoopView(*loop).next[0]->definedBy(Opcode::Update);
    }
    if (!found.update || (effectsOf(op) & orderedEffects))
      return std::nullopt;
    found.source = AccessView(*found.update).part;
    if (!found.loops.empty()) {
      const Op *read = found.source->definedBy(Opcode::Extract);
      if (!read || indicesOf(*read) != ValueRange(counters) ||
          found.update->operands[0] != LoopView(*found.loops.back()).carried[0])
        return std::nullopt;
      found.source = read->operands[0];
    }
    return isFreshSource(found, op) ? std::optional(found) : std::nullopt;
  }

  bool isFreshSource(const Assignment &found, const Op &op) {
    const Op *map = found.source->definedBy(Opcode::Map);
    if (!map || map->parent != op.parent || map->results.size() != 1 || !stacksAll(*map) ||
        isMarked(*map) || map->region().yields[0]->type.isArray() || fillOf(found.source) ||
        (effectsOf(*map) & orderedEffects & ~Faults) || uses_.of(found.source).count != 1)
      return false;
    for (auto [loop, extent] : llvm::zip(found.loops, map->operands))
      if (LoopView(*loop).control != extent)
        return false;
    Values others;
    for (Value *used : usedValues(*map)) {
      if (used->op && isView(*used->op) && used->op->opcode != Opcode::Load)
        return false;
      if (used->type.isArray() && used != found.array)
        others.push_back(used);
    }
    return uses_.mayDelayTo(found.source, others, op);
  }

  /// Loops over the source's axes after those of `counters`, which read the array as it changes.
  static Values assignDirectly(Rewriter &writer, const Assignment &found, Value *array,
                               ValueRange counters) {
    size_t axis = counters.size();
    if (axis < found.map().operands.size())
      return writer.forLoop(found.map().operands[axis], array, [&](ValueRange arguments) {
        return assignDirectly(writer, found, arguments[1], join({counters, arguments[0]}));
      });
    for (auto [loop, counter] : llvm::zip(found.loops, counters)) {
      writer.bind(loop->region().arguments, {counter, array});
      for (const auto &op : loop->region().ops)
        if (!llvm::is_contained(found.loops, op.get()) && op.get() != found.update &&
            !llvm::is_contained(op->operands, found.source))
          writer.clone(*op);
    }
    Value *element = fusion::computeElement(writer, found.source, counters);
    replaceUses(writer.block(), {{found.array, array}});
    Values place =
        join({writer.lookup(indicesOf(*found.update)), counters.drop_front(found.loops.size())});
    return {writer.update(array, place, element)};
  }

  bool isIndependent(const Op &loop) {
    const Op &inner = *loop.region().ops.back();
    return dependences_.isParallel(loop) && (inner.opcode != Opcode::For || isIndependent(inner));
  }

  /// Where the slice starts, if it is a box at a fixed place that holds most of the array.
  static std::optional<Shape> cornerOfLargeBox(const Assignment &found) {
    const Type &whole = found.array->type, &box = found.source->type;
    if (!whole.isStatic() || !box.isStatic() || box.rank() != whole.rank() ||
        2 * box.count() < whole.count() || indicesOf(*found.update).size() != found.loops.size())
      return std::nullopt;
    Shape starts(whole.rank());
    for (auto [loop, index, start] : llvm::zip(found.loops, indicesOf(*found.update), starts)) {
      auto offset = (polynomialOf(index) - Polynomial::variable(LoopView(*loop).counter)).integer();
      if (!offset)
        return std::nullopt;
      start = *offset;
    }
    return starts;
  }

  /// Writes the box into a new array, and copies what lies around it.
  static Values rebuild(Rewriter &writer, const Assignment &found, const Shape &corner) {
    const Type &whole = found.array->type;
    return writer.accumulate(writer.undefined(whole), [&](ValueRange fresh) {
      Shape starts(whole.rank()), lengths = whole.shape;
      auto sweep = [&](llvm::function_ref<Value *(ValueRange, ValueRange)> element) {
        Values extents;
        for (int64_t length : lengths)
          extents.push_back(writer.i32(length));
        if (llvm::all_of(lengths, [](int64_t length) { return length > 0; }))
          writer.map(extents, [&](ValueRange counters) {
            Values place;
            for (auto [start, counter] : llvm::zip(starts, counters))
              place.push_back(writer.apply(Opcode::Add, {counter, writer.i32(start)}, NoWrap));
            writer.storeAt(fresh[0], place, element(counters, place));
            return Values();
          });
      };
      auto old = [&](ValueRange, ValueRange place) { return writer.extract(found.array, place); };
      for (auto [start, length, first, inside] :
           llvm::zip(starts, lengths, corner, found.source->type.shape)) {
        int64_t extent = std::exchange(length, first);
        sweep(old);
        start = first + inside;
        length = extent - start;
        sweep(old);
        start = first;
        length = inside;
      }
      sweep([&](ValueRange counters, ValueRange) {
        return fusion::computeElement(writer, found.source, counters);
      });
      return Values();
    });
  }

  fusion::Uses uses_;
  Dependences dependences_;
  bool isDraft_ = false;
};

} // namespace

bool fuseAssignments(Function &function) {
  if (!contains(*function.body, Opcode::Update) || !contains(*function.body, Opcode::Map))
    return false;
  AssignmentFuser fuser(*function.body);
  fuser.rewrite(function);
  return fuser.changed;
}

} // namespace dslc::passes::kernels

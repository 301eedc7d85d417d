// `a[1..<n] = f(a)` starts as a map into a temporary and a loop that copies it back.
#include "ir/index/sizes.h"
#include "ir/scalar.h"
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

  /// An extent is often `max(n, 0)`, while what is derived from it starts from `n`.
  bool standsFor(Value *integer, Size size) {
    const Op *clamp = size.source ? size.source->definedBy(Opcode::Max) : nullptr;
    return sizes_.of(integer) == size || (clamp && clamp->operands[0] == integer);
  }

  /// An integer for one value of the size that it is computed from. Nothing if it needs any other.
  std::optional<Constant> valueAt(Value *integer, Size size, int32_t length, int depth = 0) {
    constexpr int deepest = 8;
    if (integer->constant())
      return *integer->constant();
    if (standsFor(integer, size))
      return Constant::integer(Scalar::I32, length);
    if (!integer->op || !integer->op->is(Elementwise) || depth == deepest)
      return std::nullopt;
    llvm::SmallVector<Constant, 3> operands;
    for (Value *operand : integer->op->operands) {
      std::optional<Constant> known = valueAt(operand, size, length, depth + 1);
      if (!known)
        return std::nullopt;
      operands.push_back(*known);
    }
    return evaluateScalar(integer->op->opcode, integer->type.scalar, operands);
  }

  /// How much of an axis a slice takes, at a typical length. 0 if that is unknown.
  double shareOf(Size slice, Size whole) {
    if (slice == whole)
      return 1;
    if (!slice.source && !whole.source)
      return static_cast<double>(slice.number) / std::max(static_cast<double>(whole.number), 1.0);
    auto length = whole.source && slice.source && !slice.source->type.isArray()
                      ? valueAt(slice.source, whole, static_cast<int32_t>(unknownTrips))
                      : std::nullopt;
    return length ? static_cast<double>(length->asInteger()) / unknownTrips : 0;
  }

  /// Where the slice starts, if it is a box at a fixed place that holds most of the array.
  std::optional<Shape> cornerOfLargeBox(const Assignment &found) {
    const Type &whole = found.array->type;
    if (found.source->type.rank() != whole.rank() ||
        indicesOf(*found.update).size() != found.loops.size())
      return std::nullopt;
    double share = 1;
    for (int axis = 0; axis < whole.rank(); ++axis)
      share *= shareOf(sizes_.of(found.source, axis), sizes_.of(found.array, axis));
    if (2 * share < 1)
      return std::nullopt;
    Shape starts(whole.rank());
    for (auto [loop, index, start] : llvm::zip(found.loops, indicesOf(*found.update), starts)) {
      auto offset = (polynomialOf(index) - Polynomial::variable(LoopView(*loop).counter)).integer();
      if (offset.value_or(-1) < 0 || *offset > INT32_MAX)
        return std::nullopt;
      start = *offset;
    }
    return starts;
  }

  /// The most that a slice of run-time length leaves of its axis.
  std::optional<int64_t> marginOf(Value *slice, Size whole) {
    const Op *clamp = slice->definedBy(Opcode::Max);
    Polynomial length = polynomialOf(clamp ? clamp->operands[0] : slice);
    Value *size = (length - length.constant).asVariable();
    return size && standsFor(size, whole) ? std::optional(-length.constant) : std::nullopt;
  }

  /// Writes the box into a new array, and copies what lies around it.
  Values rebuild(Rewriter &writer, const Assignment &found, const Shape &corner) {
    constexpr int64_t thinEdge = 4;
    const Type &whole = found.array->type;
    Values extents = writer.extents(found.array);
    Value *blank = whole.isStatic()
                       ? writer.undefined(whole)
                       : writer.cast(writer.filled(extents, writer.undefined(whole.scalar)), whole);
    return writer.accumulate(blank, [&](ValueRange fresh) {
      Values starts(whole.rank(), writer.i32(0)), lengths = extents;
      auto sweep = [&](llvm::function_ref<Value *(ValueRange, ValueRange)> element) {
        writer.map(lengths, [&](ValueRange counters) {
          Values place;
          for (auto [start, counter] : llvm::zip(starts, counters))
            place.push_back(writer.apply(Opcode::Add, {counter, start}, NoWrap));
          writer.storeAt(fresh[0], place, element(counters, place));
          return Values();
        });
      };
      auto old = [&](ValueRange, ValueRange place) { return writer.extract(found.array, place); };
      for (auto [axis, start, length, offset, size] :
           llvm::enumerate(starts, lengths, corner, found.map().operands)) {
        // An empty box may lie outside the array.
        Value *first = writer.min(writer.i32(offset), length);
        Value *rest = writer.apply(Opcode::Sub, {length, first}, NoWrap);
        Value *inside = writer.min(size, rest);
        // Where an edge is surely thin, a loop over its few lines leaves the lanes to the others.
        auto copyEdge = [&, &start = start, &length = length](Value *edge, Value *lines,
                                                              bool isThin) {
          start = edge;
          length = lines;
          if (!isThin || lines->constant())
            return sweep(old);
          length = writer.i32(1);
          writer.forLoop(lines, {}, [&](ValueRange line) {
            start = writer.apply(Opcode::Add, {edge, line[0]}, NoWrap);
            sweep(old);
            return Values();
          });
        };
        auto margin = marginOf(size, sizes_.of(found.array, static_cast<int>(axis)));
        copyEdge(writer.i32(0), first, offset <= thinEdge);
        copyEdge(writer.apply(Opcode::Add, {first, inside}, NoWrap),
                 writer.apply(Opcode::Sub, {rest, inside}, NoWrap),
                 margin && *margin - offset <= thinEdge);
        start = first;
        length = inside;
      }
      lengths = found.map().operands;
      for (auto [start, offset] : llvm::zip(starts, corner))
        start = writer.i32(offset);
      sweep([&](ValueRange counters, ValueRange) {
        return fusion::computeElement(writer, found.source, counters);
      });
      return Values();
    });
  }

  fusion::Uses uses_;
  Dependences dependences_;
  Sizes sizes_;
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

#include "passes/layouts/layouts.h"

#include "ir/analysis.h"
#include "ir/index/polynomial.h"
#include "ir/rewriter.h"
#include "passes/heap.h"
#include "passes/layouts/transposition.h"
#include "passes/nests.h"

#include <llvm/ADT/Sequence.h>

#include <unordered_map>

namespace dslc::passes {

using namespace ir;

namespace {

using Order = llvm::SmallVector<int>;

Order withLast(size_t axes, int last) {
  Order order = llvm::to_vector(llvm::seq(static_cast<int>(axes)));
  std::rotate(order.begin() + last, order.begin() + last + 1, order.end());
  return order;
}

Order inverseOf(const Order &order) {
  Order inverse(order.size());
  for (auto [position, axis] : llvm::enumerate(order))
    inverse[axis] = static_cast<int>(position);
  return inverse;
}

Values reordered(ValueRange values, const Order &order) {
  return Values(llvm::map_range(order, [&](int axis) { return values[axis]; }));
}

class LayoutKeeper : public Rewriter {
  void visit(const Op &op) override {
    Value *result = nullptr;
    if (std::optional<Transposition> asked = Transposition::of(&op))
      result = transposed(lookup(asked->source), asked->axes);
    else if (op.opcode == Opcode::Extract && !op.result()->type.isArray())
      result = element(lookup(op.operands[0]), lookup(indicesOf(op)));
    else if (op.opcode == Opcode::Extent)
      result = extentOfAxis(lookup(op.operands[0]), op.attributes.axis);
    else if (op.opcode == Opcode::Reshape)
      result = reshapedSource(op);
    else if (op.opcode == Opcode::Map)
      result = inOrderOfItsReads(op);
    if (result)
      bind(op.result(), cast(result, op.result()->type));
    else
      clone(op);
  }

  const Transposition *viewOf(const Value *array) const {
    auto found = views_.find(array);
    return found == views_.end() ? nullptr : &found->second;
  }

  Value *extentOfAxis(Value *array, int axis) {
    const Transposition *view = viewOf(array);
    return view ? extent(view->source, view->axes[axis]) : extent(array, axis);
  }

  Value *element(Value *array, ValueRange indices) {
    const Transposition *view = viewOf(array);
    // One that makes the channels last is there so that the lanes need not gather.
    if (!view || !isLazy(*view))
      return extract(array, indices);
    return extract(view->source, reordered(indices, inverseOf(view->axes)));
  }

  /// Whether it only brings the source's last axis forward.
  static bool isLazy(const Transposition &view) {
    return inverseOf(view.axes) == withLast(view.axes.size(), fastestAxis(view)) &&
           fastestAxis(view) <= 1;
  }

  static int fastestAxis(const Transposition &view) { return inverseOf(view.axes).back(); }

  Value *transposed(Value *array, Order order) {
    if (const Transposition *view = viewOf(array)) {
      array = view->source;
      for (int &axis : order)
        axis = view->axes[axis];
    }
    Order longAxes = order;
    llvm::erase_if(longAxes, [&](int axis) { return array->type.shape[axis] == 1; });
    if (llvm::is_sorted(order))
      return array;
    Values sizes = reordered(extents(array), order);
    if (llvm::is_sorted(longAxes) && !isLazy({array, order}))
      return reshaped(array, sizes);
    auto read = [&](ValueRange index) {
      return Values{extract(array, reordered(index, inverseOf(order)))};
    };
    Value *result = map(sizes, read, {.flags = Layout})[0];
    views_.try_emplace(result, Transposition{array, order});
    return result;
  }

  Value *reshaped(Value *array, ValueRange sizes) {
    Type type(array->type.scalar);
    for (const Value *size : sizes)
      type.shape.push_back(size->integer().value_or(dynamicExtent));
    return reshape(array, type.shape, onDynamicAxes(type, sizes));
  }

  /// A reshape that leaves alone the axes up to the fastest, as one of height and width does.
  Value *reshapedSource(const Op &op) {
    const Transposition *view = viewOf(lookup(op.operands[0]));
    if (!view || !isLazy(*view))
      return nullptr;
    const Type &from = op.operands[0]->type, &to = op.result()->type;
    int axis = fastestAxis(*view);
    auto kept = [&](const Type &type) { return llvm::ArrayRef(type.shape).take_front(axis + 1); };
    bool isSure = op.has(Cast) || !llvm::is_contained(kept(to), dynamicExtent);
    if (to.rank() <= axis + 1 || kept(from) != kept(to) || !isSure)
      return nullptr;
    Order order = withLast(to.shape.size(), axis);
    Values sizes = allExtents(*this, to, lookup(op.operandsFrom(1)));
    return transposed(reshaped(view->source, reordered(sizes, order)), inverseOf(order));
  }

  /// The axis of the map that walks along the fastest axis of its views, if they agree on one.
  std::optional<int> axisAlongReads(const Op &map) const {
    llvm::SmallDenseSet<int> axes;
    walk(map.region(), [&](const Op &op) {
      const Transposition *view =
          op.opcode == Opcode::Extract && !isView(op) ? viewOf(lookup(op.operands[0])) : nullptr;
      if (!view || !isLazy(*view))
        return;
      Polynomial index = polynomialOf(indicesOf(op)[fastestAxis(*view)]);
      for (const Value *counter : map.region().arguments)
        if (index.mentions(counter) && index.slope(counter) == Polynomial(1))
          axes.insert(counter->position);
    });
    return axes.size() == 1 ? std::optional(*axes.begin()) : std::nullopt;
  }

  Value *inOrderOfItsReads(const Op &old) {
    // Another order would change which check fails first.
    if (old.results.size() != 1 || !stacksAll(old) || old.region().yields[0]->type.isArray() ||
        isMarked(old) || (effectsOf(old) & orderedEffects))
      return nullptr;
    std::optional<int> axis = axisAlongReads(old);
    if (!axis || *axis > 1 || *axis + 1 == std::ssize(old.operands))
      return nullptr;
    Order order = withLast(old.operands.size(), *axis);
    auto body = [&](ValueRange index) {
      return inlineBlock(old.region(), reordered(index, inverseOf(order)));
    };
    return transposed(map(reordered(lookup(old.operands), order), body, old.attributes)[0],
                      inverseOf(order));
  }

  std::unordered_map<const Value *, Transposition> views_;
};

} // namespace

void keepLayouts(Module &module, const Options &) {
  for (Function &function : module.functions) {
    bool hasLayouts = false;
    walk(*function.body, [&](const Op &op) { hasLayouts |= op.has(Layout); });
    if (!hasLayouts)
      continue;
    LayoutKeeper().rewrite(function);
    removeDeadCode(*function.body);
  }
}

} // namespace dslc::passes

// Comprehensions, which make a tensor or a sequence, or feed a reduction.
#include "frontend/check/syntax.h"
#include "frontend/check/values/wider.h"
#include "ir/analysis.h"

namespace dslc::checker {
namespace {

/// A sequence that grows at each call of `add`, whose first element settles its type.
class Collector {
public:
  explicit Collector(Context &c) : c_(c) {}

  Value run(llvm::function_ref<void()> loops) {
    auto block = std::make_unique<ir::Block>();
    outer_ = block.get();
    c_.b.within(*block, [&] {
      loops();
      for (ir::Value *cell : cells_.leaves)
        block->yields.push_back(c_.b.get(cell));
    });
    // Even with no elements, the sequence has their sizes where those are the same for any.
    for (auto [cell, row] : llvm::zip(cells_.leaves, rows_)) {
      if (row->type.isStatic())
        continue;
      ir::Values extents = c_.b.extentsOutside(row, *block);
      extents[0] = c_.b.i32(0);
      if (!llvm::is_contained(extents, nullptr))
        cell->op->operands[0] =
            c_.b.cast(c_.b.zerosOf(row->type.scalar, extents), cell->op->operands[0]->type);
    }
    return {cells_.type, c_.b.enclose(std::move(block))};
  }

  void add(const Value &element, SourceRange range) {
    if (!checkElementType(c_, element.type, range))
      return;
    cells_.type = Type::sequence(element.type);
    c_.b.within(*outer_, [&] {
      for (const ir::Type &leaf : c_.aliases.leavesOf(cells_.type))
        cells_.leaves.push_back(c_.b.variable(c_.b.cast(c_.b.zeros(leaf), leaf)));
    });
    rows_ = stack(c_, Kind::Sequence, element.type, {element}).leaves;
    for (auto [cell, row] : llvm::zip(cells_.leaves, rows_))
      c_.b.set(cell, appendRows(c_, c_.b.get(cell), row));
  }

private:
  Context &c_;
  ir::Block *outer_ = nullptr;
  Value cells_;
  ir::Values rows_;
};

/// Iterators that do not depend on one another, and so can be the axes of one map.
struct Group {
  std::vector<std::pair<ast::Name, Iterable>> iterators;
  ir::Values counts;
  llvm::ArrayRef<ast::Clause> rest;

  bool isValid() const { return !llvm::is_contained(counts, nullptr); }
  bool filters() const { return iterators.back().second.keeps != nullptr; }
};

class Comprehension {
public:
  Comprehension(Context &c, const ast::Expr &expr, Iteration use) : c_(c), expr_(expr), use_(use) {}

  Value tensor(llvm::ArrayRef<ast::Clause> clauses) {
    if (clauses.empty())
      return body();

    Group group = nextGroup(clauses);
    if (!group.isValid() || !checkNewShape(c_, group.counts, expr_.range))
      return abandon(group);
    Value result = tabulate(c_, group.counts, expr_.range, [&](ir::ValueRange index) {
      return enter(group, index, [&](ir::Value *) { return tensor(group.rest); });
    });
    // As a sum along an axis does, it may go back to the type of its terms, if it fits.
    return result && holdsTotals_ ? totalOf(c_, result.leaf(), result.type.scalar) : result;
  }

  Value sequence() {
    Group group = nextGroup(expr_.clauses);
    if (!group.isValid())
      return abandon(group);
    if (group.rest.empty() && !group.filters())
      return flatMap(group);
    Collector collector(c_);
    return collector.run([&] { loops(group, {}, collector); });
  }

  /// Gives the leaves of the result, and then the count if one is wanted.
  Value reduce(llvm::ArrayRef<ast::Clause> clauses) {
    if (clauses.empty()) {
      Value value = body();
      value = value ? prepare(value) : value;
      if (value && wantsCount)
        value.leaves.push_back(c_.b.i64(1));
      return value;
    }
    if (!clauses[0].variable) {
      Value test = condition(c_, *clauses[0].value);
      Value value = unlessFalse(test ? test.leaf() : nullptr, clauses.drop_front());
      return test ? value : test;
    }
    Group group = nextGroup(clauses);
    if (!group.isValid())
      return abandon(group);
    bool isDense = clauses.size() == expr_.clauses.size() && group.rest.empty() && !group.filters();
    // With no condition, the count is the product of the lengths, and needs no sum of its own.
    bool multiplies = isDense && std::exchange(wantsCount, false);
    auto element = [&](ir::ValueRange index) {
      return enter(group, index, [&](ir::Value *keeps) { return unlessFalse(keeps, group.rest); });
    };
    Value total =
        mapElements(c_, group.counts, element, {.combine = {combine.begin(), combine.end()}});
    if (multiplies)
      total.leaves.push_back(c_.b.elementCount(group.counts));
    return total;
  }

  llvm::ArrayRef<ir::Combine> combine;
  llvm::function_ref<Value(const Value &)> prepare;
  bool wantsCount = false;
  bool lacksNeutral = false; ///< only a term that passes the conditions tells the size of all

private:
  Value body() {
    Value value = expression(c_, *expr_.operands[0]);
    holdsTotals_ = value.isTotal();
    return settledButExact(c_, value);
  }

  Group nextGroup(llvm::ArrayRef<ast::Clause> clauses) {
    Group group;
    for (; !clauses.empty() && clauses[0].variable; clauses = clauses.drop_front()) {
      auto isEarlier = [&](const ast::Expr &part) {
        return part.kind == ast::ExprKind::Name &&
               llvm::any_of(group.iterators,
                            [&](auto &earlier) { return earlier.first.text == part.name.text; });
      };
      if (!group.iterators.empty() && (group.filters() || anyWithin(*clauses[0].value, isEarlier)))
        break;
      Iterable iterable;
      auto block = c_.b.detached([&] { iterable = iterableOf(c_, *clauses[0].value, use_); });
      // An inner source is not evaluated at all when an outer one is empty.
      // A tensor's shape needs it even then.
      bool mayBeSkipped = llvm::any_of(group.counts, [&](ir::Value *count) {
        return count && count->integer().value_or(use_ == Iteration::Tensor) == 0;
      });
      if (iterable && !group.counts.empty() &&
          (ir::contains(*block, ir::Opcode::Print) ||
           (mayBeSkipped && ir::contains(*block, ir::Opcode::Check)))) {
        c_.b.discard(std::move(block));
        break;
      }
      c_.b.splice(std::move(block));
      group.counts.push_back(iterable.count);
      group.iterators.emplace_back(clauses[0].variable, std::move(iterable));
    }
    group.rest = clauses;
    return group;
  }

  /// Declares the group's variables. `inner` gets whether the element counts, or null if all do.
  Value enter(const Group &group, ir::ValueRange index,
              llvm::function_ref<Value(ir::Value *)> inner) {
    llvm::SaveAndRestore environment(c_.environment);
    InnerLevel level(c_);
    ir::Value *keeps = nullptr;
    for (auto [iterator, position] : llvm::zip(group.iterators, index)) {
      const auto &[name, iterable] = iterator;
      Value element = iterable.at(position);
      element.level = std::min(c_.level, iterable.level);
      keeps = iterable.keeps ? iterable.keeps(element) : nullptr;
      c_.environment = {c_.makeScope(c_.environment)};
      declareParameter(c_, name, element);
    }
    return inner(keeps);
  }

  /// Looks for further errors, after one in a source.
  Value abandon(const Group &group) {
    LocalScope scope(c_);
    for (const ast::Clause &clause : expr_.clauses)
      if (clause.variable && !c_.environment.scope->symbols.contains(clause.variable.text))
        c_.declare(clause.variable, Role::Parameter, {});
    for (const ast::Clause &clause : group.rest)
      if (!clause.variable)
        condition(c_, *clause.value);
    body();
    return {};
  }

  Value flatMap(const Group &group) {
    ir::Value *length = group.counts[0];
    for (ir::Value *count : llvm::drop_begin(group.counts)) {
      ir::Value *wide = c_.b.elementCount({length, count});
      c_.b.check(c_.b.le(wide, c_.b.i64(INT32_MAX)), "a sequence cannot have {} elements", {wide});
      length = c_.b.max(c_.b.mul(length, count), c_.b.i32(0));
    }
    Value result = mapElements(c_, group.counts, [&](ir::ValueRange index) {
      return enter(group, index, [&](ir::Value *) { return body(); });
    });
    if (!checkElementType(c_, result.type, expr_.operands[0]->range))
      return {};
    auto axes = static_cast<int>(group.counts.size());
    for (ir::Value *&leaf : result.leaves)
      if (axes > 1) {
        ir::Type type = leaf->type.element(axes).stacked({ir::dynamicExtent});
        ir::Values extents =
            ir::join({length, ir::ValueRange(c_.b.extents(leaf)).drop_front(axes)});
        leaf = c_.b.reshape(leaf, type.shape, ir::onDynamicAxes(type, extents));
      }
    result.type = Type::sequence(result.type);
    return result;
  }

  void loops(const Group &group, const ir::Values &index, Collector &collector) {
    llvm::SaveAndRestore branches(c_.frame->branches, c_.frame->branches + 1);
    if (index.size() < group.counts.size()) {
      c_.b.forLoop(group.counts[index.size()], {}, [&](ir::ValueRange counter) {
        loops(group, ir::join({index, counter}), collector);
        return ir::Values();
      });
      return;
    }
    enter(group, index, [&](ir::Value *keeps) {
      auto rest = [&] { collectClauses(group.rest, collector); };
      if (keeps)
        c_.b.ifThen(keeps, rest);
      else
        rest();
      return Value();
    });
  }

  void collectClauses(llvm::ArrayRef<ast::Clause> clauses, Collector &collector) {
    if (clauses.empty()) {
      collector.add(body(), expr_.operands[0]->range);
    } else if (!clauses[0].variable) {
      Value test = condition(c_, *clauses[0].value);
      c_.b.ifThen(test ? test.leaf() : c_.b.boolean(false),
                  [&] { collectClauses(clauses.drop_front(), collector); });
    } else if (Group group = nextGroup(clauses); group.isValid()) {
      loops(group, {}, collector);
    } else {
      abandon(group);
    }
  }

  Value unlessFalse(ir::Value *test, llvm::ArrayRef<ast::Clause> clauses) {
    if (!test)
      return reduce(clauses);
    Value value;
    auto counted = c_.b.detached([&] { value = reduce(clauses); });
    counted->yields = value.leaves;
    auto neutral = c_.b.makeBlock({}, [&](ir::ValueRange) {
      ir::Values leaves;
      for (ir::Value *leaf : value.leaves) {
        ir::Values extents = c_.b.extentsOutside(leaf, *counted);
        if (llvm::is_contained(extents, nullptr)) {
          lacksNeutral = true;
          return value.leaves;
        }
        ir::Combine how = combine[std::min(leaves.size(), combine.size() - 1)];
        ir::Value *identity = c_.b.constant(ir::identityOf(how, leaf->type.scalar));
        leaves.push_back(c_.b.cast(c_.b.filled(extents, identity), leaf->type));
      }
      return leaves;
    });
    return {value.type, c_.b.create(ir::Opcode::If, {test}, ir::typesOf(value.leaves), {},
                                    ir::regionsOf(std::move(counted), std::move(neutral)))};
  }

  Context &c_;
  const ast::Expr &expr_;
  Iteration use_;
  bool holdsTotals_ = false;
};

} // namespace

Value collect(Context &c, const Iterable &iterable) {
  if (!iterable)
    return {};
  if (!iterable.keeps) {
    Value all = mapElements(c, {iterable.count},
                            [&](ir::ValueRange index) { return iterable.at(index[0]); });
    return {Type::sequence(iterable.element), all.leaves};
  }
  Collector collector(c);
  return collector.run([&] {
    c.b.forLoop(iterable.count, {}, [&](ir::ValueRange index) {
      Value element = iterable.at(index[0]);
      c.b.ifThen(iterable.keeps(element), [&] { collector.add(element, {}); });
      return ir::Values();
    });
  });
}

Value comprehension(Context &c, const ast::Expr &expr) {
  if (expr.kind == ast::ExprKind::TensorComprehension)
    return Comprehension(c, expr, Iteration::Tensor).tensor(expr.clauses);
  return Comprehension(c, expr, Iteration::Loop).sequence();
}

Value reduceComprehension(Context &c, const ast::Expr &expr, llvm::ArrayRef<ir::Combine> combine,
                          llvm::function_ref<Value(const Value &)> prepare, ir::Value **count) {
  Comprehension reduction(c, expr, Iteration::Reduction);
  reduction.combine = combine;
  reduction.prepare = prepare;
  reduction.wantsCount = count != nullptr;
  Value total;
  auto code = c.b.detached([&] { total = reduction.reduce(expr.clauses); });
  if (total && reduction.lacksNeutral) {
    c.b.discard(std::move(code));
    return Comprehension(c, expr, Iteration::Reduction).sequence();
  }
  c.b.splice(std::move(code));
  if (total && count)
    *count = total.leaves.pop_back_val();
  return total;
}

} // namespace dslc::checker

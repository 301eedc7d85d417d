// What follows an operation that may jump is rebuilt at that operation's normal end where it has
// just one, and under a test of the labels' flags where it has several.
#include "passes/structure/jumps.h"

#include "ir/analysis.h"
#include "ir/rewriter.h"

namespace dslc::passes {

using namespace ir;

namespace {

/// Short counted loops stay counted, so that they can be unrolled.
constexpr int64_t longestGuardedLoop = 8;
/// Each jump nests what follows it, so a block with more of them is rebuilt in stretches.
constexpr size_t jumpsPerStretch = 16;

/// The jumps that leave an operation or a block.
struct Exits {
  Values labels;
  bool always = false; ///< its end is never reached

  void add(ValueRange more) {
    for (Value *label : more)
      if (!llvm::is_contained(labels, label))
        labels.push_back(label);
  }
};

class JumpRemover : public Rewriter {
public:
  explicit JumpRemover(const Block &body) { analyse(body); }

protected:
  /// Sees only operations that no jump leaves.
  void visit(const Op &op) override {
    if (op.opcode != Opcode::Scope)
      clone(op);
    else if (blockExits_[&op.region()].labels.empty())
      bind(op.results, inlineBlock(op.region(), op.region().arguments));
    else
      emitScope(op);
  }

private:
  using Rest = llvm::function_ref<void()>;
  using Ops = llvm::ArrayRef<std::unique_ptr<Op>>;

  Exits analyse(const Block &block) {
    Exits exits;
    for (const auto &op : block.ops) {
      Exits own = opExits_[op.get()] = analyse(*op);
      exits.add(own.labels);
      exits.always |= own.always;
    }
    return blockExits_[&block] = exits;
  }

  Exits analyse(const Op &op) {
    if (op.opcode == Opcode::Leave)
      return {op.operands, true};
    Exits exits{.always = op.opcode == Opcode::If || op.opcode == Opcode::Scope};
    for (const auto &region : op.regions) {
      Exits inner = analyse(*region);
      exits.add(inner.labels);
      exits.always &= inner.always;
    }
    if (op.opcode == Opcode::Scope && isJumpedTo(op)) {
      llvm::erase(exits.labels, op.region().arguments[0]);
      exits.always = false;
    }
    return exits;
  }

  bool isJumpedTo(const Op &scope) {
    return llvm::is_contained(blockExits_[&scope.region()].labels, scope.region().arguments[0]);
  }

  /// Rebuilds a block, and calls `rest` once where it ends normally.
  void emit(const Block &block, Rest rest) {
    std::vector<Ops> stretches = stretchesOf(block);
    if (stretches.size() == 1)
      return emit(stretches[0], rest);

    llvm::DenseMap<const Value *, size_t> lastUse;
    for (auto [number, stretch] : llvm::enumerate(stretches))
      for (const auto &op : stretch)
        for (const Value *value : usedValues(*op))
          lastUse[value] = number;
    for (const Value *value : block.yields)
      lastUse[value] = stretches.size();

    Value *goesOn = variable(boolean(true));
    for (size_t number = 0; number + 1 < stretches.size(); ++number) {
      Values usedLater;
      for (const auto &op : stretches[number])
        for (Value *result : op->results)
          if (lastUse.lookup(result) > number)
            usedLater.push_back(result);
      emitStretch(stretches[number], usedLater, goesOn);
    }
    ifThen(get(goesOn), [&] { emit(stretches.back(), rest); });
  }

  std::vector<Ops> stretchesOf(const Block &block) {
    std::vector<Ops> stretches;
    size_t first = 0, jumps = 0;
    for (auto [number, op] : llvm::enumerate(block.ops))
      if (!opExits_[op.get()].labels.empty() && ++jumps % jumpsPerStretch == 0) {
        stretches.push_back(Ops(block.ops).slice(first, number + 1 - first));
        first = number + 1;
      }
    stretches.push_back(Ops(block.ops).drop_front(first));
    return stretches;
  }

  /// Runs the operations if `goesOn` holds, and leaves it false if they jump. Their values that are
  /// used later get out through variables.
  void emitStretch(Ops ops, ValueRange usedLater, Value *goesOn) {
    auto isVariable = [](const Value *value) { return value->definedBy(Opcode::Var) != nullptr; };
    Values cells;
    for (const Value *value : usedLater)
      cells.push_back(
          variable(undefined((isVariable(value) ? value->op->operands[0] : value)->type)));
    ifThen(get(goesOn), [&] {
      set(goesOn, boolean(false));
      emit(ops, [&] {
        for (auto [value, cell] : llvm::zip(usedLater, cells))
          set(cell, isVariable(value) ? get(lookup(value)) : lookup(value));
        set(goesOn, boolean(true));
      });
    });
    for (auto [value, cell] : llvm::zip(usedLater, cells))
      if (value->constant()) // it must stay one where it is the extent of a static axis
        clone(*value->op);
      else
        bind(value, isVariable(value) ? cell : get(cell));
  }

  void emit(Ops ops, Rest rest) {
    for (size_t i = 0; i < ops.size(); ++i) {
      const Op &op = *ops[i];
      location = op.location.file ? op.location : location;
      if (!opExits_[&op].labels.empty())
        return emitJumping(op, [&] { emit(ops.drop_front(i + 1), rest); });
      visit(op);
    }
    rest();
  }

  void emitJumping(const Op &op, Rest rest) {
    switch (op.opcode) {
    case Opcode::Leave: return set(lookup(op.operands[0]), boolean(true));
    case Opcode::If:
      if (blockExits_[&op.region(0)].always || blockExits_[&op.region(1)].always)
        return emitIf(op, rest);
      emitIf(op, [] {});
      break;
    case Opcode::Scope:
      if (!isJumpedTo(op))
        return emit(op.region(), rest);
      emitScope(op);
      break;
    case Opcode::For: emitFor(op); break;
    default: emitLoop(op);
    }
    ifThen(noJumpFrom(op), rest);
  }

  Value *noJumpFrom(const Op &op) {
    Value *jumped = nullptr;
    for (Value *label : opExits_[&op].labels)
      jumped = jumped ? either(jumped, get(lookup(label))) : get(lookup(label));
    return invert(jumped);
  }

  void emitIf(const Op &op, Rest rest) {
    auto arm = [&](int number) {
      emit(op.region(number), rest);
      return Values();
    };
    ifElse(lookup(op.operands[0]), [&] { return arm(0); }, [&] { return arm(1); });
  }

  void emitScope(const Op &op) {
    bind(op.region().arguments[0], variable(boolean(false)));
    emit(op.region(), [] {});
  }

  /// One turn of a loop. Gives whether to go on, which a jump leaves false.
  Value *emitTurn(const Block &body, llvm::function_ref<Value *()> goOn) {
    Value *go = variable(boolean(false));
    emit(body, [&] { set(go, goOn()); });
    return get(go);
  }

  void emitLoop(const Op &op) {
    const Block &body = op.region();
    loop(lookup(op.operands[0]), {}, [&](ValueRange) {
      return Values{emitTurn(body, [&] { return lookup(body.yields[0]); })};
    });
  }

  void emitFor(const Op &op) {
    const Block &body = op.region();
    Value *count = lookup(op.operands[0]);
    if (count->integer().value_or(INT64_MAX) <= longestGuardedLoop) {
      forLoop(count, {}, [&](ValueRange counter) {
        bind(body.arguments, counter);
        ifThen(noJumpFrom(op), [&] { emit(body, [] {}); });
        return Values();
      });
      return;
    }
    loop(lt(i32(0), count), i32(0), [&](ValueRange counter) {
      bind(body.arguments, counter);
      Value *next = apply(Opcode::Add, {counter[0], i32(1)}, NoWrap);
      return Values{emitTurn(body, [&] { return lt(next, count); }), next};
    });
  }

  llvm::DenseMap<const Op *, Exits> opExits_;
  llvm::DenseMap<const Block *, Exits> blockExits_;
};

} // namespace

void removeJumps(Function &function) {
  if (contains(*function.body, Opcode::Scope))
    JumpRemover(*function.body).rewrite(function);
}

} // namespace dslc::passes

#include "passes/tile/register_tile.h"

namespace dslc::passes::scheduling {

using namespace ir;

RegisterTile::RegisterTile(Builder &builder, const Op &map, const Schedule &schedule)
    : builder_(builder), body_(map.region()), moving_(body_, body_.arguments[schedule.jamAxis]),
      copies_(schedule.height), oneAtATime_(schedule.apart) {
  if (schedule.sliding)
    overlap_.emplace(map, schedule.jamAxis);
}

void RegisterTile::guarded(size_t number, llvm::function_ref<void()> write) {
  guards[number] ? builder_.ifThen(guards[number], write) : write();
}

Value *RegisterTile::reduce(Value *element, Combine how) {
  Value *nothing = builder_.constant(identityOf(how, element->type.scalar)), *total = nothing;
  for (auto [copy, guard] : llvm::zip(copies_, guards)) {
    Value *share = copy.lookup(element);
    total = builder_.apply(opcodeOf(how),
                           {total, guard ? builder_.select(guard, share, nothing) : share});
  }
  return total;
}

void RegisterTile::run(const Block &block) {
  auto isPlain = [&](const auto &op) { return overlap_ && op->regions.empty(); };
  for (Ops ops = block.ops; !ops.empty();) {
    Ops plain = ops.take_while(isPlain);
    plain.empty() ? run(*ops[0]) : runRowByRow(plain);
    ops = ops.drop_front(std::max<size_t>(plain.size(), 1));
  }
}

void RegisterTile::run(const Op &op) {
  if (effectsOf(op) & Accumulates) {
    for (size_t number = 0; number < copies_.size(); ++number)
      guarded(number, [&] { cloneFor(copies_[number], op); });
  } else if (!moving_.containsAny(op.results)) {
    Values shared = cloneFor(copies_[0], op);
    for (Rewriter &copy : copies_)
      copy.bind(op.results, shared);
  } else if (const Value *window = overlap_ ? overlap_->windowOf(op) : nullptr) {
    slideTogether(op, window);
  } else if (isReduction(op) && !moving_.containsAny(op.operands) &&
             llvm::all_of(op.results, [](const Value *total) { return total->type.isStatic(); })) {
    ValueRange totals = op.results;
    size_t each = oneAtATime_ && op.parent == &body_ ? 1 : totals.size();
    for (size_t first = 0; first < totals.size(); first += each)
      runTogether(op, totals.slice(first, each));
  } else if (op.opcode == Opcode::For && !moving_.contains(op.operands[0]) &&
             (effectsOf(op) & orderedEffects) == 0 &&
             llvm::none_of(op.results,
                           [](const Value *result) { return result->type.isArray(); })) {
    loopTogether(op);
  } else {
    for (Rewriter &copy : copies_)
      cloneFor(copy, op);
  }
}

/// Each row of a stencil's input is loaded, and used by all the elements, before the next. Few
/// values are then live at once.
void RegisterTile::runRowByRow(Ops ops) {
  struct Step {
    int64_t row;
    size_t number;
    const Op *op;
    int element;
  };
  std::vector<Step> steps;
  llvm::DenseMap<std::pair<const Value *, int>, int64_t> rows;
  std::vector<int64_t> lastEffects(copies_.size(), INT64_MIN);
  for (const auto &op : ops) {
    if (!op->is(Accumulates) && !moving_.containsAny(op->results)) {
      run(*op);
      continue;
    }
    for (int element = 0; element < std::ssize(copies_); ++element) {
      int64_t row = overlap_->rowOf(*op, element).value_or(INT64_MIN);
      for (const Value *operand : op->operands)
        if (auto found = rows.find({operand, element}); found != rows.end())
          row = std::max(row, found->second);
      if (effectsOf(*op) & orderedEffects)
        row = lastEffects[element] = std::max(row, lastEffects[element]);
      for (const Value *result : op->results)
        rows[{result, element}] = row;
      steps.push_back({row, steps.size(), op.get(), element});
    }
  }
  std::ranges::sort(steps, {}, [](const Step &step) { return std::pair(step.row, step.number); });
  for (const Step &step : steps) {
    if (overlap_->rowOf(*step.op, step.element))
      loadOnce(copies_[step.element], *step.op);
    else
      cloneFor(copies_[step.element], *step.op);
  }
}

void RegisterTile::loadOnce(Rewriter &copy, const Op &load) {
  Load wanted{copy.lookup(load.operands[0]), {}, nullptr};
  for (Value *index : copy.lookup(indicesOf(load)))
    wanted.indices.push_back(polynomialOf(index));
  auto earlier = llvm::find_if(loads_, [&](const Load &other) {
    return other.array == wanted.array && other.result->block() == &builder_.block() &&
           other.indices == wanted.indices;
  });
  if (earlier != loads_.end())
    return copy.bind(load.result(), earlier->result);
  wanted.result = cloneFor(copy, load)[0];
  loads_.push_back(std::move(wanted));
}

void RegisterTile::runTogether(const Op &sum, ValueRange wanted) {
  Attributes attributes = sum.attributes;
  attributes.combine.clear();
  Types types;
  Values extents = copies_[0].lookup(sum.operands);
  auto body = builder_.makeBlock(typesOf(extents), [&](ValueRange counters) {
    for (Rewriter &copy : copies_)
      copy.bind(sum.region().arguments, counters);
    run(sum.region());
    Values terms;
    for (Rewriter &copy : copies_)
      for (const Value *total : wanted) {
        terms.push_back(copy.lookup(sum.region().yields[total->position]));
        attributes.combine.push_back(sum.attributes.combine[total->position]);
        types.push_back(total->type);
      }
    return terms;
  });
  bindAll(wanted,
          builder_.create(Opcode::Map, extents, types, attributes, regionsOf(std::move(body))));
}

void RegisterTile::slideTogether(const Op &sum, const Value *window) {
  Values totals;
  for (size_t number = 0; number < copies_.size(); ++number)
    for (auto [total, how] : llvm::zip(sum.results, sum.attributes.combine))
      totals.push_back(builder_.constant(identityOf(how, total->type.scalar)));
  bindAll(sum.results, addWindow(sum, window, {}, totals));
}

/// The sum's axes after `counters` become loops, and within them the window is unrolled.
Values RegisterTile::addWindow(const Op &sum, const Value *window, Values counters, Values totals) {
  if (size_t axis = counters.size(); axis < sum.operands.size()) {
    auto turn = [&](ValueRange arguments) {
      return addWindow(sum, window, join({counters, arguments[0]}), Values(arguments.drop_front()));
    };
    return sum.region().arguments[axis] == window
               ? turn(join({builder_.i32(0), totals}))
               : builder_.forLoop(copies_[0].lookup(sum.operands[axis]), totals, turn);
  }
  for (int64_t turn = 0; turn < *extentOf(window)->integer(); ++turn) {
    counters[window->position] = builder_.i32(turn);
    for (Rewriter &copy : copies_)
      copy.bind(sum.region().arguments, counters);
    run(sum.region());
    Values terms = ofAll(sum.region().yields);
    for (auto [number, total, term] : llvm::enumerate(totals, terms)) {
      Combine how = sum.attributes.combine[number % sum.results.size()];
      total = builder_.apply(opcodeOf(how),
                             {total, how == Combine::Add ? asTermOfSum(builder_, term) : term});
    }
  }
  return totals;
}

void RegisterTile::loopTogether(const Op &loop) {
  LoopView view(loop);
  auto turn = [&](ValueRange arguments) {
    for (Rewriter &copy : copies_)
      copy.bind(view.counter, arguments[0]);
    bindAll(view.carried, arguments.drop_front());
    run(loop.region());
    return ofAll(view.next);
  };
  bindAll(loop.results,
          builder_.forLoop(copies_[0].lookup(view.control), ofAll(view.initial), turn));
}

Values RegisterTile::cloneFor(Rewriter &copy, const Op &op) {
  copy.location = op.location;
  copy.open(builder_.block());
  Values results = copy.clone(op);
  copy.close();
  return results;
}

Values RegisterTile::ofAll(ValueRange old) {
  Values all;
  for (Rewriter &copy : copies_)
    all.append(copy.lookup(old));
  return all;
}

void RegisterTile::bindAll(ValueRange old, ValueRange all) {
  for (auto [number, copy] : llvm::enumerate(copies_))
    copy.bind(old, all.slice(number * old.size(), old.size()));
}

} // namespace dslc::passes::scheduling

// An earlier map moves down into a later one, so that a value and its gradient share one sweep.
#include "ir/analysis.h"
#include "ir/rewriter.h"
#include "passes/contraction.h"
#include "passes/fuse/steps.h"
#include "passes/fuse/uses.h"
#include "passes/nests.h"

namespace dslc::passes::fusion {

using namespace ir;

namespace {

/// How many earlier maps each map is compared with.
constexpr int mostCandidates = 16;
constexpr size_t mostResults = 64;

/// Whether the map needs the registers to itself, as the register tiles of a contraction do.
bool needsRegisters(const Op &map) {
  bool isCostly = false;
  walk(map.region(), [&](const Op &op) { isCostly |= op.is(Costly); });
  return map.operands.size() > 1 && stacksAll(map) && !isCostly && Contraction::of(map);
}

bool isCandidate(const Op &op) {
  return op.opcode == Opcode::Map && !isMarked(op) && op.results.size() < mostResults &&
         (effectsOf(op) & (Prints | Reads | Writes)) == 0 &&
         !contains(op.region(), Opcode::StoreAt);
}

/// Whether both hold a sum over the same arrays, which merging them may leave just once.
bool haveLikeSums(const Op &first, const Op &second) {
  auto sourcesOf = [](const Op *sum) {
    Values sources = usedValues(*sum);
    llvm::erase_if(sources, [](const Value *value) { return !value->type.isArray(); });
    return join({sum->operands, sources});
  };
  return llvm::any_of(cheapSums(first.region()), [&](const Op *a) {
    return llvm::any_of(cheapSums(second.region()),
                        [&](const Op *b) { return sourcesOf(a) == sourcesOf(b); });
  });
}

bool readSameArray(const Op &first, const Op &second) {
  Values used = usedValues(first);
  return llvm::any_of(usedValues(second), [&](Value *value) {
    return value->type.isArray() && value->type.role == Role::Data &&
           llvm::is_contained(used, value);
  });
}

class Merger {
public:
  explicit Merger(Block &block) : block_(block), ops_(block.ops) {}

  bool run() {
    bool changed = false;
    for (size_t later = 0; later < ops_.size(); ++later) {
      Op *host = ops_[later].get();
      std::vector<Op *> targets{host};
      if (host->opcode == Opcode::Accumulate)
        for (auto &inner : host->region().ops)
          targets.push_back(inner.get());
      for (Op *target : targets)
        while (isCandidate(*target) && mergeInto(*target, later))
          changed = true;
    }
    return changed;
  }

private:
  /// `later` is the position of the target, or of the `accumulate` that holds it; it is updated.
  bool mergeInto(Op &target, size_t &later) {
    int seen = 0;
    for (size_t earlier = later; earlier-- > 0 && seen < mostCandidates;) {
      const Op &map = *ops_[earlier];
      seen += map.opcode == Opcode::Map;
      // A check guards whatever follows it, so it cannot move down.
      if (map.opcode != Opcode::Map || map.operands != target.operands || !isCandidate(map) ||
          (effectsOf(map) & Faults) || !readSameArray(map, target) ||
          ((needsRegisters(map) || needsRegisters(target)) && !haveLikeSums(map, target)))
        continue;
      auto followers = followersOf(earlier, later);
      if (!followers)
        continue;
      absorb(map, target, *ops_[later]);
      for (size_t position : llvm::reverse(*followers))
        std::rotate(ops_.begin() + position, ops_.begin() + position + 1,
                    ops_.begin() + 1 + later--);
      ops_.erase(ops_.begin() + earlier);
      --later;
      return true;
    }
    return false;
  }

  /// The operations in between that need the earlier map's results, if they can move down too.
  std::optional<std::vector<size_t>> followersOf(size_t earlier, size_t later) const {
    llvm::DenseSet<const Value *> delayed;
    Values read;
    auto delay = [&](const Op &op) {
      delayed.insert(op.results.begin(), op.results.end());
      llvm::copy_if(usedValues(op), std::back_inserter(read),
                    [](const Value *value) { return value->type.isArray(); });
    };
    delay(*ops_[earlier]);
    std::vector<size_t> followers;
    for (size_t position = earlier + 1; position <= later; ++position) {
      const Op &op = *ops_[position];
      bool overwrites = (effectsOf(op) & Writes) != 0; // perhaps the memory of a view
      walk(op, [&](const Op &inner) {
        overwrites |= llvm::any_of(read, [&](Value *array) { return mayOverwrite(inner, array); });
      });
      bool follows = llvm::any_of(usedValues(op), [&](Value *v) { return delayed.contains(v); });
      if (overwrites || (follows && (position == later || (effectsOf(op) & orderedEffects))))
        return std::nullopt;
      if (follows) {
        followers.push_back(position);
        delay(op);
      }
    }
    return followers;
  }

  void absorb(const Op &map, Op &target, Op &host) {
    Block &body = target.region();
    auto ownOps = std::exchange(body.ops, {});
    body.yields.append(Rewriter(body).inlineBlock(map.region(), body.arguments));
    llvm::append_range(body.ops, llvm::make_range(std::make_move_iterator(ownOps.begin()),
                                                  std::make_move_iterator(ownOps.end())));
    target.attributes.combine.append(map.attributes.combine);
    target.attributes.flags &= map.attributes.flags;

    llvm::DenseMap<const Value *, Value *> replacements;
    for (const Value *old : map.results) {
      Value *result = target.addResult(old->type);
      if (&host != &target) {
        host.region().yields.push_back(result);
        result = host.addResult(old->type);
      }
      result->name = old->name;
      replacements[old] = result;
    }
    replaceUses(block_, replacements);
  }

  Block &block_;
  std::vector<std::unique_ptr<Op>> &ops_;
};

} // namespace

bool mergeSiblings(Block &block) {
  bool changed = Merger(block).run();
  for (auto &op : block.ops)
    for (auto &region : op->regions)
      changed |= mergeSiblings(*region);
  return changed;
}

} // namespace dslc::passes::fusion

// Register tiles. Each copy of an element does all its own work; `simplify` shares what is equal.
#include "ir/analysis.h"
#include "passes/schedule/nest_builder.h"
#include "passes/schedule/packet.h"
#include "passes/schedule/steps.h"

#include <cmath>
#include <deque>

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

constexpr int tallestTile = 8;

/// The elements of one tile, which run in step.
class Tile {
public:
  /// With `oneAtATime`, each total of a sum that has several gets a loop of its own.
  Tile(Builder &builder, const Block &body, const Value *counter, int height, bool oneAtATime)
      : builder_(builder), body_(body), moving_(body, counter), copies_(height),
        oneAtATime_(oneAtATime) {}

  /// For each element, whether it lies within the map; null if it surely does.
  Values guards;
  Rewriter &copy(size_t number) { return copies_[number]; }

  void guarded(size_t number, llvm::function_ref<void()> write) {
    guards[number] ? builder_.ifThen(guards[number], write) : write();
  }

  Value *reduce(Value *element, Combine how) {
    Value *nothing = builder_.constant(identityOf(how, element->type.scalar)), *total = nothing;
    for (auto [copy, guard] : llvm::zip(copies_, guards)) {
      Value *share = copy.lookup(element);
      total = builder_.apply(opcodeOf(how),
                             {total, guard ? builder_.select(guard, share, nothing) : share});
    }
    return total;
  }

  void run(const Block &block) {
    for (const auto &op : block.ops) {
      if (op->opcode == Opcode::AddAt) {
        for (size_t number = 0; number < copies_.size(); ++number)
          guarded(number, [&] { cloneFor(copies_[number], *op); });
      } else if (!moving_.containsAny(op->results)) {
        Values shared = cloneFor(copies_[0], *op);
        for (Rewriter &copy : copies_)
          copy.bind(op->results, shared);
      } else if (isReduction(*op) && !moving_.containsAny(op->operands)) {
        ValueRange totals = op->results;
        size_t each = oneAtATime_ && op->parent == &body_ ? 1 : totals.size();
        for (size_t first = 0; first < totals.size(); first += each)
          runTogether(*op, totals.slice(first, each));
      } else {
        for (Rewriter &copy : copies_)
          cloneFor(copy, *op);
      }
    }
  }

private:
  Values cloneFor(Rewriter &copy, const Op &op) {
    copy.location = op.location;
    copy.open(builder_.block());
    Values results = copy.clone(op);
    copy.close();
    return results;
  }

  void runTogether(const Op &sum, ValueRange wanted) {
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
    Values totals =
        builder_.create(Opcode::Map, extents, types, attributes, regionsOf(std::move(body)));
    for (auto [number, copy] : llvm::enumerate(copies_))
      copy.bind(wanted, ValueRange(totals).slice(number * wanted.size(), wanted.size()));
  }

  Builder &builder_;
  const Block &body_;
  Dependents moving_;
  std::deque<Rewriter> copies_;
  bool oneAtATime_;
};

class Jammer : public NestBuilder {
public:
  Jammer(const Op &map, int registers)
      : packet_(map, static_cast<int>(map.operands.size()) - 1), registers_(registers) {}

private:
  struct Choice {
    size_t axis = 0;
    int height = 1;
    bool oneAtATime = false;
    double cost = INFINITY; ///< for each element
  };

  /// A step of a tile takes as long as its products, its loads, or one addition's latency.
  Choice choose(const Op &op) const {
    constexpr double latency = 4;
    size_t totals = 1;
    std::vector<const Op *> loads;
    for (const Op *sum : tightSums(op.region())) {
      totals = std::max(totals, sum->results.size());
      walk(*sum, [&](const Op &inner) {
        if (inner.opcode == Opcode::Extract && !isView(inner))
          loads.push_back(&inner);
      });
    }
    Choice best;
    for (size_t axis = op.operands.size(); axis-- > 0;) {
      Dependents moving(op.region(), op.region().arguments[axis]);
      double shared = 0, own = 0, extent = tripsOf(op.operands[axis]);
      for (const Op *load : loads)
        (moving.contains(load->result()) ? own : shared) +=
            packet_.varying().contains(load->result()) ? 1 : 0.5;
      // Totals that each load their own operands, as two products do, gain nothing from one loop.
      bool oneAtATime = totals > 1 && shared >= static_cast<double>(totals);
      int tallest = std::clamp(oneAtATime ? registers_ : registers_ / static_cast<int>(totals), 1,
                               tallestTile);
      shared /= oneAtATime ? static_cast<double>(totals) : 1;
      for (int height = 1; height <= tallest; ++height) {
        double step = std::max({latency, 1.0 * height, shared + own * height}) + 0.5;
        double cost = std::ceil(extent / height) * step / extent;
        if (cost < best.cost)
          best = {axis, height, oneAtATime, cost};
      }
    }
    return best;
  }

  void visit(const Op &op) override {
    Choice choice = canJam(op) ? choose(op) : Choice();
    if (choice.height == 1) {
      clone(op);
      return;
    }
    Values extents = lookup(op.operands);
    Blocks tiles = cut(extents[choice.axis], choice.height);
    extents[choice.axis] = tiles.count;
    withStacks(op, [&](ValueRange stacks) {
      auto tile = [&](ValueRange counters) { return runTile(op, choice, tiles, counters, stacks); };
      return map(extents, tile, reductionsOf(op));
    });
  }

  /// Elements past the end repeat the last one, and count for nothing. Gives the tile's shares of
  /// the map's reductions.
  Values runTile(const Op &op, const Choice &choice, const Blocks &tiles, ValueRange counters,
                 ValueRange stacks) {
    const Block &body = op.region();
    Tile tile(*this, body, body.arguments[choice.axis], choice.height, choice.oneAtATime);
    int64_t surelyInside = (tiles.extent->integer().value_or(1) - 1) % choice.height + 1;
    for (int number = 0; number < choice.height; ++number) {
      Values indices(counters);
      Value *&index = indices[choice.axis];
      index = indexIn(tiles, index, i32(number));
      tile.guards.push_back(number < surelyInside ? nullptr : lt(index, tiles.extent));
      if (tile.guards.back())
        index = min(index, sub(tiles.extent, i32(1)));
      for (Value *used : freeValues(body))
        tile.copy(number).bind(used, lookup(used));
      tile.copy(number).bind(body.arguments, indices);
    }
    tile.run(body);
    Values shares;
    for (auto [element, how] : llvm::zip(body.yields, op.attributes.combine))
      if (how != Combine::Stack)
        shares.push_back(tile.reduce(element, how));
    for (int number = 0; number < choice.height && !stacks.empty(); ++number)
      tile.guarded(number, [&] {
        Rewriter &copy = tile.copy(number);
        placeElement(op, stacks, copy.lookup(body.arguments), copy.lookup(body.yields));
      });
    return shares;
  }

  Packet packet_;
  int registers_;
};

} // namespace

void jamSums(Op &map, int registers) {
  bool any = false;
  walk(map.region(), [&](const Op &op) { any |= canJam(op); });
  if (any)
    setBody(map, Jammer(map, registers).cloneBlock(map.region()));
}

} // namespace dslc::passes::scheduling

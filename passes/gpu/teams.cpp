// A work group for each element, as for the rows of a softmax. Its items share out the long maps
// within the element. They all work out the rest alike, and the first does its stores.
#include "passes/gpu/kernel_builder.h"
#include "passes/gpu/pointers.h"
#include "passes/nests.h"

#include <llvm/Support/SaveAndRestore.h>

#include <bit>

namespace dslc::passes::gpu {
namespace {

using namespace ir;

constexpr int smallestTeam = 32, usualTeam = 128, elementsOfItem = 4;
/// With fewer elements than this, an item for each leaves most of a GPU idle.
constexpr double fewElements = 16384;
/// From this length on, neighbouring items had better read one row than one each.
constexpr double longRow = 64;
constexpr double leastSharedWork = 0.75;

/// The counter of its last axis that has more than one element.
const Value *lastCounterOf(const Op &map) {
  size_t axis = map.operands.size() - 1;
  while (axis > 0 && map.operands[axis]->integer() == 1)
    --axis;
  return map.region().arguments[axis];
}

/// A check would have to stop the whole group, and for the lowest element.
bool canBeShared(const Op &op) {
  return op.opcode == Opcode::Map && tripsOf(op) >= smallestTeam &&
         !contains(op.region(), Opcode::Check) && !contains(op.region(), Opcode::Call) &&
         (op.has(Exclusive) || !contains(op.region(), Opcode::StoreAdd)) &&
         (op.operands.size() == 1 || llvm::all_of(op.operands, [&](const Value *extent) {
            return extent->constant() || !isIrregular(extent);
          }));
}

class TeamBuilder : public KernelBuilder {
public:
  TeamBuilder(Rewriter &host, const Op &map) : KernelBuilder(host, map) {
    findShared(map.region(), 1);
    if (!widest_)
      return;
    auto wanted = static_cast<unsigned>(std::min(tripsOf(*widest_) / elementsOfItem, 1e9));
    if (isStaticMap(*widest_))
      groupSize_ =
          std::clamp<int>(static_cast<int>(std::bit_floor(wanted)), smallestTeam, largestGroup);
    else if (!isStaticMap(map) || tripsOf(map) > largestGroup)
      groupSize_ = usualTeam;
  }

  bool isWorthIt() const {
    return widest_ && sharedWork_ >= leastSharedWork * workOf(map_.region());
  }

  Value *suits() override {
    Builder &h = host_;
    auto number = [&](double value) { return h.real(Scalar::F64, value); };
    Value *elements = productOf(h, extentsOnHost(map_.operands), Scalar::F64);
    Value *areFew = h.lt(elements, number(fewElements));
    if (!llvm::all_of(widest_->operands, [&](Value *e) { return isKnownOutside(e, map_); }))
      return areFew;
    Value *width = productOf(h, extentsOnHost(widest_->operands), Scalar::F64);
    Value *pays = h.either(h.both(areFew, h.le(number(smallestTeam), width)),
                           h.both(h.boolean(readsRows()), h.le(number(longRow), width)));
    return h.both(pays, h.le(width, number(INT32_MAX)));
  }

  std::string manner() const override {
    return ", with " + std::to_string(groupSize_) + " work items for each";
  }

private:
  void findShared(const Block &block, double repeats) {
    for (const auto &op : block.ops) {
      if (!canBeShared(*op)) {
        for (const auto &region : op->regions)
          findShared(*region, repeats * tripsOf(*op));
        continue;
      }
      double work = repeats * workOf(*op);
      sharedWork_ += work;
      if (work > std::exchange(widestWork_, std::max(widestWork_, work)))
        widest_ = op.get();
      shared_.insert(op.get());
      for (const Op *around = op->parent->parent; around != &map_; around = around->parent->parent)
        holdsShared_.insert(around);
      forEachAccess(*op, [&](Value *pointer, bool writes) {
        for (Value *origin : writes ? originsOf(pointer, &map_) : Values())
          if (!isInside(origin, *op))
            writtenByAll_.insert(origin);
      });
    }
  }

  /// Whether the widest map moves through memory in order, where the elements lie far apart.
  bool readsRows() const {
    Dependents along(widest_->region(), lastCounterOf(*widest_));
    Dependents across(map_.region(), lastCounterOf(map_));
    bool reads = false;
    walk(widest_->region(), [&](const Op &op) {
      if (op.opcode != Opcode::Load && op.opcode != Opcode::Store)
        return;
      int64_t apart = across.slopeOf(op.operands[1]).value_or(INT32_MAX);
      reads |= along.slopeOf(op.operands[1]) == 1 && std::abs(apart) >= smallestTeam;
    });
    return reads;
  }

  bool isOfGroup(const Op &local) const override {
    return llvm::none_of(shared_, [&](const Op *map) { return isInside(local.result(), *map); });
  }

  bool mayBePrivate(const Op &local) const override {
    return !writtenByAll_.contains(local.result());
  }

  void run() override {
    Values extents = extentsOnHost(map_.operands);
    setGroups(productOf(host_, extents, Scalar::I32));
    Values totals = inlineBlock(map_.region(), unflatten(group_, extents));
    storeTotals(totals);
    rejoin();
  }

  void visit(const Op &op) override {
    if (isOfItem_ || holdsShared_.contains(&op))
      return KernelBuilder::visit(op);
    bool writesOwn = false, writesCommon = false;
    walk(op, [&](const Op &inner) { writesOwn |= inner.opcode == Opcode::Call; }); // of the pool
    forEachAccess(op, [&](Value *pointer, bool writes) {
      for (Value *origin : writes ? originsOf(pointer, &map_) : Values()) {
        writesCommon |= !isPrivate(origin);
        writesOwn |= isPrivate(origin) && !isInside(origin, op);
      }
    });
    bool isShared = shared_.contains(&op) || (writesCommon && copiesApart(op));
    bool isForOne = writesCommon && !writesOwn && op.results.empty() && !(effectsOf(op) & Faults);
    if (!isShared && !isForOne)
      return KernelBuilder::visit(op);
    llvm::SaveAndRestore ofItem(isOfItem_, true);
    if (writesCommon)
      barrier();
    if (!isShared)
      ifThen(eq(item_, i32(0)), [&] { KernelBuilder::visit(op); });
    else if (op.opcode == Opcode::Copy)
      shareCopy(op);
    else
      shareMap(op);
    if (writesCommon)
      barrier();
  }

  /// Whether it copies between an array of the group and another, which so cannot overlap.
  bool copiesApart(const Op &op) const {
    if (op.opcode != Opcode::Copy)
      return false;
    CopyView<Value *> copy(op.operands);
    Values to = originsOf(copy.to, &map_), from = originsOf(copy.from, &map_);
    return to.size() == 1 && from.size() == 1 && to != from && !isPrivate(from[0]) &&
           (isInside(to[0], map_) || isInside(from[0], map_));
  }

  void shareCopy(const Op &op) {
    Values operands = lookup(op.operands);
    CopyView<Value *> copy(operands);
    spread(convert(copy.count, Scalar::I32), [&](Value *step) {
      auto after = [&](Value *offset) { return add(offset, convert(step, offset->type.scalar)); };
      store(copy.to, after(copy.toOffset),
            load(op.attributes.type->scalar, copy.from, after(copy.fromOffset)));
      return Values();
    });
  }

  void shareMap(const Op &op) {
    Values extents = lookup(op.operands);
    bool areKnown = llvm::all_of(op.operands, [&](Value *e) { return isKnownOutside(e, map_); });
    Values onHost = areKnown ? extentsOnHost(op.operands) : Values();
    auto element = [&](Value *number) {
      if (areKnown)
        return inlineBlock(op.region(), unflatten(number, onHost));
      Values index(extents);
      for (size_t axis = index.size(); axis-- > 0; number = div(number, extents[axis]))
        index[axis] = axis == 0 ? number : rem(number, extents[axis]);
      return inlineBlock(op.region(), index);
    };
    Value *count = areKnown ? known(productOf(host_, onHost, Scalar::I32))
                            : productOf(*this, extents, Scalar::I32);
    Values totals = spread(
        count, element, {.flags = op.attributes.flags & Unsplit, .combine = op.attributes.combine});
    for (auto [total, how] : llvm::zip(totals, op.attributes.combine))
      total = combineInGroup(how, total);
    bind(op.results, totals);
  }

  llvm::DenseSet<const Op *> shared_, holdsShared_;
  llvm::DenseSet<const Value *> writtenByAll_;
  const Op *widest_ = nullptr;
  double sharedWork_ = 0, widestWork_ = 0;
  bool isOfItem_ = false; ///< whether one item alone runs what is being built
};

} // namespace

std::unique_ptr<KernelBuilder> asTeams(Rewriter &host, const Op &map) {
  if (map.has(Threads) || contains(map.region(), Opcode::Candidates))
    return nullptr;
  auto builder = std::make_unique<TeamBuilder>(host, map);
  return builder->isWorthIt() ? std::move(builder) : nullptr;
}

} // namespace dslc::passes::gpu

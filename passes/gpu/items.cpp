// The plain way: each element has a work item, or for a reduction a few share one.
#include "passes/gpu/kernel_builder.h"
#include "passes/gpu/pointers.h"
#include "passes/nests.h"

#include <llvm/ADT/MapVector.h>

namespace dslc::passes::gpu {
namespace {

using namespace ir;

/// Elements with more operations than this end at different times, which small groups suffer less.
constexpr double longElement = 2000;
constexpr int smallGroup = 64;
/// An item of a reduction takes elements until it has about so much work, but no more than one
/// total may add, and only while enough items remain to fill a GPU.
constexpr double workOfItem = 512;
constexpr int64_t mostElementsOfItem = 32, enoughItems = 1 << 18;
constexpr int64_t mostTallyBytes = 16 << 10;

class ItemBuilder : public KernelBuilder {
public:
  ItemBuilder(Rewriter &host, const Op &map) : KernelBuilder(host, map) {
    if (workOf(map.region()) > longElement || contains(map.region(), Opcode::Loop))
      groupSize_ = smallGroup;
  }

  Value *suits() override { return host_.boolean(true); }
  std::string manner() const override { return ""; }

private:
  /// A small array that all elements add to, such as a histogram. Each group has its own in local
  /// memory, so that they do not queue for the same few places.
  struct Tally {
    Type type;
    Value *start = nullptr;
  };

  void findTallies() {
    llvm::DenseSet<Value *> unfit;
    walk(map_.region(), [&](const Op &op) {
      for (Value *operand : op.operands)
        if (isPointer(operand) && (op.opcode != Opcode::StoreAdd || operand != baseOf(operand)))
          unfit.insert(baseOf(operand));
    });
    int64_t bytes = 0;
    walk(map_.region(), [&](const Op &op) {
      Value *array = op.opcode == Opcode::StoreAdd ? op.operands[0] : nullptr;
      if (!array || map_.has(Exclusive) || unfit.contains(array) || isInside(array, map_) ||
          !array->definedBy(Opcode::Local) || tallies_.contains(array))
        return;
      const Type &type = *array->op->attributes.type;
      if (!type.isStatic() || type.scalar != op.operands[2]->type.scalar ||
          bytes + type.bytes() > mostTallyBytes)
        return;
      bytes += type.bytes();
      tallies_[array] = {type, reserveShared(type.scalar, type.count())};
    });
  }

  void forEachTallied(llvm::function_ref<void(Value *array, Scalar, Value *, Value *)> action) {
    for (auto &entry : tallies_)
      spread(i32(entry.second.type.count()), [&](Value *place) {
        action(entry.first, entry.second.type.scalar, place, add(entry.second.start, place));
        return Values();
      });
  }

  /// A fault must be that of the lowest element, which the lowest item tells only if each has one.
  Value *elementsOfItem(Value *count) {
    Builder &h = host_;
    if ((map_.results.empty() && tallies_.empty()) || contains(map_.region(), Opcode::Check))
      return h.i32(1);
    auto most = static_cast<int64_t>(workOfItem / (workOf(map_.region()) + 1));
    if (most <= 1)
      return h.i32(1);
    return h.min(h.max(h.div(count, h.i32(enoughItems)), h.i32(1)),
                 h.i32(std::min(most, mostElementsOfItem)));
  }

  void run() override {
    findTallies();
    Values extents = extentsOnHost(map_.operands), kept;
    Value *count = productOf(host_, extents, Scalar::I32);
    Value *ofGroup = host_.mul(elementsOfItem(count), host_.i32(groupSize_));
    setGroups(piecesOf(host_, count, ofGroup));
    for (auto [result, how] : llvm::zip(map_.results, map_.attributes.combine)) {
      kept.push_back(privateArray(result->type.scalar, 1));
      store(kept.back(), i32(0), constant(identityOf(how, result->type.scalar)));
    }
    forEachTallied([&](Value *, Scalar scalar, Value *, Value *shared) {
      storeShared(shared, integer(scalar, 0));
    });
    if (!tallies_.empty())
      barrier();

    Value *first = mul(group_, known(ofGroup));
    Value *left = min(sub(known(count), first), known(ofGroup));
    auto element = [&](Value *number) {
      return inlineBlock(map_.region(), unflatten(add(first, number), extents));
    };
    if (kept.empty() && ofGroup->integer() == groupSize_) {
      ifThen(lt(item_, left), [&] { element(item_); });
    } else {
      Values totals = spread(left, element, {.flags = Unsplit, .combine = map_.attributes.combine});
      for (auto [array, total] : llvm::zip(kept, totals))
        store(array, i32(0), total);
    }
    rejoin();

    Values totals;
    for (auto [array, result, how] : llvm::zip(kept, map_.results, map_.attributes.combine))
      totals.push_back(combineInGroup(how, load(result->type, array, i32(0))));
    storeTotals(totals);
    if (!tallies_.empty())
      barrier();
    forEachTallied([&](Value *array, Scalar scalar, Value *place, Value *shared) {
      Value *amount = loadShared(scalar, shared);
      ifThen(ne(amount, integer(scalar, 0)), [&] { scatter(lookup(array), place, amount); });
    });
  }

  void visit(const Op &op) override {
    auto *tally = op.opcode == Opcode::StoreAdd ? tallies_.find(op.operands[0]) : tallies_.end();
    if (tally == tallies_.end())
      return KernelBuilder::visit(op);
    Value *place = add(tally->second.start, convert(lookup(op.operands[1]), Scalar::I32));
    callHelper("tally", tally->second.type.scalar, {place, lookup(op.operands[2])});
  }

  llvm::MapVector<Value *, Tally> tallies_;
};

} // namespace

std::unique_ptr<KernelBuilder> asItems(Rewriter &host, const Op &map) {
  return std::make_unique<ItemBuilder>(host, map);
}

} // namespace dslc::passes::gpu

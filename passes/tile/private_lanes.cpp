// Lanes that add to one place must take turns. With an accumulator each, they add as one vector.
#include "ir/analysis.h"
#include "passes/nests.h"
#include "passes/tile/nest_builder.h"
#include "passes/tile/steps.h"

namespace dslc::passes::scheduling {

using namespace ir;

namespace {

class LanePrivatizer : public NestBuilder {
  void visit(const Op &op) override {
    if (op.opcode == Opcode::AddAt && copies_.contains(op.operands[0]))
      return addToCopy(op);
    Schedule schedule = scheduleOf(op);
    Values all = schedule.privatized.empty() || op.has(Threads) ? Values() : sharedAccumulators(op),
           shared;
    for (size_t number : schedule.privatized)
      if (number < all.size() && canPrivatize(op, all[number], op.attributes.lanes))
        shared.push_back(all[number]);
    if (shared.empty()) {
      clone(op);
      return;
    }
    restructure(op, [&](Body element) { return runWithCopies(op, shared, element); });
  }

  Values runWithCopies(const Op &op, ValueRange shared, Body element) {
    Attributes ofLanes = reductionsOf(op), ofPackets = ofLanes;
    ofPackets.lanes = 0;
    Values zeros, outer = lookup(op.operands);
    Blocks packets = cut(outer.back(), ofLanes.lanes);
    outer.back() = packets.count;
    for (Value *accumulator : lookup(shared))
      zeros.push_back(
          filled(join({extents(accumulator), packets.size}), integer(accumulator->type.scalar, 0)));

    auto runPacket = [&](ValueRange packet) {
      auto runLane = [&](ValueRange lane) {
        lane_ = lane[0];
        return element(join({packet.drop_back(), indexIn(packets, packet.back(), lane_)}));
      };
      return map(lengthOf(packets, packet.back()), runLane, ofLanes);
    };
    Values results = accumulate(zeros, [&](ValueRange copies) {
      for (auto [accumulator, copy] : llvm::zip(shared, copies))
        copies_[accumulator] = copy;
      return map(outer, runPacket, ofPackets);
    });
    copies_.clear();
    lane_ = nullptr;
    for (auto [accumulator, copy] : llvm::zip(lookup(shared), results))
      addUp(accumulator, copy, packets.size);
    return Values(ValueRange(results).drop_front(shared.size()));
  }

  void addToCopy(const Op &op) {
    Value *part = lookup(op.operands.back());
    map(extents(part), [&](ValueRange rest) {
      addAt(copies_[op.operands[0]], join({lookup(indicesOf(op)), rest, lane_}),
            extract(part, rest));
      return Values();
    });
  }

  void addUp(Value *accumulator, Value *copies, Value *lanes) {
    Attributes sum{.lanes = static_cast<int>(boundOf(lanes)), .combine = {Combine::Add}};
    map(extents(accumulator), [&](ValueRange place) {
      auto ofLane = [&](ValueRange lane) { return Values{extract(copies, join({place, lane}))}; };
      addAt(accumulator, place, map(lanes, ofLane, sum)[0]);
      return Values();
    });
  }

  llvm::DenseMap<const Value *, Value *> copies_;
  Value *lane_ = nullptr;
};

} // namespace

void privatizeLanes(Function &function) { LanePrivatizer().rewrite(function); }

} // namespace dslc::passes::scheduling

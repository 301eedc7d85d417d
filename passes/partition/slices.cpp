// Halide's `compute_at`. The padded input of a depthwise convolution never leaves the first cache:
//
//   map (channel) {
//     padded = map (y, x) { ... }
//     map (y, x) { the stencil over padded }
//   }
#include "ir/index/sizes.h"
#include "passes/fuse/uses.h"
#include "passes/nests.h"
#include "passes/partition/steps.h"
#include "passes/tile/nest_builder.h"

namespace dslc::passes::partitioning {

using namespace ir;

namespace {

/// Enough for the threads to share.
constexpr double fewestSlices = 16;

struct Slicing {
  const Op *producer;
  /// For each of the producer's first axes, the reader's counter along it; null if it has one turn.
  Values counters;
  std::vector<const Op *> loads;
};

/// Whether it is a large map of scalars with no loops, which mostly moves memory.
bool isLargeAndSimple(const Op &map, const MachineModel &machine) {
  if (map.opcode != Opcode::Map || map.results.size() != 1 || !stacksAll(map) || isMarked(map) ||
      map.attributes.schedule || map.region().yields[0]->type.isArray())
    return false;
  bool isSimple = 2 * tripsOf(map) * byteSize(map.result()->type.scalar) >
                      static_cast<double>(machine.secondCacheBytes) &&
                  (effectsOf(map) & orderedEffects) == 0;
  walk(map.region(), [&](const Op &op) { isSimple &= op.opcode != Opcode::Map && !isLoop(op); });
  return isSimple;
}

std::optional<Slicing> slicingOf(const Op &reader, const Op &producer, fusion::Uses &uses,
                                 const Options &options) {
  const fusion::Uses::OfArray &reads = uses.of(producer.result());
  Values sources = usedValues(producer);
  llvm::erase_if(sources, [](const Value *value) { return !value->type.isArray(); });
  auto isOwn = [&](const Op *load) {
    return !isView(*load) && encloses(reader.region(), load->parent);
  };
  if (reads.isNeededWhole || reads.loads.empty() || !llvm::all_of(reads.loads, isOwn) ||
      !uses.mayDelayTo(producer.result(), sources, reader))
    return std::nullopt;

  Slicing slicing{&producer, {}, reads.loads};
  Sizes sizes;
  double slices = 1;
  for (auto [axis, extent] : llvm::enumerate(ValueRange(producer.operands).drop_back())) {
    Value *index = indicesOf(*reads.loads[0])[axis];
    bool isCounter =
        index->argumentOf == &reader.region() && !llvm::is_contained(slicing.counters, index) &&
        sizes.of(extentOf(index)) == sizes.of(extent) &&
        llvm::all_of(reads.loads,
                     [&, at = axis](const Op *load) { return indicesOf(*load)[at] == index; });
    if (!isCounter && extent->integer() != 1)
      break;
    slicing.counters.push_back(isCounter ? index : nullptr);
    slices *= tripsOf(extent);
  }
  // An axis along which the same elements are read again wants the slices for its tiles.
  bool isStencil = llvm::all_of(reader.region().arguments, [&](const Value *counter) {
    return tripsOf(extentOf(counter)) < 2 ||
           Dependents(reader.region(), counter).contains(reads.loads[0]->result());
  });
  double lanes = options.lanesFor(Scalar::F32);
  bool fillsLanes = tripsOf(producer) / slices >= lanes * lanes;
  return isStencil && fillsLanes && slices >= fewestSlices ? std::optional(slicing) : std::nullopt;
}

class Slicer : public scheduling::NestBuilder {
public:
  llvm::DenseMap<const Op *, Slicing> slicings; ///< by reader

private:
  void visit(const Op &op) override {
    if (auto found = slicings.find(&op); found != slicings.end())
      restructure(op, [&](Body element) { return runSlices(op, found->second, element); });
    else if (active_ && llvm::is_contained(active_->loads, &op))
      bind(op.result(),
           extract(slice_, lookup(indicesOf(op).drop_front(active_->counters.size()))));
    else
      clone(op);
  }

  Values runSlices(const Op &reader, const Slicing &slicing, Body element) {
    Values outer, inner;
    for (Value *counter : reader.region().arguments)
      (llvm::is_contained(slicing.counters, counter) ? outer : inner).push_back(counter);
    auto extentsOf = [&](ValueRange counters) {
      return lookup(Values(llvm::map_range(counters, extentOf)));
    };
    Values indices(reader.operands.size());
    auto place = [&](ValueRange old, ValueRange counters) {
      for (auto [counter, index] : llvm::zip(old, counters))
        indices[counter->position] = index;
    };
    auto runSlice = [&](ValueRange counters) {
      place(outer, counters);
      Values first;
      for (const Value *counter : slicing.counters)
        first.push_back(counter ? indices[counter->position] : i32(0));
      const Op &producer = *slicing.producer;
      Location own = std::exchange(location, producer.location);
      slice_ = map(lookup(producer.operandsFrom(first.size())), [&](ValueRange rest) {
        return inlineBlock(producer.region(), join({first, rest}));
      })[0];
      location = own;
      active_ = &slicing;
      auto runElement = [&](ValueRange rest) {
        place(inner, rest);
        return element(indices);
      };
      Values totals = map(extentsOf(inner), runElement, scheduling::reductionsOf(reader));
      active_ = nullptr;
      return totals;
    };
    return map(extentsOf(outer), runSlice, scheduling::reductionsOf(reader));
  }

  const Slicing *active_ = nullptr;
  Value *slice_ = nullptr;
};

} // namespace

void computeInSlices(Function &function, const Options &options) {
  Slicer slicer;
  std::optional<fusion::Uses> uses;
  for (const Op *reader : openMapsOf(function, options))
    for (const Value *array : usedValues(*reader)) {
      const Op *producer = array->op;
      if (!producer || producer->parent != reader->parent || slicer.slicings.contains(producer) ||
          slicer.slicings.contains(reader) || !isLargeAndSimple(*producer, options.machine) ||
          (effectsOf(*reader) & orderedEffects))
        continue;
      if (!uses)
        uses.emplace(*function.body);
      if (auto slicing = slicingOf(*reader, *producer, *uses, options))
        slicer.slicings[reader] = std::move(*slicing);
    }
  if (slicer.slicings.empty())
    return;
  slicer.rewrite(function);
  removeDeadCode(*function.body);
}

} // namespace dslc::passes::partitioning

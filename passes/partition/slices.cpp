// Halide's `compute_at`. The padded input of a depthwise convolution never leaves the first cache:
//
//   map (channel, strip of rows) {
//     padded = map (y, x) { ... }
//     map (y, x) { the stencil over padded }
//   }
#include "ir/index/sizes.h"
#include "passes/fuse/uses.h"
#include "passes/nests.h"
#include "passes/partition/steps.h"
#include "passes/partition/strips.h"
#include "passes/tile/nest_builder.h"

#include <llvm/Support/SaveAndRestore.h>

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
  std::optional<Strips> strips; ///< along the next axis
};

/// Whether it is a map of scalars with no loops, which mostly moves memory.
bool isSimple(const Op &map) {
  if (map.opcode != Opcode::Map || map.results.size() != 1 || !stacksAll(map) || isMarked(map) ||
      map.attributes.schedule || map.region().yields[0]->type.isArray())
    return false;
  bool simple = (effectsOf(map) & orderedEffects) == 0;
  walk(map.region(), [&](const Op &op) { simple &= op.opcode != Opcode::Map && !isLoop(op); });
  return simple;
}

bool isLarge(const Op &map, const MachineModel &machine) {
  return 2 * tripsOf(map) * byteSize(map.result()->type.scalar) >
         static_cast<double>(machine.secondCacheBytes);
}

/// Its planes may be of any size, and strips cost little if they turn out small.
bool hasUnknownHeight(const Op &map) {
  return map.operands.size() >= 2 && boundOf(map.operands[map.operands.size() - 2]) == INT32_MAX;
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
  if (slicing.counters.size() + 2 == producer.operands.size())
    slicing.strips = stripsOf(reader, producer, reads.loads, options.machine);
  if (slicing.strips && llvm::is_contained(slicing.counters, slicing.strips->counter))
    slicing.strips.reset();
  if (slicing.strips)
    slices *= static_cast<double>(boundOf(extentOf(slicing.strips->counter))) /
              static_cast<double>(slicing.strips->rows);
  bool gains = slicing.strips || isLarge(producer, options.machine);
  return gains && isStencil && fillsLanes && slices >= fewestSlices ? std::optional(slicing)
                                                                    : std::nullopt;
}

class Slicer : public scheduling::NestBuilder {
public:
  explicit Slicer(const MachineModel &machine) : lineBytes_(machine.lineBytes) {}

  llvm::DenseMap<const Op *, Slicing> slicings; ///< by reader

private:
  void visit(const Op &op) override {
    if (auto found = slicings.find(&op); found != slicings.end())
      restructure(op, [&](Body element) { return runSlices(op, found->second, element); });
    else if (active_ && llvm::is_contained(active_->loads, &op))
      bind(op.result(), extract(slice_, placeInSlice(op)));
    else
      clone(op);
  }

  Values placeInSlice(const Op &load) {
    ValueRange indices = indicesOf(load).drop_front(active_->counters.size());
    Values place = lookup(indices);
    if (const auto &strips = active_->strips)
      place[0] =
          (polynomialOf(indices[0]) - strips->least).build(*this, Scalar::I32, [&](Value *counter) {
            return counter == strips->counter ? rowInStrip_ : lookup(counter);
          });
    return place;
  }

  /// Rows that start on a line of the cache spare a third of a stencil's split loads.
  Value *inWholeLines(Value *length, Scalar scalar) {
    int64_t line = lineBytes_ / byteSize(scalar);
    if (auto known = length->integer())
      return i32(std::min<int64_t>(llvm::alignTo(*known, line), INT32_MAX));
    return max(both(add(length, i32(line - 1)), i32(-line)), length);
  }

  /// The part of the producer at `first`. For a strip, the reader has `rows` rows from `start` on.
  Value *makeSlice(const Slicing &slicing, ValueRange first, Value *start, Value *rows) {
    const Op &producer = *slicing.producer;
    llvm::SaveAndRestore own(location, producer.location);
    Scalar scalar = producer.result()->type.scalar;
    Values extents = lookup(producer.operandsFrom(first.size())), room = extents;
    room.back() = inWholeLines(room.back(), scalar);
    Value *top = nullptr;
    if (const auto &strips = slicing.strips) {
      auto rowOf = [&](Value *row, int64_t more) {
        return add(mul(convert(row, Scalar::I64), i64(strips->stride)), i64(more));
      };
      // A guarded load may name rows that are not there.
      Value *all = convert(extents[0], Scalar::I64), *from = min(rowOf(start, strips->least), all);
      Value *count = min(rowOf(rows, strips->reach + 1 - strips->stride), sub(all, from));
      top = convert(from, Scalar::I32);
      Value *most = i32(strips->stride * (strips->rows - 1) + strips->reach + 1);
      room[0] = extents[0]->constant() ? most : min(extents[0], most);
      extents[0] = min(max(convert(count, Scalar::I32), i32(0)), most);
    }
    return accumulate(filled(room, undefined(scalar)), [&](ValueRange slice) {
      return map(extents, [&](ValueRange rest) {
        Values indices = join({first, rest});
        if (top)
          indices[first.size()] = apply(Opcode::Add, {top, rest[0]}, NoWrap);
        storeAt(slice[0], rest, inlineBlock(producer.region(), indices)[0]);
        return Values();
      });
    })[0];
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
    Value *row = slicing.strips ? slicing.strips->counter : nullptr;
    size_t rowAxis = llvm::find(inner, row) - inner.begin();
    Values counts = extentsOf(outer);
    scheduling::Blocks strips{};
    if (row) {
      strips = cut(lookup(extentOf(row)), slicing.strips->rows);
      counts.push_back(strips.count);
    }
    auto runSlice = [&](ValueRange counters) {
      place(outer, counters);
      Values first, extents = extentsOf(inner);
      for (const Value *counter : slicing.counters)
        first.push_back(counter ? indices[counter->position] : i32(0));
      Value *start = row ? indexIn(strips, counters.back(), i32(0)) : nullptr;
      if (row)
        extents[rowAxis] = lengthOf(strips, counters.back());
      slice_ = makeSlice(slicing, first, start, row ? extents[rowAxis] : nullptr);
      llvm::SaveAndRestore active(active_, &slicing);
      auto runElement = [&](ValueRange rest) {
        place(inner, rest);
        if (row) {
          rowInStrip_ = rest[rowAxis];
          indices[row->position] = apply(Opcode::Add, {start, rowInStrip_}, NoWrap);
        }
        return element(indices);
      };
      return map(extents, runElement, scheduling::reductionsOf(reader));
    };
    Attributes attributes = scheduling::reductionsOf(reader);
    if (row)
      attributes.flags |= Streams;
    return map(counts, runSlice, attributes);
  }

  int64_t lineBytes_;
  const Slicing *active_ = nullptr;
  Value *slice_ = nullptr, *rowInStrip_ = nullptr;
};

} // namespace

void computeInSlices(Function &function, const Options &options) {
  Slicer slicer(options.machine);
  std::optional<fusion::Uses> uses;
  for (const Op *reader : openMapsOf(function, options))
    for (const Value *array : usedValues(*reader)) {
      const Op *producer = array->op;
      if (!producer || producer->parent != reader->parent || slicer.slicings.contains(producer) ||
          slicer.slicings.contains(reader) || !isSimple(*producer) ||
          !(isLarge(*producer, options.machine) || hasUnknownHeight(*producer)) ||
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

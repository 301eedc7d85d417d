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
#include "passes/tile/nest_builder.h"

#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes::partitioning {

using namespace ir;

namespace {

/// Enough for the threads to share.
constexpr double fewestSlices = 16;
constexpr int64_t farthestReach = 64;
/// Neighbouring strips both make the rows that they share.
constexpr int64_t rowsPerRepeatedRow = 8;
/// A strip of so many rows holds whole sliding tiles, which are mostly 7 or 4 high.
constexpr int64_t wholeTiles = 28;

/// The reader's row `counter` reads the producer's rows from `stride * counter + least` on, and up
/// to `reach` more.
struct Strips {
  Value *counter = nullptr;
  int64_t stride = 0, least = 0, reach = 0;
  int64_t rows = 0; ///< of the reader, in each strip
};

struct Slicing {
  const Op *producer;
  /// For each of the producer's first axes, the reader's counter along it; null if it has one turn.
  Values counters;
  std::vector<const Op *> loads;
  std::optional<Strips> strips; ///< along the next axis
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

/// The rows that one load reads along an axis, as the counters within the reader turn.
std::optional<Strips> windowOf(const Op &reader, const Op &load, size_t axis) {
  Polynomial index = polynomialOf(indicesOf(load)[axis]);
  Strips window{.least = index.constant};
  for (const auto &[factors, slope] : index.terms) {
    Value *extent = factors.size() == 1 ? extentOf(factors[0]) : nullptr;
    if (!extent || !isDefinedWithin(factors[0], reader.region()))
      return std::nullopt;
    if (factors[0]->argumentOf == &reader.region() && !window.counter) {
      window.counter = factors[0];
      window.stride = slope;
    } else if (factors[0]->argumentOf != &reader.region() && extent->integer().value_or(0) > 0 &&
               *extent->integer() <= farthestReach && std::abs(slope) <= farthestReach) {
      int64_t span = slope * (*extent->integer() - 1);
      window.least += std::min<int64_t>(span, 0);
      window.reach += std::abs(span);
    } else {
      return std::nullopt;
    }
  }
  bool isNear = 0 < window.stride && window.stride <= farthestReach && 0 <= window.least &&
                window.least + window.reach <= farthestReach;
  return isNear ? std::optional(window) : std::nullopt;
}

/// How to cut a plane that is too large for the first cache.
std::optional<Strips> stripsOf(const Op &reader, const Slicing &slicing,
                               const MachineModel &machine) {
  const Op &producer = *slicing.producer;
  size_t axis = slicing.counters.size();
  std::optional<Strips> all;
  for (const Op *load : slicing.loads) {
    auto own = axis + 2 == producer.operands.size() ? windowOf(reader, *load, axis) : std::nullopt;
    if (!own || (all && (own->counter != all->counter || own->stride != all->stride)))
      return std::nullopt;
    all = all.value_or(*own);
    int64_t most = std::max(all->least + all->reach, own->least + own->reach);
    all->least = std::min(all->least, own->least);
    all->reach = most - all->least;
  }
  double rowBytes = tripsOf(producer.operands.back()) * byteSize(producer.result()->type.scalar);
  auto fitting = static_cast<int64_t>(static_cast<double>(machine.firstCacheBytes) / 2 / rowBytes);
  int64_t wanted = std::max(fitting, rowsPerRepeatedRow * all->reach) / all->stride;
  all->rows = llvm::alignTo(std::max<int64_t>(wanted, 1), wholeTiles);
  bool gains = tripsOf(extentOf(all->counter)) > 1.5 * static_cast<double>(all->rows) &&
               all->counter != reader.region().arguments.all().back() &&
               !llvm::is_contained(slicing.counters, all->counter);
  return gains ? all : std::nullopt;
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
  if ((slicing.strips = stripsOf(reader, slicing, options.machine)))
    slices *= static_cast<double>(boundOf(extentOf(slicing.strips->counter))) /
              static_cast<double>(slicing.strips->rows);
  return isStencil && fillsLanes && slices >= fewestSlices ? std::optional(slicing) : std::nullopt;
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

  /// The part of the producer at `first`. For a strip, the reader has `rows` rows from `start` on.
  Value *makeSlice(const Slicing &slicing, ValueRange first, Value *start, Value *rows) {
    const Op &producer = *slicing.producer;
    llvm::SaveAndRestore own(location, producer.location);
    Values extents = lookup(producer.operandsFrom(first.size()));
    Value *top = nullptr;
    if (const auto &strips = slicing.strips) {
      // A guarded load may name rows that are not there.
      auto rowOf = [&](Value *row, int64_t more) {
        return add(mul(convert(row, Scalar::I64), i64(strips->stride)), i64(more));
      };
      Value *all = convert(extents[0], Scalar::I64), *from = min(rowOf(start, strips->least), all);
      Value *count = min(rowOf(rows, strips->reach + 1 - strips->stride), sub(all, from));
      top = convert(from, Scalar::I32);
      extents[0] = min(max(convert(count, Scalar::I32), i32(0)),
                       i32(strips->stride * (strips->rows - 1) + strips->reach + 1));
    }
    // Rows that start on lines of the cache spare a third of a stencil's split loads.
    Scalar scalar = producer.result()->type.scalar;
    Values room = extents;
    int64_t line = lineBytes_ / byteSize(scalar);
    if (auto known = room.back()->integer())
      room.back() = i32(llvm::alignTo(*known, line));
    else
      room.back() = max(both(add(room.back(), i32(line - 1)), i32(-line)), room.back());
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

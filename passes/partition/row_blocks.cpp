// A softmax of a large matrix reads it from memory once, and keeps its powers in the cache:
//
//   map (block of rows) {
//     greatest = map (row) { max ... }
//     powers = map (row, column) { exp ... }
//     totals = map (row) { sum ... }
//     map (row, column) { result[block's start + row, column] = powers / totals }
//   }
#include "ir/analysis.h"
#include "ir/index/sizes.h"
#include "passes/nests.h"
#include "passes/partition/chains.h"
#include "passes/partition/steps.h"
#include "passes/tile/nest_builder.h"

#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes::partitioning {

using namespace ir;
using namespace scheduling;

namespace {

/// Enough for the threads to share.
constexpr int fewestRows = 16;
/// If the rows turn out shorter, whole maps have versions that suit them better.
constexpr int leastUnknownRowBytes = 256;

class RowBlocker : public NestBuilder {
public:
  explicit RowBlocker(const MachineModel &machine)
      : isPortable_(machine.isPortable), blockBytes_(machine.firstCacheBytes / 2),
        leastBytes_(static_cast<double>(machine.secondCacheBytes) / 2),
        mostRowBytes_(static_cast<double>(machine.secondCacheBytes) / 4) {}

  llvm::DenseMap<const Op *, Chain> chains; ///< by last map

  /// Whether the arrays leave the cache and their rows do not, or may.
  bool mayGain(const Chain &chain) const {
    double rows = 1;
    for (const Value *extent : ValueRange(chain.last->operands).take_front(chain.rowAxes))
      rows *= static_cast<double>(boundOf(extent));
    Type row = rowOf(chain, chain.rowAxes);
    // C source may be for a machine with no heap, from which blocks of unknown size would come.
    if (isPortable_ && !row.isStatic())
      return false;
    auto bytes = row.isStatic() ? static_cast<double>(row.bytes()) : mostRowBytes_;
    return rows >= fewestRows && bytes <= mostRowBytes_ && rows * bytes > leastBytes_;
  }

private:
  static Type rowOf(const Chain &chain, size_t axes) {
    return chain.widest->type.element(static_cast<int>(axes));
  }

  void visit(const Op &op) override {
    if (auto found = chains.find(&op); found != chains.end())
      rebuild(found->second);
    else if (op.opcode == Opcode::Extract && op.operands[0] == spent_)
      bind(op.result(), readAt(result_, lookup(indicesOf(op))));
    else if (op.opcode == Opcode::Extract && parts_.contains(op.operands[0]))
      bind(op.result(), extract(parts_[op.operands[0]],
                                join({placeInParts_, lookup(indicesOf(op).drop_front(cutAxes_))})));
    else
      clone(op);
  }

  void rebuild(const Chain &chain) {
    const Op &last = *chain.last;
    if (!chain.spent)
      return restructure(last, [&](Body element) { return run(chain, element); });
    bind(last.results, accumulate(lookup(chain.spent), [&](ValueRange result) {
           llvm::SaveAndRestore spent(spent_, chain.spent);
           result_ = result[0];
           return run(chain, [&](ValueRange at) {
             return placeElement(last, result, at, inlineBlock(last.region(), at));
           });
         }));
  }

  Values run(const Chain &chain, Body element) {
    if (!rowOf(chain, chain.rowAxes).isStatic())
      return runEitherWay(chain, element);
    // A block spans short axes whole.
    size_t axes = chain.rowAxes;
    while (axes > 1 && rowOf(chain, axes - 1).isStatic() &&
           rowOf(chain, axes - 1).bytes() <= blockBytes_)
      --axes;
    const Value *extent = chain.last->operands[axes - 1];
    int64_t rows = blockBytes_ / std::max<int64_t>(rowOf(chain, axes).bytes(), 1);
    rows = blockSizeFor(extent, rows, rows >= 4 * fewestRows ? fewestRows : 1);
    return runInBlocks(chain, lookup(ValueRange(chain.last->operands).take_front(axes)), i32(rows),
                       element);
  }

  /// Builds the maps both in blocks and whole. The whole ones get no rows if the blocks run, since
  /// under a branch their arrays could not lie in the caller's workspace.
  Values runEitherWay(const Chain &chain, Body element) {
    auto number = [&](auto value) { return real(Scalar::F64, static_cast<double>(value)); };
    Value *rows = number(1), *rowBytes = number(byteSize(chain.widest->type.scalar));
    for (int axis = 0; axis < chain.widest->type.rank(); ++axis) {
      Size size = Sizes().of(chain.widest, axis);
      size.source = size.source ? lookup(size.source) : nullptr;
      Value *&product = std::cmp_less(axis, chain.rowAxes) ? rows : rowBytes;
      product = mul(product, convert(size.build(*this), Scalar::F64));
    }
    Value *gains =
        both(both(le(number(fewestRows), rows), lt(number(leastBytes_), mul(rows, rowBytes))),
             both(le(number(leastUnknownRowBytes), rowBytes), le(rowBytes, number(mostRowBytes_))));
    Values extents = lookup(ValueRange(chain.last->operands).take_front(chain.rowAxes));
    Attributes reductions = reductionsOf(*chain.last);
    auto inBlocks = [&] {
      Value *fit = convert(div(number(blockBytes_), rowBytes), Scalar::I32);
      return runInBlocks(chain, extents,
                         min(max(fit, i32(1)), i32(blockBytes_ / leastUnknownRowBytes)), element);
    };
    auto nothing = [&] {
      Values identities;
      for (auto [result, how] : llvm::zip(chain.last->results, chain.last->attributes.combine))
        if (how != Combine::Stack)
          identities.push_back(constant(identityOf(how, result->type.scalar)));
      return identities;
    };
    Values totals = ifElse(gains, inBlocks, nothing);

    Value *left = select(gains, i32(0), extents.back());
    auto runWhole = [&](const Op &whole, Body body, const Attributes &attributes) {
      llvm::SaveAndRestore own(location, whole.location);
      Values counts = lookup(whole.operands);
      counts[chain.rowAxes - 1] = left;
      auto runElement = [&](ValueRange at) {
        placeInParts_.assign(at.begin(), at.begin() + chain.rowAxes);
        return body(at);
      };
      return map(counts, runElement, attributes);
    };
    for (const Op *map : chain.earlier)
      keepParts(*map, runWhole(
                          *map, [&](ValueRange at) { return inlineBlock(map->region(), at); },
                          map->attributes));
    Values others = runWhole(*chain.last, element, reductions);
    parts_.clear();
    for (auto [total, other, how] : llvm::zip(totals, others, reductions.combine))
      total = apply(opcodeOf(how), {total, other});
    return totals;
  }

  /// Cuts the last of the `leading` extents into blocks of so many rows.
  Values runInBlocks(const Chain &chain, ValueRange leading, Value *rows, Body element) {
    cutAxes_ = leading.size();
    Blocks blocks = cut(leading.back(), rows);
    auto runBlock = [&](ValueRange place) {
      Value *length = lengthOf(blocks, place.back());
      auto runPart = [&](const Op &whole, Body body, const Attributes &attributes) {
        auto runElement = [&](ValueRange at) {
          placeInParts_ = {at[0]};
          return body(
              join({place.drop_back(), indexIn(blocks, place.back(), at[0]), at.drop_front()}));
        };
        return map(join({length, lookup(whole.operandsFrom(cutAxes_))}), runElement, attributes);
      };
      for (const Op *map : chain.earlier) {
        llvm::SaveAndRestore own(location, map->location);
        // All blocks have equal room, so that none allocates.
        Values rooms;
        for (const Value *result : map->results)
          rooms.push_back(filled(join({rows, lookup(map->operandsFrom(cutAxes_))}),
                                 undefined(result->type.scalar)));
        keepParts(*map, accumulate(rooms, [&](ValueRange parts) {
          auto store = [&](ValueRange at) {
            return placeElement(*map, parts, join({placeInParts_, at.drop_front(cutAxes_)}),
                                inlineBlock(map->region(), at));
          };
          return runPart(*map, store, reductionsOf(*map));
        }));
      }
      Values totals = runPart(*chain.last, element, reductionsOf(*chain.last));
      parts_.clear();
      return totals;
    };
    return map(join({leading.drop_back(), blocks.count}), runBlock, reductionsOf(*chain.last));
  }

  void keepParts(const Op &map, ValueRange parts) {
    for (auto [whole, part] : llvm::zip(map.results, parts)) {
      part->name = whole->name;
      parts_[whole] = part;
    }
  }

  bool isPortable_;
  int64_t blockBytes_;
  double leastBytes_, mostRowBytes_;
  llvm::DenseMap<const Value *, Value *> parts_; ///< the block's share of each earlier map's result
  Value *spent_ = nullptr, *result_ = nullptr;
  size_t cutAxes_ = 0;
  /// Where the row that is being built lies in the parts. It stands for `cutAxes_` indices.
  Values placeInParts_;
};

} // namespace

void computeInRowBlocks(Function &function, const Options &options) {
  // Ranks divide only the maps that stay whole.
  std::vector<const Op *> maps =
      options.mpi ? std::vector<const Op *>() : openMapsOf(function, options);
  if (maps.size() < 2)
    return;
  llvm::DenseSet<const Op *> open(maps.begin(), maps.end());
  fusion::Uses uses(*function.body);
  RowBlocker blocker(options.machine);
  for (const Op *last : llvm::reverse(maps)) {
    std::optional<Chain> chain = open.contains(last) ? chainOf(*last, open, uses) : std::nullopt;
    if (!chain || !blocker.mayGain(*chain))
      continue;
    for (const Op *map : chain->earlier)
      open.erase(map);
    blocker.chains[last] = std::move(*chain);
  }
  if (blocker.chains.empty())
    return;
  blocker.rewrite(function);
  removeDeadCode(*function.body);
}

} // namespace dslc::passes::partitioning

#include "passes/ranks/distribute.h"

#include "ir/analysis.h"
#include "ir/index/sizes.h"
#include "ir/rewriter.h"
#include "passes/heap.h"
#include "passes/nests.h"
#include "passes/ranks/ownership.h"

namespace dslc::passes {
namespace {

using namespace ir;

constexpr int64_t fewestStaticElements = 4096;
constexpr int64_t fewestOperations = 32;

bool isCostly(const Block &body) {
  bool costly = sizeOf(body) >= fewestOperations;
  walk(body, [&](const Op &op) {
    bool repeats = !op.regions.empty() && op.opcode != Opcode::If;
    costly |= op.is(Costly) || repeats || op.opcode == Opcode::Call;
  });
  return costly;
}

bool isWorthDividing(const Op &map) {
  auto isLarge = [](const Value *result) {
    const Type &type = result->type;
    return type.scalar != Scalar::Str && (!type.isStatic() || type.count() >= fewestStaticElements);
  };
  return !map.results.empty() && stacksAll(map) && llvm::all_of(map.results, isLarge) &&
         (effectsOf(map) & (Prints | Accumulates | Writes)) == 0 && isCostly(map.region());
}

class Distribution : public Rewriter {
protected:
  void visit(const Op &op) override {
    bool isControl = op.opcode == Opcode::If || isLoop(op);
    bool wasInStep = std::exchange(ranksAreInStep_, ranksAreInStep_ && isControl);
    if (wasInStep && op.opcode == Opcode::Map && isWorthDividing(op))
      divide(op);
    else
      clone(op);
    ranksAreInStep_ = wasInStep;
  }

private:
  /// A row is a run along the last axis, if there are several, so that lanes are not split.
  void divide(const Op &op) {
    location = op.location;
    Values extents = lookup(op.operands);
    size_t rowAxes = std::max<size_t>(1, extents.size() - 1);
    Value *rowCount = real(Scalar::F64, 1);
    for (Value *extent : ValueRange(extents).take_front(rowAxes))
      rowCount = mul(rowCount, convert(extent, Scalar::F64));
    Value *rowLength = extents.size() > 1 ? convert(extents.back(), Scalar::I64) : i64(1);
    check(le(rowCount, real(Scalar::F64, INT32_MAX)), "out of memory: an array has {} rows",
          rowCount);
    Value *rows = convert(rowCount, Scalar::I32, NoWrap);
    Ownership ownership(*this, rows);

    Values blocks, counts;
    for (const Value *element : op.region().yields) {
      Values own = allExtents(*this, element->type, lookup(elementExtents(element)));
      blocks.push_back(allocateArray(*this, element->type.scalar, join({extents, own})));
      counts.push_back(own.empty() ? i64(1) : byteCount(*this, Scalar::U8, own));
    }
    auto storeElement = [&](ValueRange index) {
      Value *row = index[0];
      for (size_t axis = 1; axis < rowAxes; ++axis)
        row = add(mul(row, extents[axis]), index[axis]);
      ifThen(ownership.owns(row), [&] {
        Value *place = mul(convert(row, Scalar::I64), rowLength);
        if (index.size() > 1)
          place = add(place, convert(index.back(), Scalar::I64));
        for (auto [block, count, element] :
             llvm::zip(blocks, counts, inlineBlock(op.region(), index)))
          store(block, mul(place, count), element);
      });
      return Values();
    };
    map(extents, storeElement, {.flags = op.attributes.flags, .lanes = op.attributes.lanes});

    for (auto [result, count, block] : llvm::zip(op.results, counts, blocks)) {
      ownership.shareRows(block, mul(rowLength, mul(count, i64(byteSize(result->type.scalar)))));
      bind(result, load(result->type, block, i32(0), lookup(elementExtents(result))));
      call("dsl_free", block);
    }
  }

  /// Whether every rank, on its main thread, reaches the operation that is being visited.
  bool ranksAreInStep_ = true;
};

} // namespace

void distribute(Module &module, const Options &options) {
  for (Function &function : module.functions)
    if (options.mpi && !function.exported)
      Distribution().rewrite(function);
}

} // namespace dslc::passes

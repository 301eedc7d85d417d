#include "passes/gpu/offload.h"

#include "ir/analysis.h"
#include "passes/gpu/coherence.h"
#include "passes/gpu/kernel.h"
#include "passes/lanes/work.h"
#include "passes/nests.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes {
namespace {

using namespace ir;

/// The maps within a map are the better kernels if it has fewer elements than a work group has
/// items, or too few to fill a GPU while each is worth several launches.
constexpr double fewestElements = 64, fewestHeavyElements = 4096, heavyWork = 1e6;
/// Items are numbered in 32 bits, with room for a last work group.
constexpr double mostElements = 2e9;
/// A reduction leaves a total for each item. Further kernels combine those, until the host can.
constexpr int64_t mostTotals = 1 << 20, totalsOfItem = 64, mostTotalsOfHost = 256;

/// What is known of a map's number of elements.
struct Count {
  double most = 1;
  bool isExact = true;

  explicit Count(const Op &map) {
    for (const Value *extent : map.operands) {
      most *= static_cast<double>(extent->integer().value_or(boundOf(extent)));
      isExact &= extent->constant() != nullptr;
    }
  }
};

bool hasLoopOfUnknownLength(const Op &map) {
  bool has = false;
  walk(map.region(), [&](const Op &op) {
    if (op.opcode == Opcode::Map || op.opcode == Opcode::For)
      has |= llvm::any_of(
          ValueRange(op.operands).take_front(op.opcode == Opcode::For ? 1 : op.operands.size()),
          [](const Value *extent) {
            return !extent->constant() && boundOf(extent) > unknownTrips;
          });
  });
  return has;
}

class Offloader : public Rewriter {
public:
  explicit Offloader(const Options &options)
      : options_(options), leastWork_(static_cast<double>(options.gpuLeastWork)) {}

private:
  void visit(const Op &op) override {
    if (op.opcode != Opcode::Map || staysOnHost_ || !mayBeWorthIt(op)) {
      llvm::SaveAndRestore stays(staysOnHost_, staysOnHost_ || op.opcode == Opcode::Map);
      clone(op);
      return;
    }
    Count count(op);
    bool hasBetter = hasInnerKernel(op);
    std::string obstacle = gpu::obstacleTo(op);
    bool isHeavy = !hasLoopOfUnknownLength(op) && workOf(op.region()) >= heavyWork;
    if (obstacle.empty() && hasBetter &&
        count.most < (isHeavy ? fewestHeavyElements : fewestElements))
      obstacle = "it has few elements";
    if (obstacle.empty() && count.isExact && count.most > mostElements)
      obstacle = "it has too many elements";
    if (!obstacle.empty()) {
      explain(op, "on the host, as " + obstacle);
      runOnHost(op);
      return;
    }
    auto onDevice = [&] { return launch(op, mostTotals); };
    if (count.isExact && !hasLoopOfUnknownLength(op)) {
      explain(op, "on the GPU");
      return bind(op.results, onDevice());
    }
    explain(op, "on the GPU, if its sizes make it worth a launch");
    Value *elements = real(Scalar::F64, 1);
    for (Value *extent : lookup(op.operands))
      elements = mul(elements, convert(extent, Scalar::F64));
    Value *work = workOfElement(*this, op), *fewest = real(Scalar::F64, 1);
    if (hasBetter)
      fewest = select(le(real(Scalar::F64, heavyWork), work),
                      real(Scalar::F64, fewestHeavyElements), real(Scalar::F64, fewestElements));
    Value *fits = both(le(fewest, elements), le(elements, real(Scalar::F64, mostElements)));
    Value *pays = le(real(Scalar::F64, leastWork_), mul(elements, work));
    bind(op.results, ifElse(both(fits, pays), onDevice, [&] { return runOnHost(op); }));
  }

  bool mayBeWorthIt(const Op &map) const {
    double elements = Count(map).most;
    return elements > 0 &&
           (hasLoopOfUnknownLength(map) || elements * (workOf(map.region()) + 1) >= leastWork_);
  }

  /// Strands are many, whatever is in them.
  bool hasInnerKernel(const Op &map) const {
    bool has = false;
    if (!map.has(Threads))
      walk(map.region(), [&](const Op &op) {
        has |= op.opcode == Opcode::Map && Count(op).most >= fewestElements && mayBeWorthIt(op);
      });
    return has;
  }

  Values runOnHost(const Op &map) {
    llvm::SaveAndRestore stays(staysOnHost_, !hasInnerKernel(map));
    return clone(map);
  }

  void explain(const Op &map, const std::string &where) const {
    if (!options_.explain)
      return;
    auto text = [](const Value *extent) {
      return extent->integer() ? std::to_string(*extent->integer()) : "?";
    };
    options_.explain(location, llvm::join(llvm::map_range(map.operands, text), " x ") +
                                   " elements: " + where);
  }

  Value *piecesOf(Value *whole, Value *piece) {
    return add(div(sub(whole, i32(1)), piece), i32(1));
  }

  /// The map has elements.
  Values launch(const Op &op, int64_t mostItems) {
    Value *count = i32(1);
    for (Value *extent : lookup(op.operands))
      count = mul(count, extent);
    if (op.results.empty()) {
      run(op, {}, count);
      return {};
    }
    gpu::Shares shares{count, piecesOf(count, i32(mostItems))};
    Value *items = piecesOf(count, shares.length);
    for (const Value *result : op.results)
      shares.totals.push_back(create(Opcode::Local, items, {Scalar::Ptr},
                                     {.type = result->type.stacked({dynamicExtent})})[0]);
    run(op, shares, items);

    auto combine = [&](Builder &b) {
      auto totalsOf = [&](ValueRange item) {
        Values totals;
        for (auto [array, result] : llvm::zip(shares.totals, op.results))
          totals.push_back(b.load(result->type, array, item[0]));
        return totals;
      };
      return b.map(items, totalsOf, {.flags = Unsplit, .combine = op.attributes.combine});
    };
    auto onHost = [&] { return combine(*this); };
    auto onDevice = [&] {
      // It outlives the rewriter's bindings of its values.
      Builder apart(*combinations_.emplace_back(std::make_unique<Block>()));
      return launch(*combine(apart)[0]->op, mostItems / totalsOfItem);
    };
    bool areFew = mostItems <= mostTotalsOfHost || Count(op).most <= double{mostTotalsOfHost};
    Values results = areFew ? onHost() : ifElse(le(items, i32(mostTotalsOfHost)), onHost, onDevice);
    for (Value *array : shares.totals)
      create(Opcode::Release, array, {});
    return results;
  }

  void run(const Op &op, const gpu::Shares &shares, Value *items) {
    gpu::DeviceKernel kernel = gpu::buildKernel(*this, op, shares);
    int64_t wordCount = std::max(1 + std::ssize(kernel.words), kernel.faultWords);
    Value *words =
        create(Opcode::Local, {}, {Scalar::Ptr}, {.type = Type(Scalar::I64, {wordCount})})[0];
    for (auto [number, scalar] : llvm::enumerate(kernel.words))
      store(words, gpu::offsetOfWord(*this, number + 1, scalar->type.scalar), scalar);
    Value *source = constant(Constant::string(options_.writeKernel(kernel.function)));
    Value *status = call("dsl_gpu_launch",
                         {source, items, words, i32(1 + std::ssize(kernel.words)),
                          i32(kernel.faultWords), kernel.scratchBytes},
                         {Scalar::I32})[0];
    check(le(i32(0), status), "");
    if (!kernel.checks.empty())
      ifThen(lt(i32(0), status), [&] { repeatFault(op, kernel.checks, words); });
    create(Opcode::Release, words, {});
  }

  /// The host fails in the same check, with the scalars that the device has left.
  void repeatFault(const Op &map, llvm::ArrayRef<const Op *> checks, Value *words) {
    Value *failed = load(Scalar::I64, words, i32(0));
    for (auto [number, op] : llvm::enumerate(checks)) {
      llvm::SaveAndRestore place(location, op->location.file ? op->location : location);
      Values scalars;
      size_t word = 1;
      for (Value *scalar : op->operandsFrom(1))
        scalars.push_back(
            gpu::isReported(scalar, map)
                ? load(scalar->type, words, gpu::offsetOfWord(*this, word++, scalar->type.scalar))
            : scalar->constant() ? constant(*scalar->constant())
                                 : lookup(scalar));
      check(ne(failed, i64(static_cast<int64_t>(number))), op->attributes.text, scalars);
    }
  }

  const Options &options_;
  double leastWork_;
  bool staysOnHost_ = false;
  std::vector<std::unique_ptr<Block>> combinations_;
};

} // namespace

void offload(Module &module, const Options &options) {
  for (Function &function : module.functions) {
    Offloader(options).rewrite(function);
    gpu::keepCoherent(function, options);
  }
}

} // namespace dslc::passes

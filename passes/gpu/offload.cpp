#include "passes/gpu/offload.h"

#include "ir/scalar.h"
#include "passes/gpu/coherence.h"
#include "passes/gpu/launch.h"
#include "passes/gpu/obstacles.h"
#include "passes/gpu/pointers.h"
#include "passes/gpu/product.h"
#include "passes/lanes/work.h"
#include "passes/nests.h"
#include "passes/tile/steps.h"
#include "stdlib/runtime/abi.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes {
namespace {

using namespace ir;

/// The maps within a map are the better kernels if it has fewer elements than a work group has
/// items, or too few to fill a GPU while each is worth several launches.
constexpr double fewestElements = 64, fewestHeavyElements = 4096, fewestHeavyTeams = 256;
constexpr double heavyWork = 1e6;
/// Items are numbered in 32 bits, with room for a last work group.
constexpr double mostElements = 2e9;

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

bool holdsProduct(const Op &map) {
  bool holds = false;
  walk(map.region(),
       [&](const Op &op) { holds |= op.opcode == Opcode::Map && gpu::Product::of(op); });
  return holds;
}

class Offloader : public Rewriter {
public:
  Offloader(const Function &function, const Options &options)
      : options_(options), leastWork_(static_cast<double>(options.gpuLeastWork)) {
    walk(*function.body, [&](const Op &op) {
      if (op.opcode != Opcode::Map || !mayBeWorthIt(op) || !gpu::obstacleTo(op).empty())
        return;
      for (const Op *around = op.parent->parent; around; around = around->parent->parent)
        launching_.insert(around);
      for (auto [base, writes] : arraysOf(op))
        for (const Value *origin : gpu::originsOf(base))
          if (!isSmall(origin))
            ofKernels_.insert(origin);
    });
  }

private:
  struct Way {
    std::unique_ptr<gpu::KernelBuilder> builder;
    Value *suits;
    bool hasTeams;
  };

  static bool isSmall(const Value *origin) {
    const Op *local = origin->definedBy(Opcode::Local);
    return origin->definedBy(Opcode::Data) ||
           (local && local->attributes.type->isStatic() &&
            local->attributes.type->bytes() <= DSL_GPU_SMALL_ARRAY_BYTES);
  }

  /// The bases of the arrays from outside that it uses, and whether it writes to them.
  static llvm::MapVector<Value *, bool> arraysOf(const Op &map) {
    llvm::MapVector<Value *, bool> arrays;
    gpu::forEachAccess(map, [&](Value *pointer, bool writes) {
      for (Value *origin : gpu::originsOf(pointer, &map))
        if (!gpu::isInside(origin, map))
          arrays[gpu::baseOf(origin)] |= writes;
    });
    return arrays;
  }

  /// Sizes that are known decide between the ways now, and no kernel is made for the others.
  Values insert(std::unique_ptr<Op> op) override {
    if (!op->is(Elementwise) || op->is(Costly) || op->operands[0]->type.scalar >= Scalar::Str)
      return Rewriter::insert(std::move(op));
    llvm::SmallVector<Constant, 3> constants;
    for (Value *operand : op->operands)
      if (operand->constant() && operand->type.scalar < Scalar::Str)
        constants.push_back(*operand->constant());
    if (constants.size() == op->operands.size())
      return {constant(evaluateScalar(op->opcode, op->result()->type.scalar, constants))};
    bool isLogic = op->opcode == Opcode::And || op->opcode == Opcode::Or;
    for (size_t side = 0; isLogic && op->result()->type == Scalar::Bool && side < 2; ++side)
      if (auto truth = op->operands[side]->integer())
        return {op->operands[*truth == (op->opcode == Opcode::Or) ? side : 1 - side]};
    return Rewriter::insert(std::move(op));
  }

  Values choose(Value *test, Arm then, Arm otherwise) {
    return !test->constant()  ? ifElse(test, then, otherwise)
           : *test->integer() ? then()
                              : otherwise();
  }

  void visit(const Op &op) override {
    if (op.opcode == Opcode::Map && !staysOnHost_ && Count(op).most > 0 &&
        (mayBeWorthIt(op) || !largeArraysOf(op).empty()))
      return place(op);
    // A serial loop fetches its arrays once, unless something in it may launch.
    bool isSerial = op.opcode == Opcode::Map || (isLoop(op) && !launching_.contains(&op));
    llvm::SaveAndRestore stays(staysOnHost_, staysOnHost_ || isSerial);
    clone(op);
  }

  void place(const Op &map) {
    if (std::string obstacle = gpu::obstacleTo(map); !obstacle.empty()) {
      explain(map, "on the host, as " + obstacle);
      runOnHost(map);
      return;
    }
    std::vector<Way> ways = waysFor(map);
    Value *elements = gpu::productOf(*this, lookup(map.operands), Scalar::F64);
    Value *each = workOfElement(*this, map), *work = mul(elements, each);
    Value *areEnough = le(fewestFor(map, ways, each), elements);
    Value *fits = both(areEnough, le(elements, number(mostElements)));
    Value *pays = le(number(leastWork_), work);
    if (fits->integer() == 0)
      explain(map, areEnough->integer() == 0 ? "on the host, as it has few elements"
                                             : "on the host, as it has too many elements");
    else
      explain(map,
              "on the GPU" + ways[0].builder->manner() +
                  (both(fits, pays)->constant() && ways.size() == 1 ? "" : ", if its sizes suit"));
    // A small map had better go to large arrays than fetch them.
    for (auto [base, writes] : largeArraysOf(map))
      if (pays->integer() != 1)
        pays = either(pays,
                      call("dsl_gpu_is_away", {lookup(base), boolean(writes)}, {Scalar::Bool})[0]);
    bind(map.results, choose(
                          both(fits, pays), [&] { return launch(map, ways, work); },
                          [&] { return runOnHost(map); }));
  }

  Value *number(double value) { return real(Scalar::F64, value); }

  std::vector<Way> waysFor(const Op &map) {
    std::vector<Way> ways;
    for (auto as : {gpu::asProduct, gpu::asWindows, gpu::asTeams, gpu::asItems}) {
      std::unique_ptr<gpu::KernelBuilder> builder = as(*this, map);
      Value *suits = builder ? builder->suits() : boolean(false);
      if (suits->integer() != 0)
        ways.push_back({std::move(builder), suits, as == gpu::asTeams});
      if (suits->integer() == 1)
        break;
    }
    return ways;
  }

  Value *fewestFor(const Op &map, llvm::ArrayRef<Way> ways, Value *workOfEach) {
    if (!hasInnerKernel(map))
      return number(1);
    bool hasTeams = llvm::any_of(ways, std::mem_fn(&Way::hasTeams));
    return select(le(number(heavyWork), workOfEach),
                  number(hasTeams && !holdsProduct(map) ? fewestHeavyTeams : fewestHeavyElements),
                  number(hasTeams ? 1 : fewestElements));
  }

  Values launch(const Op &map, llvm::ArrayRef<Way> ways, Value *work) {
    return choose(
        ways[0].suits, [&] { return gpu::launch(*this, map, *ways[0].builder, work, options_); },
        [&] { return launch(map, ways.drop_front(), work); });
  }

  /// Those of its arrays that may be large and on the device.
  llvm::MapVector<Value *, bool> largeArraysOf(const Op &map) const {
    llvm::MapVector<Value *, bool> arrays = arraysOf(map);
    arrays.remove_if([&](const auto &entry) {
      return llvm::none_of(gpu::originsOf(entry.first),
                           [&](const Value *origin) { return ofKernels_.contains(origin); });
    });
    return arrays;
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
    if (!options_.explain || !mayBeWorthIt(map))
      return;
    auto text = [](const Value *extent) {
      return extent->integer() ? std::to_string(*extent->integer()) : "?";
    };
    options_.explain(location, llvm::join(llvm::map_range(map.operands, text), " x ") +
                                   " elements: " + where);
  }

  const Options &options_;
  double leastWork_;
  bool staysOnHost_ = false;
  llvm::DenseSet<const Op *> launching_;    ///< the operations that hold a costly map
  llvm::DenseSet<const Value *> ofKernels_; ///< the large arrays of such maps
};

} // namespace

void offload(Module &module, const Options &options) {
  for (Function &function : module.functions) {
    Offloader(function, options).rewrite(function);
    removeDeadCode(*function.body);
    scheduling::splitSums(function);
    gpu::keepCoherent(function, options);
  }
}

} // namespace dslc::passes

#include "ir/analysis.h"
#include "ir/rewriter.h"
#include "passes/kernels/kernels.h"
#include "passes/nests.h"
#include "passes/outlines.h"

namespace dslc::passes {

using namespace ir;

namespace {

/// A call takes about ten instructions, and must not matter.
constexpr double leastWork = 200;
/// LLVM's time grows faster than a function does, so beyond this many every nest gets its own.
constexpr size_t mostInlineNests = 48;

using Group = EqualNests::Group;

/// The offsets that are not the same throughout the group.
llvm::SmallVector<size_t> differingOffsets(const Group &group) {
  llvm::SmallVector<size_t> found;
  for (size_t use = 0; use < group[0].offsets.size(); ++use)
    if (llvm::any_of(group, [&](const Outline &one) {
          return one.offsets[use]->integer() != group[0].offsets[use]->integer();
        }))
      found.push_back(use);
  return found;
}

/// A kernel takes the inputs, the offsets that differ, and a pointer for each result.
Function kernelOf(const Outline &outline, llvm::ArrayRef<size_t> offsets, size_t number) {
  const Op &nest = *outline.nest;
  Types parameters = typesOf(outline.inputs);
  for (size_t use : offsets)
    parameters.push_back(outline.offsets[use]->type);
  parameters.append(nest.results.size(), Scalar::Ptr);
  Rewriter writer;
  writer.location = nest.location;
  auto body = writer.makeBlock(parameters, [&](ValueRange arguments) {
    writer.bind(outline.inputs, arguments.take_front(outline.inputs.size()));
    for (const Value *used : usedValues(nest))
      if (used->constant())
        writer.bind(used, writer.constant(*used->constant()));
    Values results = writer.clone(nest);
    Values given(outline.offsets.size());
    for (auto [use, argument] : llvm::zip(offsets, arguments.drop_front(outline.inputs.size())))
      given[use] = argument;
    auto *next = given.begin();
    std::function<void(Op &)> takeOffsets = [&](Op &op) {
      for (Value *&operand : op.operands)
        if (Value *argument = isOffset(op, operand) ? *next++ : nullptr)
          operand = argument;
      for (auto &region : op.regions)
        for (auto &inner : region->ops)
          takeOffsets(*inner);
    };
    takeOffsets(*writer.block().ops.back());
    for (auto [result, room] : llvm::zip(results, arguments.take_back(results.size())))
      writer.store(room, writer.i32(0), result);
    return Values();
  });
  return {.name = "kernel" + std::to_string(number),
          .body = std::move(body),
          .location = nest.location};
}

struct CallSite {
  int callee;
  Values arguments;
};

class Caller : public Rewriter {
public:
  explicit Caller(const llvm::DenseMap<const Op *, CallSite> &sites) : sites_(sites) {}

private:
  void visit(const Op &op) override {
    auto site = sites_.find(&op);
    if (site == sites_.end()) {
      clone(op);
      return;
    }
    Values rooms;
    for (const Value *result : op.results)
      rooms.push_back(
          create(Opcode::Local, {}, {Scalar::Ptr}, {.type = result->type.stacked({1})})[0]);
    Values arguments = lookup(site->second.arguments);
    for (auto [argument, old] : llvm::zip(arguments, site->second.arguments))
      argument = old->constant() ? constant(*old->constant()) : argument;
    create(Opcode::Invoke, join({arguments, rooms}), {}, {.callee = site->second.callee});
    for (auto [result, room] : llvm::zip(op.results, rooms)) {
      bind(result, load(result->type, room, i32(0)));
      create(Opcode::Release, room, {});
    }
  }

  const llvm::DenseMap<const Op *, CallSite> &sites_;
};

class Collector {
public:
  EqualNests equal;
  size_t nests = 0;

  void collect(const Block &block) {
    for (const auto &op : block.ops) {
      if (op->opcode != Opcode::Map) {
        llvm::for_each(op->regions, [&](const auto &region) { collect(*region); });
      } else if (!op->has(Gang) && workOf(*op) >= leastWork &&
                 !contains(op->region(), Opcode::Print)) {
        equal.add(Outline(*op));
        ++nests;
      }
    }
  }
};

} // namespace

void outlineKernels(Module &module, const Options &) {
  Collector collector;
  for (const Function &function : module.functions)
    collector.collect(*function.body);
  llvm::DenseMap<const Op *, CallSite> sites;
  for (const Group &group : collector.equal.groups) {
    if (group.size() == 1 && collector.nests <= mostInlineNests)
      continue;
    llvm::SmallVector<size_t> offsets = differingOffsets(group);
    for (const Outline &outline : group) {
      CallSite &site =
          sites[outline.nest] = {static_cast<int>(module.kernels.size()), outline.inputs};
      for (size_t use : offsets)
        site.arguments.push_back(outline.offsets[use]);
    }
    module.kernels.push_back(kernelOf(group[0], offsets, module.kernels.size()));
  }
  if (!sites.empty())
    for (Function &function : module.functions)
      Caller(sites).rewrite(function);
}

} // namespace dslc::passes

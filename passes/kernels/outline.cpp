#include "ir/analysis.h"
#include "ir/rewriter.h"
#include "passes/kernels/kernels.h"
#include "passes/nests.h"

#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/MapVector.h>

namespace dslc::passes {

using namespace ir;

namespace {

/// A call takes about ten instructions, and must not matter.
constexpr double leastWork = 200;
/// LLVM's time grows faster than a function does, so beyond this many every nest gets its own.
constexpr size_t mostInlineNests = 48;

/// Layers that read parts of one array differ in such a constant.
bool isOffset(const Op &user, const Value *operand) {
  constexpr int64_t leastOffset = 64;
  bool addresses = user.opcode == Opcode::Add || user.opcode == Opcode::Address ||
                   user.opcode == Opcode::Load || user.opcode == Opcode::Copy;
  return addresses && operand->type.scalar != Scalar::Ptr &&
         std::abs(operand->integer().value_or(0) / 2) >= leastOffset / 2;
}

/// A nest, flattened so that equal ones compare equal.
struct Outline {
  explicit Outline(const Op &nest) : nest(&nest) { scan(nest); }

  const Op *nest;
  Values inputs;
  Values offsets; ///< one for each use
  std::vector<const Op *> ops;
  /// For each use, the number of the value, or the bits of a constant.
  std::vector<std::pair<int, uint64_t>> uses;

  size_t hash() const {
    llvm::hash_code code = llvm::hash_combine_range(uses.begin(), uses.end());
    for (const Op *op : ops)
      code = llvm::hash_combine(code, op->opcode);
    return code;
  }

  bool operator==(const Outline &other) const {
    return uses == other.uses && typesOf(inputs) == typesOf(other.inputs) &&
           typesOf(offsets) == typesOf(other.offsets) &&
           std::ranges::equal(ops, other.ops, [](const Op *a, const Op *b) {
             return a->opcode == b->opcode && a->attributes == b->attributes &&
                    a->operands.size() == b->operands.size() &&
                    typesOf(a->results) == typesOf(b->results) &&
                    (!a->is(Faults) || a->location.text() == b->location.text());
           });
  }

private:
  enum Kind : uint8_t { Inner, Input, Offset, EndOfBlock, Literal };

  void define(ValueRange values) {
    for (const Value *value : values)
      numbers_.try_emplace(value, Inner, numbers_.size());
  }

  void use(Value *value) {
    if (const Constant *known = value->constant()) {
      uses.emplace_back(Literal + static_cast<int>(value->type.scalar), known->bits());
      return;
    }
    auto [entry, isNew] = numbers_.try_emplace(value, Input, inputs.size());
    if (isNew)
      inputs.push_back(value);
    uses.push_back(entry->second);
  }

  void scan(const Op &op) {
    ops.push_back(&op);
    for (Value *operand : op.operands) {
      if (isOffset(op, operand)) {
        uses.emplace_back(Offset, 0);
        offsets.push_back(operand);
      } else {
        use(operand);
      }
    }
    for (const auto &region : op.regions) {
      define(region->arguments);
      for (const auto &inner : region->ops)
        scan(*inner);
      llvm::for_each(region->yields, [&](Value *value) { use(value); });
      uses.emplace_back(EndOfBlock, ops.size());
    }
    define(op.results);
  }

  llvm::DenseMap<const Value *, std::pair<int, uint64_t>> numbers_;
};

using Group = std::vector<Outline>;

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
  std::vector<Group> groups;
  size_t nests = 0;

  void collect(const Block &block) {
    for (const auto &op : block.ops) {
      if (op->opcode != Opcode::Map)
        llvm::for_each(op->regions, [&](const auto &region) { collect(*region); });
      else if (!op->has(Gang) && workOf(*op) >= leastWork && !contains(op->region(), Opcode::Print))
        add(Outline(*op));
    }
  }

private:
  void add(Outline outline) {
    ++nests;
    llvm::SmallVector<size_t, 1> &likely = byHash_[outline.hash()];
    auto *same = llvm::find_if(likely, [&](size_t group) { return groups[group][0] == outline; });
    if (same == likely.end()) {
      same = &likely.emplace_back(groups.size());
      groups.emplace_back();
    }
    groups[*same].push_back(std::move(outline));
  }

  std::unordered_map<size_t, llvm::SmallVector<size_t, 1>> byHash_;
};

} // namespace

void outlineKernels(Module &module, const Options &) {
  Collector collector;
  for (const Function &function : module.functions)
    collector.collect(*function.body);
  llvm::DenseMap<const Op *, CallSite> sites;
  for (const Group &group : collector.groups) {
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

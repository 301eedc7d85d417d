#include "passes/specialize.h"

#include "ir/analysis.h"
#include "ir/rewriter.h"

#include <llvm/ADT/MapVector.h>

namespace dslc::passes {

using namespace ir;

namespace {

/// For each port that sizes tensors, the branch between its value and its default.
using Defaults = llvm::MapVector<int, const Op *>;

Defaults defaultsOf(const Module &module, const Block &main) {
  Defaults defaults;
  for (const auto &op : main.ops) {
    const Op *test =
        op->opcode == Opcode::If ? op->operands[0]->definedBy(Opcode::InputGiven) : nullptr;
    if (!test)
      continue;
    const Port &port = module.ports[test->attributes.port];
    if (port.sizesTensors && !port.fixed && !port.leaves)
      defaults[test->attributes.port] = op.get();
  }
  return defaults;
}

/// An integer that is given its default value takes the same code as one that is left out.
Value *hasDefault(Builder &b, int port, const Op &branch) {
  Value *isGiven = b.create(Opcode::InputGiven, {}, {Scalar::Bool}, {.port = port})[0];
  ValueRange defaults = branch.region(1).yields;
  auto compare = [&] {
    Value *isSame = b.boolean(llvm::all_of(defaults, [](Value *leaf) { return leaf->integer(); }));
    if (isSame->integer() == 1)
      for (auto [given, leaf] :
           llvm::zip(b.create(Opcode::Input, {}, typesOf(defaults), {.port = port}), defaults))
        isSame = b.both(isSame, b.eq(given, b.constant(*leaf->constant())));
    return Values{isSame};
  };
  return b.ifElse(isGiven, compare, [&] { return Values{b.boolean(true)}; })[0];
}

class DefaultTaker : public Rewriter {
public:
  DefaultTaker(Block &into, const Defaults &defaults) : Rewriter(into), defaults_(defaults) {}

private:
  void visit(const Op &op) override {
    if (llvm::is_contained(llvm::make_second_range(defaults_), &op))
      bind(op.results, inlineBlock(op.region(1)));
    else
      clone(op);
  }

  const Defaults &defaults_;
};

} // namespace

void specialize(Module &module, const Options &) {
  for (Function &function : module.functions) {
    Defaults defaults = function.exported ? Defaults() : defaultsOf(module, *function.body);
    if (defaults.empty())
      continue;
    const Block &general = *function.body;
    Rewriter b;
    b.location = function.location;
    function.body = b.makeBlock({}, [&](ValueRange) {
      Value *allDefaults = b.boolean(true);
      for (auto [port, branch] : defaults)
        allDefaults = b.both(allDefaults, hasDefault(b, port, *branch));
      return b.ifElse(
          allDefaults, [&] { return DefaultTaker(b.block(), defaults).inlineBlock(general); },
          [&] { return b.inlineBlock(general); });
    });
  }
}

} // namespace dslc::passes

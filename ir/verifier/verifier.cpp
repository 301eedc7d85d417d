// The rules of structure: what is defined where, and who points to whom.
#include "ir/verifier.h"

#include "ir/printer.h"
#include "ir/verifier/rules.h"

#include <llvm/ADT/DenseMap.h>

namespace dslc::ir {
namespace {

void require(bool holds, const char *rule) {
  if (!holds)
    throw BrokenRule{rule};
}

/// Such an operation sets no variable from outside, and is never left.
bool isSealed(Opcode opcode) {
  return llvm::is_contained(
      {Opcode::Map, Opcode::Accumulate, Opcode::Jvp, Opcode::Vjp, Opcode::WithDerivative}, opcode);
}

class Verifier {
public:
  explicit Verifier(const Module &module) : module_(module) {}

  const Op *current = nullptr;

  void check(const Function &function, bool isKernel) {
    require(function.body != nullptr, "a function needs a body");
    check(*function.body, nullptr);
    require(function.exported || isKernel ||
                (function.body->arguments.empty() && function.body->yields.empty()),
            "only an exported function has arguments or results");
  }

private:
  void define(ValueRange values, const Op *op, const Block *block) {
    int position = 0;
    for (const Value *value : values) {
      require(value->op == op && value->argumentOf == block && value->position == position++,
              "a value must point to its definition");
      for (int64_t extent : value->type.shape)
        require(extent >= dynamicExtent && extent <= INT32_MAX, "an extent must fit an i32");
      require(value->type.lanes == 1 || !value->type.isArray(), "an array cannot hold vectors");
      visible_[value] = sealedDepth_;
    }
  }

  void undefine(ValueRange values) {
    for (const Value *value : values)
      visible_.erase(value);
  }

  void check(const Block &block, const Op *parent) {
    require(block.parent == parent, "a region must point to its operation");
    define(block.arguments, nullptr, &block);
    for (const auto &op : block.ops) {
      current = op.get();
      require(op->parent == &block, "an operation must point to its block");
      check(*op);
    }
    current = parent;
    for (const Value *value : block.yields) {
      require(visible_.contains(value), "a yielded value must be defined before");
      require(value->type.role == Role::Data, "only data can be yielded");
    }
    undefine(block.arguments);
    for (const auto &op : block.ops)
      undefine(op->results);
  }

  void check(const Op &op) {
    const OpInfo &info = infoOf(op.opcode);
    require(info.operands < 0 || op.operands.size() == static_cast<size_t>(info.operands),
            "wrong number of operands");
    require(op.regions.size() == static_cast<size_t>(info.regions), "wrong number of regions");
    for (const Value *operand : op.operands)
      require(visible_.contains(operand), "an operand must be defined before its use");
    if (op.opcode == Opcode::Set || op.opcode == Opcode::Leave)
      require(visible_.lookup(op.operands[0]) == sealedDepth_,
              "a map, an accumulate or a derivative cannot be left, or set an outer variable");

    int seals = isSealed(op.opcode) ? 1 : 0;
    sealedDepth_ += seals;
    for (const auto &region : op.regions)
      check(*region, &op);
    sealedDepth_ -= seals;

    define(op.results, &op, nullptr);
    checkRules(module_, op);
  }

  const Module &module_;
  /// For each value in scope, the number of sealed operations around its definition.
  llvm::DenseMap<const Value *, int> visible_;
  int sealedDepth_ = 0;
};

} // namespace

std::optional<Violation> verify(const Module &module) {
  for (const Function &function : llvm::concat<const Function>(module.kernels, module.functions)) {
    Verifier verifier(module);
    try {
      verifier.check(function,
                     llvm::is_contained(llvm::make_pointer_range(module.kernels), &function));
    } catch (const BrokenRule &broken) {
      const Op *op = verifier.current;
      std::string message = broken.rule + ", in @" + function.name;
      return Violation{op, broken.rule, op ? message + ":\n" + toText(*op) : message};
    }
  }
  return std::nullopt;
}

} // namespace dslc::ir

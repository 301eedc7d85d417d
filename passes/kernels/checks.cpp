#include "ir/analysis.h"
#include "ir/index/knowledge.h"
#include "ir/rewriter.h"
#include "passes/kernels/kernels.h"
#include "passes/nests.h"
#include "passes/simplify/simplify.h"
#include <llvm/ADT/SetVector.h>

#include <llvm/Support/SaveAndRestore.h>

namespace dslc::passes {

using namespace ir;

namespace {

/// Polynomials in values from outside a nest. If none is negative, a check within cannot fail.
using Conditions = std::vector<Polynomial>;

class CornerTest {
public:
  CornerTest(const Op &nest, Knowledge &known) : nest_(nest), known_(known) {
    collect(nest.region());
  }

  llvm::DenseSet<const Op *> covered;
  Conditions conditions;
  llvm::SetVector<Value *, Values> tests; ///< of checks that are the same in every turn

private:
  /// A check under a branch is there because the corners would fail it.
  void collect(const Block &block) {
    for (const auto &op : block.ops) {
      if (op->opcode == Opcode::Map || op->opcode == Opcode::For ||
          op->opcode == Opcode::Accumulate)
        collect(op->region());
      Conditions own;
      if (op->opcode != Opcode::Check)
        continue;
      if (!isDefinedWithin(op->operands[0], nest_.region()))
        tests.insert(op->operands[0]);
      else if (!require(op->operands[0], own))
        continue;
      covered.insert(op.get());
      for (const Polynomial &condition : own)
        if (!llvm::is_contained(conditions, condition))
          conditions.push_back(condition);
    }
  }

  bool require(const Value *test, Conditions &own) {
    const Op *op = test->op;
    if (op && op->opcode == Opcode::And)
      return require(op->operands[0], own) && require(op->operands[1], own);
    if (!op || !op->is(Compares) || op->opcode == Opcode::Ne ||
        op->operands[0]->type != Scalar::I32)
      return false;
    // Arithmetic outside has been done, and stands for the value that it gave.
    auto isInside = [&](const Op &step) { return encloses(nest_.region(), step.parent); };
    Polynomial a = polynomialOf(op->operands[0], isInside),
               b = polynomialOf(op->operands[1], isInside);
    bool isStrict = op->opcode == Opcode::Lt || op->opcode == Opcode::InRange;
    // Between the least and the greatest i32, neither side can have wrapped.
    return add(b - a - isStrict, own) && add(INT32_MAX - b, own) &&
           add(op->opcode == Opcode::InRange ? a : a - INT32_MIN, own) &&
           (op->opcode != Opcode::Eq || add(a - b, own));
  }

  bool add(const Polynomial &condition, Conditions &own) {
    if (known_.isNonNegative(condition))
      return true;
    for (const Value *variable : condition.variables())
      if (isDefinedWithin(variable, nest_.region()))
        if (std::optional<Polynomial> scaled = known_.withoutQuotient(condition, variable))
          return add(*scaled, own);
    auto bounds = known_.lowerBounds(condition, nest_.region());
    for (const Polynomial &bound : bounds.value_or(Conditions())) {
      if (known_.rangeOf(bound).high < 0)
        return false;
      if (!known_.isNonNegative(bound))
        own.push_back(bound);
    }
    return bounds.has_value();
  }

  const Op &nest_;
  Knowledge &known_;
};

/// Copies a nest for the sake of its checks.
class Rehearsal : public Rewriter {
public:
  Rehearsal(Block &into, const Op &nest) : Rewriter(into), nest_(nest) {}

private:
  void visit(const Op &op) override {
    if (!op.is(Accumulates) || isDefinedWithin(op.operands[0], nest_.region()))
      clone(op);
  }

  const Op &nest_;
};

class CheckHoister : public Rewriter {
public:
  bool changed = false;

private:
  void visit(const Op &op) override {
    if (hoisted_.contains(&op))
      return;
    // Each level of a deep nest would walk all below it.
    constexpr int deepest = 12;
    bool repeats = op.opcode == Opcode::Map || op.opcode == Opcode::For;
    llvm::SaveAndRestore depth(depth_, depth_ + repeats);
    if (repeats && depth_ <= deepest && (effectsOf(op) & orderedEffects & ~Accumulates) == Faults)
      hoistFrom(op);
    clone(op);
  }

  void hoistFrom(const Op &nest) {
    CornerTest test(nest, known_);
    if (llvm::all_of(test.covered, [&](const Op *check) { return hoisted_.contains(check); }))
      return;
    Value *mayFail = boolean(false);
    for (const Polynomial &condition : test.conditions)
      mayFail = either(mayFail, mayBeNegative(condition));
    for (Value *same : test.tests)
      mayFail = either(mayFail, invert(lookup(same)));
    ifThen(mayFail, [&] {
      Rehearsal rehearsal(block(), nest);
      rehearsal.location = location;
      Values used = usedValues(nest);
      rehearsal.bind(used, lookup(used));
      rehearsal.clone(nest);
    });
    block().ops.back()->attributes.likelihood = -1;
    hoisted_.insert(test.covered.begin(), test.covered.end());
    changed = true;
  }

  Value *mayBeNegative(const Polynomial &condition) {
    auto valueOf = [&](Value *variable) { return lookup(variable); };
    Value *isNegative = lt(condition.build(*this, Scalar::I64, valueOf), i64(0));
    if (known_.rangeOf(condition).low > INT64_MIN)
      return isNegative;
    // A product of several sizes may overflow, which the sum of the terms' magnitudes reveals.
    Polynomial magnitudes = condition;
    magnitudes.constant = std::abs(magnitudes.constant);
    for (Polynomial::Term &term : magnitudes.terms)
      term.coefficient = std::abs(term.coefficient);
    Value *size = magnitudes.build(*this, Scalar::F64, [&](Value *variable) {
      return apply(Opcode::Abs, convert(lookup(variable), Scalar::F64));
    });
    return either(isNegative, lt(real(Scalar::F64, 0x1p62), size));
  }

  Knowledge known_;
  llvm::DenseSet<const Op *> hoisted_;
  int depth_ = 0;
};

/// Moves the checks that need only scalars, as those of sizes do, above the nests before them. They
/// then fail before the work, and a result whose size is settled can be built in its place.
void raiseChecks(Block &block) {
  std::vector<std::unique_ptr<Op>> nests;
  llvm::DenseSet<const Value *> waiting;
  auto placeNests = [&] {
    llvm::move(nests, std::back_inserter(block.ops));
    nests.clear();
    waiting.clear();
  };
  for (auto &op : std::exchange(block.ops, {})) {
    if (op->opcode == Opcode::If)
      for (auto &arm : op->regions)
        raiseChecks(*arm);
    bool isScalar = op->is(Elementwise) || op->opcode == Opcode::Const ||
                    op->opcode == Opcode::Extent || op->opcode == Opcode::Check;
    if (isScalar ? llvm::none_of(op->operands, [&](Value *x) { return waiting.contains(x); })
                 : op->regions.empty() && nests.empty()) {
      block.ops.push_back(std::move(op));
      continue;
    }
    bool hasEffects = (effectsOf(*op) & orderedEffects) != 0;
    waiting.insert(op->results.begin(), op->results.end());
    nests.push_back(std::move(op));
    if (hasEffects)
      placeNests();
  }
  placeNests();
}

} // namespace

void hoistChecks(Module &module, const Options &) {
  for (Function &function : module.functions) {
    if (!contains(*function.body, Opcode::Check))
      continue;
    CheckHoister hoister;
    hoister.rewrite(function);
    if (hoister.changed) {
      removeDeadCode(*function.body);
      simplify(function);
    }
    raiseChecks(*function.body);
  }
}

} // namespace dslc::passes

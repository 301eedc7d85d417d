// The simplifier rebuilds a function once, from the top down. Each new operation meets the rules
// before it is placed, so what a rule builds is simplified in turn.
#pragma once

#include "ir/index/knowledge.h"
#include "ir/index/sizes.h"
#include "ir/rewriter.h"
#include "passes/simplify/sharing.h"

namespace dslc::passes {

class Simplifier : public ir::Rewriter {
public:
  /// Set when another round would find more.
  bool unfinished = false;

  void open(ir::Block &block) override;
  void close() override;

protected:
  void visit(const ir::Op &op) override;
  ir::Values insert(std::unique_ptr<ir::Op> op) override;

private:
  /// An open block.
  struct Level {
    enum Kind : uint8_t { Once, Branch, Loop, Derivative } kind = Once;
    bool surelyRuns = false; ///< a loop that runs at least once
    ir::Values control;      ///< a loop's counts or its first test, or a branch's test
    unsigned effects = 0;    ///< of its operations so far
    size_t assumptions = 0;
    int height = 0;                ///< how many levels have been nested in it
    bool isDifferentiated = false; ///< it is a Derivative, or within one
  };

  std::optional<ir::Values> fold(ir::Op &op);

  // hoisting.cpp
  struct Destination {
    size_t level;
    ir::Values guards; ///< the controls of the loops left that may not run
  };
  Destination destinationOf(const ir::Op &op, ir::ValueRange used, unsigned effects);
  std::unique_ptr<ir::Op> guarded(std::unique_ptr<ir::Op> op, const Destination &destination);
  /// These two raise `level` to that of the checks on which they rely.
  bool isValidAnywhere(const ir::Op &op, size_t &level);
  bool indicesAlwaysFit(ir::Value *array, ir::ValueRange indices, int firstAxis, size_t &level);

  // scalars.cpp: each gives a simpler value, or null
  ir::Value *foldScalar(ir::Op &op);
  ir::Value *foldLogic(const ir::Op &op);
  ir::Value *foldInteger(const ir::Op &op);
  ir::Value *foldFloat(const ir::Op &op);
  ir::Value *foldSelect(ir::Value *test, ir::Value *a, ir::Value *b);
  ir::Value *foldConvert(ir::Value *value, ir::Scalar to);
  ir::Value *power(ir::Value *base, int64_t exponent);

  // arrays.cpp
  std::optional<ir::Values> foldArrayOp(ir::Op &op);
  ir::Value *foldArray(const ir::Op &op);
  ir::Value *foldExtract(ir::Value *array, ir::ValueRange indices);
  ir::Value *extractFromMap(ir::Value *array, ir::ValueRange indices);
  ir::Value *foldUpdate(ir::Value *array, ir::ValueRange indices, ir::Value *part);
  static bool isSmall(const ir::Type &type);
  /// Replaces each small array with its scalars, and `joinSmall` puts them together again.
  ir::Values splitSmall(ir::ValueRange values);
  ir::Values joinSmall(ir::ValueRange scalars, llvm::ArrayRef<ir::Type> types);

  // sizes.cpp
  /// What is known of an array's shape before the operation that makes it is rebuilt.
  struct Form {
    ir::Type type;      ///< as static as it can be
    ir::Values extents; ///< of the axes that were dynamic; null for the others, and if unknown
  };
  using Forms = llvm::SmallVector<Form, 2>;
  /// A check in this open block has found the two equal.
  void assumeEqual(ir::Value *a, ir::Value *b, size_t level);
  /// The integer that holds a size, if there is one yet.
  ir::Value *valueOf(ir::Size size) const;
  /// The one size that stands for all that are equal to it here.
  ir::Size sizeHere(ir::Size size);
  ir::Value *retyped(ir::Value *array, const ir::Type &type);
  /// The array in its most static type.
  ir::Value *refined(ir::Value *array);
  Forms formsOf(ir::ValueRange old);
  /// The array with that type, and with those extents for any pass to see.
  ir::Value *conform(ir::Value *array, const Form &form);
  /// The forms are those of the last values.
  ir::Values conform(ir::Values values, llvm::ArrayRef<Form> forms);
  void assumeForm(const ir::Value *argument, const Form &form);
  ir::Values castLike(ir::Values values, ir::ValueRange old);
  ir::Value *foldExtent(ir::Value *array, int axis);
  ir::Value *extractFromReshape(ir::Value *array, ir::ValueRange indices);
  ir::Value *foldReshape(ir::Op &op);
  ir::Value *refineArrayOp(ir::Op &op);

  // control.cpp
  /// An `accumulate` or a derivative.
  ir::Values simplifyRegions(const ir::Op &op);
  ir::Values simplifyIf(const ir::Op &op);
  ir::Value *resultWithoutBranch(ir::Value *test, const ir::Block &then, const ir::Block &otherwise,
                                 size_t position);
  bool isCheapArm(const ir::Block &arm) const;
  ir::Values simplifyLoop(const ir::Op &op);
  /// The values that a loop carries after so many turns, of those that grow by a fixed step.
  ir::Values withInductions(const ir::Op &loop, ir::Values values,
                            llvm::function_ref<ir::Value *()> turns);
  ir::Values simplifyMap(const ir::Op &op);
  ir::Values unrollMap(const ir::Block &body, ir::ValueRange extents,
                       llvm::ArrayRef<ir::Combine> combine);
  bool shouldUnroll(const ir::Block &body, ir::ValueRange counts);
  int64_t turnsOf(ir::ValueRange counts);
  int64_t unrolledSize(const ir::Block &block);
  std::unique_ptr<ir::Block> makeLevel(Level level, llvm::ArrayRef<ir::Type> arguments, Body body);
  /// Keeps a block that was built and then copied, since tables still name its values.
  const ir::Block &retire(std::unique_ptr<ir::Block> block);

  std::vector<Level> levels_;
  llvm::DenseMap<const ir::Block *, size_t> depths_;
  llvm::DenseMap<const ir::Block *, int> heights_;       ///< of closed blocks
  llvm::DenseMap<const ir::Value *, size_t> serials_;    ///< of integers, in their order
  llvm::DenseMap<const ir::Value *, size_t> equalSince_; ///< the level of the check
  llvm::DenseMap<std::pair<const ir::Value *, int>, ir::Value *> extents_;
  AvailableOps available_;
  ir::Knowledge known_;
  ir::Sizes sizes_; ///< of old values and of new ones
  std::vector<std::unique_ptr<ir::Block>> retiredBlocks_;
  std::vector<std::unique_ptr<ir::Op>> retiredOps_;
};

} // namespace dslc::passes

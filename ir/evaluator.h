// Runs IR while compiling: all of it up to `buffers`, but for strands, derivatives and calls.
#pragma once

#include "ir/ir.h"

#include <llvm/ADT/DenseMap.h>

namespace dslc::ir {

/// A step is about one scalar operation, or four bytes of a new array.
inline constexpr int64_t defaultStaticSteps = 400'000'000;

/// Why something has no value while compiling.
struct Failure {
  enum class Kind : uint8_t {
    NotStatic,    ///< a block's argument, a variable or accumulator from outside, a call, ...
    UnfixedInput, ///< it reads `port`
    Derivative,
    Budget,   ///< out of steps, or an array too large to make
    Fault,    ///< a failed `check`, or a Partial operation out of its range
    BadInput, ///< the text or the file of the fixed `port` cannot be read
  };
  Kind kind = Kind::NotStatic;
  std::string message;
  Location location;
  int port = -1;
  const Value *value = nullptr; ///< with NotStatic, the argument or variable at fault, if any
};

struct Evaluation {
  /// Dynamic extents are filled in, so a constant's type may differ from its value's.
  std::vector<Constant> values;
  std::optional<Failure> failure;

  explicit operator bool() const { return !failure; }
  const Constant &value() const { return values[0]; }
};

/// Evaluates values on demand, also while their function is being built. It skips `print`.
/// Variables count only if they are declared within the region of an operation that it runs, so
/// code that uses them belongs in a `scope`.
class Evaluator {
public:
  /// Each request may take `steps` steps; 0 stands for the default.
  explicit Evaluator(const Module &module, int64_t steps = 0)
      : module_(module), steps_(steps > 0 ? steps : defaultStaticSteps) {}

  /// Runs the operations on which the values depend, and remembers their results.
  Evaluation evaluate(ValueRange values);
  /// No value depends on a `check`. This runs each operation of `block` from number `first` on
  /// that may fault, so that the division by zero or the failed assertion of a constant is seen.
  std::optional<Failure> runChecks(const Block &block, size_t first);

private:
  std::optional<Failure> runSlice(const Op &root, int64_t &steps);

  const Module &module_;
  int64_t steps_;
  llvm::DenseMap<const Value *, Constant> known_;
};

/// Runs one operation, given a constant for each of its `usedValues`, and takes what that cost
/// from `steps`. What it prints or publishes is added to `printed`, unless that is null.
Evaluation runOperation(const Module &module, const Op &op, llvm::ArrayRef<Constant> used,
                        int64_t &steps, std::string *printed = nullptr);

/// Runs a whole function. An `output` prints the line "name = value".
Evaluation runFunction(const Module &module, const Function &function,
                       llvm::ArrayRef<Constant> arguments, std::string &printed,
                       int64_t steps = defaultStaticSteps);

} // namespace dslc::ir

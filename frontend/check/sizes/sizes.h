// Extents, which are static where the compiler can compute them and otherwise i32 values of the IR.
#pragma once

#include "frontend/check/context.h"

namespace dslc::checker {

// ---- simplest.cpp ----

/// Whether it is an integer, a bool or a vector of integers, which `simplest` takes.
bool isSizeLike(const ir::Value *value);
/// The same value as a constant if it is static, and otherwise as plain arithmetic on what is not.
/// A short vector becomes an `array` of such values, so that each is static on its own.
ir::Value *simplest(Context &c, ir::Value *value);

// ---- differences.cpp ----

/// `last - first`, if that is plainly the same on every run.
std::optional<int64_t> knownDifference(ir::Value *first, ir::Value *last);
inline bool areSameSize(ir::Value *a, ir::Value *b) { return a == b || knownDifference(a, b) == 0; }
/// The number of integers from `first` up to `end`, as an extent. It is static also where only the
/// distance is. Null after an error.
ir::Value *rangeLength(Context &c, ir::Value *first, ir::Value *end, bool includesEnd,
                       SourceRange range);

// ---- sizes.cpp ----

/// What a negative size means.
enum class Negative { Error, Empty };
/// An integer as an extent, which is tested now or at run time. Null after an error.
ir::Value *asExtent(Context &c, ir::Value *size, SourceRange range,
                    Negative negative = Negative::Error);
/// Tests the rank and the number of elements of a shape, as far as it is static.
bool checkShape(Context &c, llvm::ArrayRef<int64_t> shape, SourceRange range);
/// Likewise, and tests the rest at run time.
bool checkNewShape(Context &c, ir::ValueRange extents, SourceRange range);
/// The elements of a sequence of ints whose length is static, each at its simplest.
std::optional<ir::Values> integersOf(Context &c, const Value &sequence, const llvm::Twine &subject);
/// Those as the extents of a new tensor.
std::optional<ir::Values> extentsFrom(Context &c, const Value &sequence);

// ---- agreement.cpp ----

/// The text of a run-time error, and the scalars that it shows.
struct Message {
  std::string text;
  ir::Values scalars;

  Message &operator<<(std::string_view words);
  Message &operator<<(ir::Value *scalar);
  /// As "[2,3]".
  Message &operator<<(ir::ValueRange extents);
  /// With the sizes that it has in the place of `?`.
  Message &add(const Context &c, const Type &type);
};

/// Gathers the comparisons of extents that one operation needs.
class Agreement {
public:
  explicit Agreement(Context &c) : c_(c) {}

  /// The extent that both must be, static if either is. Null if they are static and differ.
  ir::Value *of(ir::Value *a, ir::Value *b);
  /// Likewise for each axis of the shorter list, from the last, where a static 1 gives way.
  std::optional<ir::Values> broadcast(ir::ValueRange a, ir::ValueRange b);
  /// Leaves any difference to run time.
  void require(ir::Value *a, ir::Value *b);
  /// Lets the extents differ where this holds.
  void unless(ir::Value *excuse);
  /// Writes the run-time test, if one is needed.
  void check(llvm::function_ref<void(Message &)> explain);
  /// With the message "cannot apply 'f' to tensor[2] and tensor[3]: reason".
  void check(const Call &call, std::string_view reason);

private:
  Context &c_;
  ir::Value *holds_ = nullptr;
};

/// The type of a tensor, an image or a sequence of tensors, with the sizes of this one.
Type sizedType(Context &c, const Value &value);
/// Notes that these leaves of a value have the sizes that its type asks for.
void knowSizes(Context &c, ir::ValueRange leaves, const Type &type);
/// Zeros with the sizes that the type asks for, and no elements along a `?`.
ir::Values zerosOfType(Context &c, const Type &type);
/// Tests the extents of a value against a type with which they can agree, and gives them.
ir::Values checkSizes(Context &c, const Value &value, const Type &type, const llvm::Twine &subject);
/// Likewise, but gives the value with that type's shape.
Value withShapeOf(Context &c, Value value, const Type &type, const llvm::Twine &subject);

} // namespace dslc::checker

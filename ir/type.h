#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <string>

namespace dslc::ir {

/// `Str` is an immutable string, and `Ptr` an untyped address. Both are plain 8-byte scalars.
enum class Scalar : uint8_t {
  Bool,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F16,
  BF16,
  F32,
  F64,
  Str,
  Ptr
};

constexpr bool isSigned(Scalar s) { return s >= Scalar::I8 && s <= Scalar::I64; }
constexpr bool isUnsigned(Scalar s) { return s >= Scalar::U8 && s <= Scalar::U64; }
constexpr bool isInteger(Scalar s) { return isSigned(s) || isUnsigned(s); }
constexpr bool isFloat(Scalar s) { return s == Scalar::F32 || s == Scalar::F64; }
/// These are only moved and converted, so they do not count as floats.
constexpr bool isHalf(Scalar s) { return s == Scalar::F16 || s == Scalar::BF16; }
int byteSize(Scalar scalar);
/// More bytes than any machine has, and far from overflow when summed.
inline constexpr int64_t impossibleSize = int64_t{1} << 48;
const char *nameOf(Scalar scalar); ///< "bool", "i32", "f64", "str", ...

/// An extent that is known only at run time. Every extent and index fits an i32.
inline constexpr int64_t dynamicExtent = -1;
using Shape = llvm::SmallVector<int64_t, 4>;

/// What an SSA value stands for. Only `Data` may be yielded or carried by a loop.
enum class Role : uint8_t {
  Data,
  Variable,    ///< a mutable cell that holds the data described
  Accumulator, ///< an array that takes additions and cannot be read
  Label        ///< the end of a `scope`
};

/// A scalar, a dense row-major array of scalars or, after `lanes`, a SIMD vector.
struct Type {
  Scalar scalar = Scalar::Bool;
  Role role = Role::Data;
  uint16_t lanes = 1;
  Shape shape;

  Type() = default;
  Type(Scalar scalar) : scalar(scalar) {}
  Type(Scalar scalar, llvm::ArrayRef<int64_t> shape) : scalar(scalar), shape(shape) {}

  bool operator==(const Type &) const = default;
  int rank() const { return static_cast<int>(shape.size()); }
  bool isArray() const { return !shape.empty(); }
  bool isStatic() const;
  /// The number of scalars in a static type, saturating at INT64_MAX.
  int64_t count() const;
  /// The bytes that they fill, saturating at `impossibleSize`.
  int64_t bytes() const;
  /// The type left after indexing the first `axes` axes.
  Type element(int axes = 1) const { return {scalar, llvm::ArrayRef(shape).drop_front(axes)}; }
  /// This type with further leading axes.
  Type stacked(llvm::ArrayRef<int64_t> extents) const;
  Type withScalar(Scalar other) const;
  Type withRole(Role other) const;
  Type withLanes(int count) const;
  /// "f32", "f32[3,?]", "f32x16", "var<i32>", "acc<f64[4]>", "label"
  std::string text() const;
};

} // namespace dslc::ir

// The types of the language, and the IR leaves that hold their values.
#pragma once

#include "frontend/wording.h"
#include "ir/ir.h"

#include <climits>

namespace dslc::checker {

using ir::Scalar;

enum class Kind : uint8_t {
  Error,   ///< of whatever has been reported already; it draws no further message
  Void,    ///< of a call that gives nothing
  Unknown, ///< the element of `{}`
  Tensor,  ///< also a scalar, with no axes
  Sequence,
  Struct,
  Tuple,
  Image,
  Handle, ///< of a strand
  // These exist at compile time only, and have no leaves.
  Field,
  Kernel,
  Function,
  TypeName,
  Module
};

inline constexpr int infiniteContinuity = INT_MAX;
/// The continuity that `#k` declares, which is finite however large `k` is.
inline int declaredContinuity(uint64_t k) {
  return static_cast<int>(std::min<uint64_t>(k, infiniteContinuity - 1));
}

inline constexpr int maxRank = 32;
inline constexpr int maxDimension = 4;    ///< of an image or a field
inline constexpr size_t maxLeaves = 4096; ///< of a struct or a tuple

/// The leaves of an image. The first three are those of its port.
enum ImageLeaf {
  ImageSamples,
  ImageOrigin,
  ImageDirections,
  ImageToIndex, ///< the inverse of the directions, in reals
  ImageOffset,  ///< the index of the world's origin, in reals
  ImageBorder,
  ImageFill,
  ImageLeafCount
};

struct Structure;

/// The `spatial` or `multichannel` of an image. Only ports heed it, so it tells no types apart.
struct Adjective {
  std::string_view word;

  bool operator==(const Adjective &) const { return true; }
};

/// For each axis of a shape, the i32 that a run-time extent must equal; null for `?`. Declared
/// types and the values of fields have them. They are compared at run time, so they tell no types
/// apart.
struct Sizes {
  std::vector<ir::Value *> ofAxis;

  ir::Value *operator[](size_t axis) const { return axis < ofAxis.size() ? ofAxis[axis] : nullptr; }
  bool operator==(const Sizes &) const { return true; }
};

struct Type {
  Kind kind = Kind::Error;
  Scalar scalar = Scalar::Bool;         ///< of a tensor or an image
  int dimension = 0;                    ///< of an image or a field
  int continuity = 0;                   ///< of a field or a kernel
  int64_t length = 0;                   ///< of a sequence; may be ir::dynamicExtent
  ir::Shape shape;                      ///< of a tensor or an image's sample; likewise
  const Structure *structure = nullptr; ///< of a struct or a handle
  /// A tuple's members; or the one type that a sequence holds, a field gives or a name stands for.
  std::vector<Type> parts;
  Adjective adjective;
  Sizes sizes;

  static Type tensor(Scalar scalar, llvm::ArrayRef<int64_t> shape = {});
  static Type sequence(Type element, int64_t length = ir::dynamicExtent);
  static Type image(Scalar scalar, int dimension, llvm::ArrayRef<int64_t> shape);
  static Type field(int continuity, int dimension, Type value);

  bool operator==(const Type &) const = default;
  bool is(Kind other) const { return kind == other; }
  bool isScalar() const { return is(Kind::Tensor) && shape.empty(); }
  bool isScalar(Scalar other) const { return isScalar() && scalar == other; }
  bool isInteger() const { return isScalar() && ir::isInteger(scalar); }
  bool isNumericTensor() const;
  bool isFloatTensor() const { return is(Kind::Tensor) && ir::isFloat(scalar); }
  bool isDynamicSequence() const { return is(Kind::Sequence) && length == ir::dynamicExtent; }
  bool isImageList() const;
  /// Whether its values exist when the program runs.
  bool isData() const { return kind >= Kind::Tensor && kind <= Kind::Handle; }
  int rank() const { return static_cast<int>(shape.size()); }
  const Type &element() const { return parts[0]; }
  /// Of a struct, a tuple or a strand.
  llvm::ArrayRef<Type> members() const;
  bool holds(Kind other) const;
  bool holdsDynamicSequence() const;
  /// Whether it, or a part of it, asks for a size that is known only at run time.
  bool hasSizes() const;
  Type withoutSizes() const;
  /// What is left without all sequences.
  const Type &innermost() const { return is(Kind::Sequence) ? element().innermost() : *this; }
  Type &innermost() { return is(Kind::Sequence) ? parts[0].innermost() : *this; }
  /// Whether it can be printed, and be a constant or a strand's state.
  bool isValueType() const;
  /// Whether it can be the element of a sequence.
  bool hasFixedSize() const { return isData() && !holdsDynamicSequence() && !holds(Kind::Image); }
  size_t leafCount() const;
  /// The number of leaves before those of a member.
  size_t firstLeafOf(size_t member) const;
};

/// A struct, or the parameters and state of the strand.
struct Structure {
  std::string name;
  std::vector<std::string> names;
  std::vector<Type> members;
  std::optional<Type> listed; ///< for a list of images, the type of each

  std::optional<size_t> find(std::string_view member) const;
};

/// The scalar or the struct that is left without all axes, sequences and fields.
Type elementTypeOf(const Type &type);
inline bool isNumeric(Scalar scalar) { return ir::isInteger(scalar) || ir::isFloat(scalar); }
/// The type in which such numbers are computed: a 16-bit float is only for storage.
inline Scalar computedAs(Scalar scalar) { return ir::isHalf(scalar) ? Scalar::F32 : scalar; }
/// Whether `from` becomes `to` with no conversion written.
bool coercesTo(Scalar from, Scalar to);
bool isStatic(llvm::ArrayRef<int64_t> shape);
/// Whether the shapes have one rank, and differ in no extent that is static in both.
bool canAgree(llvm::ArrayRef<int64_t> a, llvm::ArrayRef<int64_t> b);
/// The shape of these extents, which is static where they are constants.
ir::Shape shapeOf(ir::ValueRange extents);
int64_t countOf(llvm::ArrayRef<int64_t> shape);
const char *sizedName(Scalar scalar); ///< "float32"

/// What `int` and `real` stand for in this compilation, and all that depends on it.
struct Aliases {
  Scalar integer = Scalar::I32;
  Scalar real = Scalar::F32;

  ir::Types leavesOf(const Type &type) const;
  /// The type as a program would write it.
  std::string text(const Type &type) const;
};

/// The value that this one shows under another type.
const ir::Value *withoutCasts(const ir::Value *leaf);

/// The type as stdlib/runtime/abi.h spells it.
std::string portText(const Type &type);

} // namespace dslc::checker

// The type of an input or output, parsed from the text that stdlib/runtime/abi.h defines.
#pragma once

#include "stdlib/runtime/formats/containers.h"

namespace dslc::formats {

enum class Scalar : uint8_t {
  Bool,
  String,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float32,
  Float64,
  Float16,
  BFloat16 // which no file has
};

const char *nameOf(Scalar scalar); // "float32"
size_t sizeOf(Scalar scalar);
inline bool isFloating(Scalar scalar) { return scalar >= Scalar::Float32; }

inline bool isHalf(Scalar scalar) { return scalar >= Scalar::Float16; }

constexpr int maxRank = 32;
constexpr int64_t dynamicExtent = -1;
/// The dimension of an image in space and time.
constexpr int spaceTime = 4;

/// Extents, slowest axis first.
struct Shape {
  int rank = 0;
  int64_t extents[maxRank] = {};

  void add(int64_t extent) { extents[rank++] = extent; }
  int64_t operator[](int axis) const { return extents[axis]; }
  /// The axes from `first` on.
  Shape from(int first) const;
  /// The first `count` axes.
  Shape first(int count) const;
  /// Without the axes of length 1.
  Shape squeezed() const;
  /// These axes, then those of `inner`; as many as there is room for.
  Shape then(const Shape &inner) const;
  /// As "[3,?]".
  Text text() const;
  /// The number of elements; negative if an extent is dynamic or the product is absurdly large.
  int64_t count() const;
  bool isDynamic() const;
  bool startsDynamic() const { return rank > 0 && extents[0] == dynamicExtent; }
  bool endsDynamic() const { return rank > 0 && extents[rank - 1] == dynamicExtent; }
  bool operator==(const Shape &other) const;
};

/// What a program says that the components of an image are.
enum class Declared : uint8_t { Nothing, Spatial, Multichannel };

/// What a program says of the port through which an image passes; see dsl_port.
struct ImagePort {
  Declared declared = Declared::Nothing;
  std::string_view name, gridOf, copyOf;
};

struct LeafType {
  enum Role { Plain, Samples, Origin, Directions }; // an image is the last three, in this order

  Role role = Plain;
  Scalar scalar = Scalar::Float32;
  Shape shape;
  int outerRank = 0; // how many leading axes belong to sequences or to an image's grid
  Text member;       // the path through structs, as "layer.weights"; empty outside one
  /// For each axis, a number shared by the leaves of the same sequence; 0 for other axes.
  int sequenceOfAxis[maxRank] = {};
  ImagePort port;

  /// The shape of one sample or element.
  Shape inner() const { return shape.from(outerRank); }
};

struct Type {
  List<LeafType> leaves;
  Text name;             // of a struct
  bool isStruct = false; // also for a sequence of structs
  bool isSequence = false;

  /// False if the text is malformed or has more than maxRank axes.
  [[nodiscard]] bool parse(std::string_view text);
  /// Tells its images whose they are. The names must outlive it.
  void setPort(std::string_view name, std::string_view gridOf = {}, std::string_view copyOf = {});
  /// Whether it is one struct, of just these tensors in this order.
  bool hasMembers(std::initializer_list<std::string_view> names) const;
  bool isImageList() const {
    return name.view().ends_with("image_list") &&
           hasMembers({"_samples", "_starts", "_sizes", "_origins", "_directions", "names"});
  }
  bool isImage() const { return !isStruct && leaves[0].role == LeafType::Samples; }
  bool isDynamicSequence() const { return isSequence && leaves[0].shape[0] == dynamicExtent; }
};

} // namespace dslc::formats

// How a value of the language crosses the C interface: as its leaves, then its dynamic extents.
#pragma once

#include "backend/library/c_text.h"
#include "ir/formula.h"

#include <vector>

namespace dslc::backend {

struct CAxis {
  int64_t size = 0; ///< if it is static
  int extent = -1;  ///< if the value brings it, the number of one of the value's extents
  /// If it follows from a function's other parameters, how; and the C variable that holds it.
  std::optional<ir::Formula> formula;
  std::string variable;

  bool isBrought() const { return extent >= 0; }
  bool isDynamic() const { return isBrought() || formula; }
};

struct CLeaf {
  enum class Role : uint8_t { Plain, Samples, Origin, Directions, Lengths };
  Role role = Role::Plain;
  std::string name;   ///< in C
  std::string member; ///< the path through structs, as "layer.weights"
  std::string scalar; ///< as a port's type spells it
  std::vector<CAxis> axes;

  bool isString() const { return scalar == "string"; }
  bool isFloating() const { return scalar == "float32" || scalar == "float64"; }
  /// C sees the bits of these.
  bool isHalf() const { return scalar.ends_with("float16"); }
  bool isScalar() const { return axes.empty(); }
  bool isDynamic() const;
  /// Whether the value brings an extent, so that as a result it needs new memory.
  bool bringsSize() const;
  /// The product of the static extents.
  int64_t staticCount() const;
  /// The C type of an element of numbers or bools.
  std::string numberType() const;
};

struct CValue {
  /// Parses a port's type, which must be well formed. Names come from `names`.
  CValue(std::string name, std::string type, CNames &names, bool ofStrands = false);

  std::string name; ///< in the language
  std::string type;
  std::vector<CLeaf> leaves;
  /// Their names in C. Those of an image run from its fastest axis, as in `size(I)`.
  std::vector<std::string> extents;

  bool hasImage() const;
  bool isSize() const { return type == ir::sizeParameterType; }
  /// A C expression for a dynamic axis, or for the number of a leaf's elements, given one for each
  /// extent.
  static std::string lengthOf(const CAxis &axis, llvm::ArrayRef<std::string> extentValues);
  static std::string countOf(const CLeaf &leaf, llvm::ArrayRef<std::string> extentValues);
  /// For each leaf, a line such as "  x: float32[x_count][3]". Formulas name some of `parameters`.
  std::vector<std::string> describe(llvm::ArrayRef<CValue> parameters = {}) const;
};

/// The formula with the names that C has for these parameters.
ir::Formula inCNames(const ir::Formula &, llvm::ArrayRef<CValue> parameters);

enum class Passing : uint8_t {
  In,      ///< scalars by value, and arrays by pointer
  InRows,  ///< everything by pointer
  Out,     ///< into the caller's memory; what brings a size, into new memory
  Borrowed ///< scalars into the caller's memory, and arrays as pointers into the library's
};

/// The declarations of the value's C parameters.
std::vector<std::string> declare(const CValue &, Passing);
/// Their names.
std::vector<std::string> namesOf(const CValue &);

} // namespace dslc::backend

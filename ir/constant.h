#pragma once

#include "ir/type.h"

#include <cstddef>
#include <memory>
#include <string_view>

namespace dslc::ir {

/// The one copy of this text, which lives as long as the process.
const std::string *intern(std::string_view text);

/// A scalar or an array of static shape. Copies share their elements.
class Constant {
public:
  Constant() = default;
  /// A scalar from its bits: integers extended to 64 by their sign, an f32 in the low half, a
  /// string as its interned address.
  static Constant fromBits(Scalar scalar, uint64_t bits);
  /// An integer wrapped to the type's width, a bool, a null pointer, or the nearest float.
  static Constant integer(Scalar scalar, int64_t value);
  static Constant real(Scalar scalar, double value);
  static Constant boolean(bool value) { return integer(Scalar::Bool, value); }
  static Constant string(std::string_view text);
  /// Zeros, false or empty strings.
  static Constant zeros(const Type &type);
  /// An array over row-major `data`, in which a bool is one byte and a string is interned.
  static Constant array(Type type, std::shared_ptr<std::byte[]> data);

  const Type &type() const { return type_; }
  uint64_t bits() const { return bits_; }
  int64_t asInteger() const { return static_cast<int64_t>(bits_); }
  bool asBool() const { return bits_ != 0; }
  double asReal() const; ///< the value of any numeric scalar
  const std::string &asString() const;

  const std::byte *data() const { return data_.get(); }
  /// The elements for writing; they are copied first if another constant shares them.
  std::byte *mutableData();
  size_t byteCount() const { return static_cast<size_t>(type_.count()) * byteSize(type_.scalar); }
  Constant at(int64_t flatIndex) const;
  void set(int64_t flatIndex, const Constant &scalar);
  /// The part of this array that starts at `flatIndex`, seen as `type`, without a copy.
  Constant view(int64_t flatIndex, Type type) const;

  /// Same type and bits, so NaN equals itself and 0 differs from -0.
  bool operator==(const Constant &other) const;

private:
  Type type_;
  uint64_t bits_ = 0;
  std::shared_ptr<std::byte[]> data_;
};

} // namespace dslc::ir

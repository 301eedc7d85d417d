#include "ir/constant.h"

#include "ir/scalar.h"

#include <bit>
#include <cstring>
#include <unordered_set>

namespace dslc::ir {

static_assert(std::endian::native == std::endian::little, "elements are the low bytes of `bits`");

const std::string *intern(std::string_view text) {
  static auto *pool = new std::unordered_set<std::string>;
  return &*pool->emplace(text).first;
}

Constant Constant::fromBits(Scalar scalar, uint64_t bits) {
  Constant result;
  result.type_.scalar = scalar;
  int spare = 64 - 8 * byteSize(scalar);
  result.bits_ = isSigned(scalar)
                     ? static_cast<uint64_t>(static_cast<int64_t>(bits << spare) >> spare)
                     : bits << spare >> spare;
  return result;
}

Constant Constant::integer(Scalar scalar, int64_t value) {
  return evaluateScalar(Opcode::Convert, scalar, fromBits(Scalar::I64, value));
}

Constant Constant::real(Scalar scalar, double value) {
  return evaluateScalar(Opcode::Convert, scalar,
                        fromBits(Scalar::F64, std::bit_cast<uint64_t>(value)));
}

Constant Constant::string(std::string_view text) {
  return fromBits(Scalar::Str, reinterpret_cast<uintptr_t>(intern(text)));
}

Constant Constant::zeros(const Type &type) {
  Constant zero = type.scalar == Scalar::Str ? string("") : fromBits(type.scalar, 0);
  if (!type.isArray())
    return zero;
  Constant result;
  result.type_ = type;
  result.data_.reset(new std::byte[result.byteCount()]());
  if (type.scalar == Scalar::Str)
    for (int64_t i = 0; i < type.count(); ++i)
      result.set(i, zero);
  return result;
}

Constant Constant::array(Type type, std::shared_ptr<std::byte[]> data) {
  Constant result;
  result.type_ = std::move(type);
  result.data_ = std::move(data);
  return result;
}

double Constant::asReal() const {
  return std::bit_cast<double>(ScalarOperation{Opcode::Convert, Scalar::F64, type_.scalar}(bits_));
}

const std::string &Constant::asString() const { return *std::bit_cast<const std::string *>(bits_); }

std::byte *Constant::mutableData() {
  if (data_.use_count() > 1) {
    std::shared_ptr<std::byte[]> copy(new std::byte[byteCount()]);
    std::memcpy(copy.get(), data_.get(), byteCount());
    data_ = std::move(copy);
  }
  return data_.get();
}

Constant Constant::at(int64_t flatIndex) const {
  int size = byteSize(type_.scalar);
  uint64_t bits = 0;
  std::memcpy(&bits, data() + flatIndex * size, size);
  return fromBits(type_.scalar, bits);
}

void Constant::set(int64_t flatIndex, const Constant &scalar) {
  int size = byteSize(type_.scalar);
  std::memcpy(mutableData() + flatIndex * size, &scalar.bits_, size);
}

Constant Constant::view(int64_t flatIndex, Type type) const {
  if (!type.isArray())
    return at(flatIndex);
  std::byte *start = data_.get() + flatIndex * byteSize(type_.scalar);
  return array(std::move(type), std::shared_ptr<std::byte[]>(data_, start));
}

bool Constant::operator==(const Constant &other) const {
  if (type_ != other.type_ || bits_ != other.bits_)
    return false;
  return data() == other.data() || byteCount() == 0 ||
         std::memcmp(data(), other.data(), byteCount()) == 0;
}

} // namespace dslc::ir

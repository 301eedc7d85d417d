#include "ir/type.h"

#include <algorithm>

namespace dslc::ir {

int byteSize(Scalar scalar) {
  static constexpr int sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 8};
  return sizes[static_cast<int>(scalar)];
}

const char *nameOf(Scalar scalar) {
  static constexpr const char *names[] = {"bool", "i8",  "i16",  "i32", "i64", "u8",  "u16", "u32",
                                          "u64",  "f16", "bf16", "f32", "f64", "str", "ptr"};
  return names[static_cast<int>(scalar)];
}

bool Type::isStatic() const { return std::ranges::count(shape, dynamicExtent) == 0; }

int64_t Type::count() const {
  if (std::ranges::count(shape, 0) > 0)
    return 0;
  int64_t total = 1;
  for (int64_t extent : shape)
    if (__builtin_mul_overflow(total, extent, &total))
      return INT64_MAX;
  return total;
}

int64_t Type::bytes() const {
  return std::min(std::min(count(), impossibleSize) * byteSize(scalar), impossibleSize);
}

Type Type::stacked(llvm::ArrayRef<int64_t> extents) const {
  Type result(scalar, extents);
  result.shape.append(shape);
  return result;
}

Type Type::withScalar(Scalar other) const {
  Type result = *this;
  result.scalar = other;
  return result;
}

Type Type::withRole(Role other) const {
  Type result = *this;
  result.role = other;
  return result;
}

Type Type::withLanes(int count) const {
  Type result = *this;
  result.lanes = static_cast<uint16_t>(count);
  return result;
}

std::string Type::text() const {
  std::string data = nameOf(scalar);
  if (lanes > 1)
    data += "x" + std::to_string(lanes);
  for (int axis = 0; axis < rank(); ++axis) {
    data += axis == 0 ? '[' : ',';
    data += shape[axis] == dynamicExtent ? "?" : std::to_string(shape[axis]);
  }
  if (isArray())
    data += ']';
  switch (role) {
  case Role::Data: return data;
  case Role::Variable: return "var<" + data + ">";
  case Role::Accumulator: return "acc<" + data + ">";
  case Role::Label: return "label";
  }
  return data;
}

} // namespace dslc::ir

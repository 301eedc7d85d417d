#include "frontend/onnx/value.h"

#include "frontend/onnx/text.h"

#include <numeric>

namespace dslc::onnx {
namespace {

constexpr size_t maxRank = 16;

} // namespace

int64_t Value::count() const { return countOf(shape); }
int64_t Value::axis(int64_t axis) const { return checkAxis(axis, rank()); }

std::string Value::at(const Words &indices) const {
  require(indices.size() <= shape.size(), "an operand of shape ", describe(shape),
          " has too few axes");
  return indices.empty() ? text : cat(text, "[", join(indices), "]");
}

std::string Value::broadcastAt(const Words &indices) const {
  require(shape.size() <= indices.size(), "an operand of shape ", describe(shape),
          " has too many axes");
  Words own = slice(indices, indices.size() - shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] == 1)
      own[axis] = "0";
  return at(own);
}

void append(std::string &text, int64_t part) { text += std::to_string(part); }

void checkShape(const Sizes &shape) {
  if (shape.size() > maxRank)
    refuse("a tensor has ", shape.size(), " axes; the limit is ", maxRank);
  int64_t count = 1;
  for (int64_t size : shape) {
    if (size < 0)
      refuse("the shape ", describe(shape), " has a negative size");
    // Empty tensors keep to the limit too, so that no product of sizes overflows.
    if (size > INT32_MAX || (count *= std::max<int64_t>(size, 1)) > INT32_MAX)
      refuse("a tensor of shape ", describe(shape), " is over the limit of 2^31 - 1 elements");
  }
}

int64_t countOf(const Sizes &shape) {
  checkShape(shape);
  return std::accumulate(shape.begin(), shape.end(), int64_t(1), std::multiplies());
}

int64_t checkAxis(int64_t axis, int64_t rank) {
  require(axis >= -rank && axis < rank, "a tensor with ", rank, " axes has no axis ", axis);
  return axis < 0 ? axis + rank : axis;
}

Sizes broadcast(const Sizes &a, const Sizes &b) {
  if (a.size() < b.size())
    return broadcast(b, a);
  Sizes result = a;
  for (size_t axis = 0; axis < b.size(); ++axis) {
    int64_t &size = result[a.size() - b.size() + axis];
    if (size == 1)
      size = b[axis];
    else if (b[axis] != 1 && b[axis] != size)
      refuse("the shapes ", describe(a), " and ", describe(b), " do not broadcast");
  }
  return result;
}

Sizes sequence(int64_t first, int64_t end) {
  Sizes numbers;
  for (int64_t number = first; number < end; ++number)
    numbers.push_back(number);
  return numbers;
}

int64_t divideUp(int64_t dividend, int64_t divisor) {
  return dividend / divisor + (dividend % divisor != 0 && (dividend < 0) == (divisor < 0));
}

ir::Constant tabulate(Scalar scalar, const Sizes &shape,
                      llvm::function_ref<ir::Constant(int64_t)> element) {
  int64_t count = countOf(shape);
  if (shape.empty())
    return element(0);
  ir::Constant result = ir::Constant::zeros({scalar, shape});
  for (int64_t at = 0; at < count; ++at)
    result.set(at, element(at));
  return result;
}

ir::Constant elementOf(const ir::Constant &constant, int64_t flatIndex) {
  return constant.type().isArray() ? constant.at(flatIndex) : constant;
}

ir::Constant reshaped(const ir::Constant &constant, const Sizes &shape) {
  Scalar scalar = constant.type().scalar;
  if (constant.type().isArray() && !shape.empty())
    return constant.view(0, {scalar, shape});
  return tabulate(scalar, shape, [&](int64_t) { return elementOf(constant, 0); });
}

Sizes integersOf(const ir::Constant &constant) {
  Scalar scalar = constant.type().scalar;
  require(ir::isInteger(scalar) || scalar == Scalar::Bool, "it has ", typeName(scalar),
          " where it needs integers");
  Sizes integers;
  for (int64_t at = 0; at < constant.type().count(); ++at)
    integers.push_back(elementOf(constant, at).asInteger());
  return integers;
}

std::vector<double> realsOf(const ir::Constant &constant) {
  require(constant.type().scalar != Scalar::Str, "it has strings where it needs numbers");
  std::vector<double> reals;
  for (int64_t at = 0; at < constant.type().count(); ++at)
    reals.push_back(elementOf(constant, at).asReal());
  return reals;
}

} // namespace dslc::onnx

#include "frontend/onnx/value.h"

#include "frontend/onnx/text.h"

#include <functional>
#include <numeric>

namespace dslc::onnx {
namespace {

constexpr size_t maxRank = 16;

} // namespace

Size Value::count() const { return countOf(shape); }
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

bool isStatic(const Shape &shape) { return llvm::all_of(shape, std::mem_fn(&Size::isStatic)); }

Sizes sizesOf(const Shape &shape) {
  Sizes sizes;
  for (const Size &size : shape)
    sizes.push_back(size.value());
  return sizes;
}

void checkShape(const Shape &shape) {
  if (shape.size() > maxRank)
    refuse("a tensor has ", shape.size(), " axes; the limit is ", maxRank);
  int64_t count = 1;
  for (const Size &extent : shape) {
    int64_t size = extent.isStatic() ? extent.value() : 1;
    if (size < 0)
      refuse("the shape ", describe(shape), " has a negative size");
    // Empty tensors keep to the limit too, so that no product of sizes overflows.
    if (size > INT32_MAX || (count *= std::max<int64_t>(size, 1)) > INT32_MAX)
      refuse("a tensor of shape ", describe(shape), " is over the limit of 2^31 - 1 elements");
  }
}

Size countOf(const Shape &shape) {
  checkShape(shape);
  return std::accumulate(shape.begin(), shape.end(), Size(1), std::multiplies()).natural();
}

int64_t productOf(const Sizes &sizes) {
  checkShape(shapeOf(sizes));
  return std::accumulate(sizes.begin(), sizes.end(), int64_t(1), std::multiplies());
}

int64_t checkAxis(int64_t axis, int64_t rank) {
  require(axis >= -rank && axis < rank, "a tensor with ", rank, " axes has no axis ", axis);
  return axis < 0 ? axis + rank : axis;
}

Sizes sequence(int64_t first, int64_t end) {
  Sizes numbers;
  for (int64_t number = first; number < end; ++number)
    numbers.push_back(number);
  return numbers;
}

ir::Constant tabulate(Scalar scalar, const Sizes &shape,
                      llvm::function_ref<ir::Constant(int64_t)> element) {
  int64_t count = productOf(shape);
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

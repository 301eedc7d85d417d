// Extents that must be equal: to one another, and to those of a declared type.
#include "frontend/check/sizes/sizes.h"

namespace dslc::checker {
namespace {

/// The extents of the tensors that a value is or holds, which are the last of its first leaf.
ir::Values ownExtents(Context &c, const Value &value, int rank) {
  ir::Values extents;
  for (int axis = value.leaf()->type.rank() - rank; std::ssize(extents) < rank; ++axis)
    extents.push_back(c.b.extent(value.leaf(), axis));
  return extents;
}

bool hasShape(const Type &type) { return type.is(Kind::Tensor) || type.is(Kind::Image); }

/// For each leaf, the sizes that the type asks of its last axes.
void addSizesOfLeaves(const Type &type, std::vector<ir::Values> &sizes) {
  size_t first = sizes.size();
  if (!hasShape(type) && type.isData() && !type.is(Kind::Handle)) {
    for (const Type &member : type.members())
      addSizesOfLeaves(member, sizes);
    return;
  }
  sizes.resize(first + type.leafCount());
  for (size_t axis = 0; axis < type.shape.size(); ++axis)
    sizes[first].push_back(type.sizes[axis]);
  if (type.is(Kind::Image))
    sizes[first + ImageFill] = sizes[first];
}

ir::Value *withLastAxes(Context &c, ir::Value *array, llvm::ArrayRef<int64_t> shape,
                        ir::ValueRange last) {
  ir::Type type = array->type;
  ir::Values extents = c.b.extents(array);
  std::copy_backward(shape.begin(), shape.end(), type.shape.end());
  std::copy_backward(last.begin(), last.end(), extents.end());
  return c.b.reshape(array, type.shape, ir::onDynamicAxes(type, extents));
}

} // namespace

Message &Message::operator<<(std::string_view words) {
  for (char letter : words)
    text.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  return *this;
}

Message &Message::operator<<(ir::Value *scalar) {
  text += "{}";
  scalars.push_back(scalar);
  return *this;
}

Message &Message::operator<<(ir::ValueRange extents) {
  *this << "[";
  for (auto [axis, extent] : llvm::enumerate(extents))
    *this << (axis == 0 ? "" : ",") << extent;
  return *this << "]";
}

Message &Message::add(const Context &c, const Type &type) {
  const Type &inner = type.innermost();
  size_t axis = 0;
  for (char letter : c.text(type)) {
    ir::Value *size = nullptr;
    if (letter == '?') {
      while (axis < inner.shape.size() && inner.shape[axis] != ir::dynamicExtent)
        ++axis;
      size = inner.sizes[axis++];
    }
    if (size)
      *this << size;
    else
      *this << std::string_view(&letter, 1);
  }
  return *this;
}

ir::Value *Agreement::of(ir::Value *a, ir::Value *b) {
  if (a->integer() && b->integer())
    return a->integer() == b->integer() ? a : nullptr;
  require(a, b);
  return b->integer() ? b : a;
}

void Agreement::require(ir::Value *a, ir::Value *b) {
  if (!areSameSize(a, b))
    holds_ = holds_ ? c_.b.both(holds_, c_.b.eq(a, b)) : c_.b.eq(a, b);
}

std::optional<ir::Values> Agreement::broadcast(ir::ValueRange a, ir::ValueRange b) {
  if (a.size() < b.size())
    std::swap(a, b);
  ir::Values extents(a);
  for (auto [extent, other] : llvm::zip(llvm::reverse(extents), llvm::reverse(b))) {
    if (other->integer() != 1)
      extent = extent->integer() == 1 ? other : of(extent, other);
    if (!extent)
      return std::nullopt;
  }
  return extents;
}

void Agreement::unless(ir::Value *excuse) {
  if (holds_)
    holds_ = c_.b.either(excuse, holds_);
}

void Agreement::check(llvm::function_ref<void(Message &)> explain) {
  if (!holds_)
    return;
  Message message;
  explain(message);
  c_.b.check(std::exchange(holds_, nullptr), message.text, message.scalars);
}

void Agreement::check(const Call &call, std::string_view reason) {
  check([&](Message &message) {
    message << "cannot apply " << quoted(call.name) << " to ";
    for (auto [number, argument] : llvm::enumerate(call.arguments)) {
      message << (number == 0 ? "" : number + 1 == call.arguments.size() ? " and " : ", ");
      message.add(c_, sizedType(c_, argument));
    }
    message << ": " << reason;
  });
}

Type sizedType(Context &c, const Value &value) {
  Type type = value.type;
  Type &inner = type.innermost();
  if (!hasShape(inner) || isStatic(inner.shape))
    return type;
  ir::Values extents = ownExtents(c, value, inner.rank());
  inner.sizes.ofAxis.assign(extents.begin(), extents.end());
  return type;
}

void knowSizes(Context &c, ir::ValueRange leaves, const Type &type) {
  if (!type.isData() || !type.hasSizes())
    return;
  std::vector<ir::Values> sizes;
  addSizesOfLeaves(type, sizes);
  for (auto [leaf, last] : llvm::zip(leaves, sizes))
    c.b.knowExtents(leaf, last);
}

ir::Values zerosOfType(Context &c, const Type &type) {
  std::vector<ir::Values> sizes;
  addSizesOfLeaves(type, sizes);
  ir::Values leaves;
  for (auto [leaf, last] : llvm::zip(c.aliases.leavesOf(type), sizes)) {
    ir::Values extents;
    for (int64_t extent : leaf.shape)
      extents.push_back(c.b.i32(std::max<int64_t>(extent, 0)));
    for (auto [extent, size] : llvm::zip(llvm::reverse(extents), llvm::reverse(last)))
      extent = size ? size : extent;
    leaves.push_back(c.b.zerosOf(leaf.scalar, extents));
  }
  return leaves;
}

ir::Values checkSizes(Context &c, const Value &value, const Type &type,
                      const llvm::Twine &subject) {
  const Type &wanted = type.innermost();
  if (!hasShape(wanted))
    return {};
  ir::Values extents = ownExtents(c, value, wanted.rank());
  Agreement agreement(c);
  for (auto [axis, extent] : llvm::enumerate(extents)) {
    bool isFixed = wanted.shape[axis] != ir::dynamicExtent;
    if (ir::Value *size = isFixed ? c.b.i32(wanted.shape[axis]) : wanted.sizes[axis]) {
      agreement.require(extent, size);
      extent = size;
    }
  }
  if (type.is(Kind::Sequence))
    agreement.unless(c.b.eq(c.b.extent(value.leaf(), 0), c.b.i32(0)));
  agreement.check([&](Message &message) {
    Type found = value.type;
    found.innermost().shape.assign(extents.size(), ir::dynamicExtent);
    (message << "expected ").add(c, type) << " for " << subject.str() << ", found ";
    message.add(c, sizedType(c, {found, value.leaves}));
  });
  return extents;
}

Value withShapeOf(Context &c, Value value, const Type &type, const llvm::Twine &subject) {
  const Type &wanted = type.innermost();
  if (!hasShape(wanted) || value.leaves.empty())
    return value;
  bool isCast = llvm::ArrayRef(value.leaf()->type.shape).take_back(wanted.rank()) !=
                llvm::ArrayRef(wanted.shape);
  if (isCast || wanted.hasSizes()) {
    ir::Values extents = checkSizes(c, value, type, subject);
    // An empty sequence takes the sizes without having had them.
    if (isCast || type.is(Kind::Sequence))
      value.leaves[0] = withLastAxes(c, value.leaf(), wanted.shape, extents);
    if (isCast && type.is(Kind::Image))
      value.leaves[ImageFill] = withLastAxes(c, value.leaves[ImageFill], wanted.shape, extents);
  }
  value.type.innermost().shape = wanted.shape;
  return value;
}

} // namespace dslc::checker

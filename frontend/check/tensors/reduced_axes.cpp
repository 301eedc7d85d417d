#include "frontend/check/tensors/reduced_axes.h"

#include "frontend/check/images/parts.h"
#include "frontend/check/operations.h"
#include "frontend/check/values/wider.h"

namespace dslc::checker {
namespace {

/// An int, or several in braces or parentheses.
std::optional<ir::Shape> axesIn(Context &c, const Value &given) {
  if (given.is(Kind::Sequence))
    return staticIntegers(c, given, "the axes");
  ir::Shape axes;
  for (size_t number = 0; number < std::max<size_t>(given.type.parts.size(), 1); ++number) {
    auto axis = staticInteger(c, given.is(Kind::Tuple) ? given.member(number) : given, "the axis");
    if (!axis)
      return std::nullopt;
    axes.push_back(*axis);
  }
  return axes;
}

/// The type with one axis dropped or made 1, and other elements.
Type reducedType(Type type, int axis, bool keepsAxis, Scalar scalar) {
  if (type.is(Kind::Sequence)) {
    type.parts[0] = reducedType(type.element(), axis - 1, keepsAxis, scalar);
    type.length = axis == 0 ? 1 : type.length;
    return axis == 0 && !keepsAxis ? Type(type.element()) : type;
  }
  if (!type.is(Kind::Tensor))
    return type;
  type.scalar = scalar;
  if (axis >= 0 && keepsAxis)
    type.shape[axis] = 1;
  else if (axis >= 0)
    type.shape.erase(type.shape.begin() + axis);
  return type;
}

/// A projection lies where the first slice does.
Value asProjection(Context &c, const ReducedAxes &request, ir::Value *samples) {
  ir::Values extents = gridExtents(c, request.image);
  std::vector<Axis> axes;
  for (auto [axis, extent] : llvm::enumerate(extents)) {
    bool isDropped = !request.keepsAxis && llvm::is_contained(*request.axes, axis);
    axes.insert(axes.begin(), {c.b.i32(0), isDropped ? nullptr : extent});
  }
  return onPartOfGrid(c, request.image, axes, samples);
}

} // namespace

std::optional<ReducedAxes> reducedAxesOf(Context &c, const Call &call) {
  auto matched = matchArguments(c, call, {"x", "axis", "keepdims"}, 1);
  if (!matched)
    return std::nullopt;
  if (call.positionalCount() > 1) {
    c.error(call.arguments[1].range,
            "the axis of " + quoted(call.name) + " must be named: " + call.name + "(x, axis=k)");
    return std::nullopt;
  }
  ReducedAxes request{settled(*(*matched)[0])};
  if (const Value *keeps = (*matched)[2]) {
    auto known = staticBool(c, *keeps, "'keepdims'");
    if (!known)
      return std::nullopt;
    request.keepsAxis = *known;
  }
  if (!(*matched)[1])
    return request;
  std::optional<ir::Shape> axes = axesIn(c, *(*matched)[1]);
  if (!axes)
    return std::nullopt;
  const Value &whole = request.whole;
  bool isArray = (whole.is(Kind::Tensor) || whole.is(Kind::Sequence)) && !whole.leaves.empty();
  int rank = !isArray ? 0 : whole.type.holds(Kind::Struct) ? 1 : whole.leaf()->type.rank();
  if (whole.is(Kind::Image))
    rank = whole.type.dimension;
  request.axes.emplace();
  for (int64_t axis : *axes) {
    bool exists = -rank <= axis && axis < rank;
    if (!exists || llvm::is_contained(*request.axes, (axis + rank) % rank)) {
      c.fail((*matched)[1]->range,
             exists ? "the axis " + std::to_string(axis) + " is named twice"
                    : c.text(whole) + " has no axis " + std::to_string(axis),
             {whole});
      return std::nullopt;
    }
    request.axes->push_back(static_cast<int>((axis + rank) % rank));
  }
  if (whole.is(Kind::Image)) {
    for (int &axis : *request.axes)
      axis = rank - 1 - axis;
    request.image = std::exchange(request.whole, Value::of(whole.leaf()));
  }
  llvm::sort(*request.axes);
  return request;
}

ir::Values reducedExtents(Context &c, const ReducedAxes &request, ir::Value *leaf) {
  ir::Values extents;
  for (int axis : *request.axes)
    extents.push_back(c.b.extent(leaf, axis));
  return extents;
}

ir::Value *alongAxes(Context &c, const ReducedAxes &request, ir::Value *leaf,
                     llvm::function_ref<ir::Value *(Slab)> reduce) {
  ir::Values extents = c.b.extents(leaf);
  for (int axis : llvm::reverse(*request.axes))
    if (request.keepsAxis)
      extents[axis] = c.b.i32(1);
    else
      extents.erase(extents.begin() + axis);
  return c.b.map(extents, [&](ir::ValueRange outer) {
    return ir::Values{reduce([&](ir::ValueRange inner) {
      ir::Values index(outer);
      for (auto [axis, position] : llvm::zip(*request.axes, inner))
        if (request.keepsAxis)
          index[axis] = position;
        else
          index.insert(index.begin() + axis, position);
      return c.b.extract(leaf, index);
    })};
  })[0];
}

Value withoutAxes(Context &c, const ReducedAxes &request, Value result) {
  if (request.image &&
      (request.keepsAxis || std::ssize(*request.axes) < request.image.type.dimension))
    return asProjection(c, request, result.leaf());
  Scalar scalar = result.leaf()->type.scalar;
  result.type = reducedType(request.whole.type, -1, false, scalar);
  for (int axis : llvm::reverse(*request.axes))
    result.type = reducedType(result.type, axis, request.keepsAxis, scalar);
  if (result.is(Kind::Tensor))
    result.type.shape = result.leaf()->type.shape;
  else
    result.wide = {};
  return result;
}

Value withAxesOfOne(Context &c, const ReducedAxes &request, const Value &scalar) {
  if (!scalar || !request.keepsAxis || !request.whole.is(Kind::Tensor))
    return scalar;
  ir::Values ones = c.b.integers(ir::Shape(request.whole.type.rank(), 1));
  ir::Value *tensor = c.b.filled(ones, wholeTotal(scalar).leaf());
  return scalar.isTotal() ? totalOf(c, tensor, scalar.type.scalar) : Value::of(tensor);
}

} // namespace dslc::checker

// The built-in functions that make images and take them apart.
#include "frontend/check/images/grid_points.h"
#include "frontend/check/operations.h"

namespace dslc::checker {
namespace {

/// Defines a function whose first parameter is an image.
void defineOnImage(Context &c, std::string_view name, std::vector<std::string_view> parameters,
                   Builtin run) {
  auto checked = [run](Context &c, const Call &call) {
    return call.arguments[0].is(Kind::Image) ? run(c, call)
                                             : cannotApply(c, call, "it takes an image");
  };
  defineBuiltin(c, name, std::move(parameters), checked, Fields::Pass);
}

Value withBorder(Context &c, Value image, ir::Border border) {
  image.leaves[ImageBorder] = c.b.i32(static_cast<int>(border));
  return image;
}

Value constantBorder(Context &c, const Call &call) {
  Value image = call.arguments[0];
  const Value &wanted = call.arguments[1];
  if (wanted.type.isNumericTensor() &&
      !tryCoerce(c, wanted, Type::tensor(image.type.scalar, wanted.type.shape)))
    if (auto wider = commonScalar(c, image.type.scalar, wanted.type.scalar))
      image = withElements(c, image, *wider);
  Type sample = Type::tensor(image.type.scalar, image.type.shape);
  sample.sizes = sizedType(c, image).sizes;
  Value fill = coerce(c, wanted, sample, "the value outside the image");
  if (!fill)
    return {};
  image.leaves[ImageFill] = c.b.cast(fill.leaf(), image.leaves[ImageFill]->type);
  return withBorder(c, image, ir::Border::Constant);
}

/// The indices or extents of a grid, slowest axis first, as the program's `int[d]`.
Value asIndexSequence(Context &c, ir::ValueRange slowestFirst) {
  return indexSequence(c, ir::Values(llvm::reverse(slowestFirst)));
}

ir::Value *exactGeometry(Context &c, const Value &image, ImageLeaf leaf) {
  ir::Value *value = image.leaves[leaf];
  return image.type.dimension == 1 ? c.b.element(value, ir::Shape(value->type.rank(), 0)) : value;
}

/// Like a literal, geometry is as exact as the type that it meets, so a new grid can be made of it.
Value withWider(Value real, ir::Value *exact) {
  if (real.type.scalar != Scalar::F64)
    real.wide = {real.leaf(), exact};
  return real;
}

Value geometry(Context &c, const Value &image, ImageLeaf leaf) {
  ir::Value *value = exactGeometry(c, image, leaf);
  return withWider(Value::of(c.b.convertAll(value, c.aliases.real)), value);
}

Value toWorld(Context &c, const Value &image, const Value &index) {
  auto exact = [&](ImageLeaf leaf) { return Value::of(exactGeometry(c, image, leaf)); };
  auto times = index.type.isScalar() ? ast::Operator::Multiply : ast::Operator::Dot;
  Value steps = binary(c, times, exact(ImageDirections), index, {});
  return withWider(gridPoint(c, image, index),
                   binary(c, ast::Operator::Add, exact(ImageOrigin), steps, {}).leaf());
}

/// A point, for which an `int[d]` index also serves.
Value indexPoint(Context &c, const Value &value, int dimension) {
  if (value.type == Type::sequence(c.intType(), dimension))
    return Value::of(pointOf(c, coordinatesOf(c, c.b.convertAll(value.leaf(), c.aliases.real))));
  return coercePoint(c, value, dimension, "the position in the image");
}

/// The samples that `function` gives for each index.
ir::Value *computeSamples(Context &c, const Call &call, ir::ValueRange extents,
                          const Value &function,
                          llvm::function_ref<Value(ir::ValueRange)> argumentAt) {
  Value samples = mapElements(c, extents, [&](ir::ValueRange index) {
    Value argument = argumentAt(index);
    argument.range = function.range;
    argument.level = c.level;
    std::string name = function.callable ? function.callable->name : call.name;
    Value sample = invoke(c, function, {name, function.range, {argument}});
    return checkSampleType(c, sample.type, function.range) ? sample : Value();
  });
  return samples ? samples.leaf() : nullptr;
}

Value sample(Context &c, const Call &call) {
  const Value &function = call.arguments[0], &image = call.arguments[1];
  if (!image.is(Kind::Image) || (!function.is(Kind::Field) && !function.is(Kind::Function)))
    return cannotApply(c, call, "it takes a field or a function, and then an image");
  ir::Value *samples =
      computeSamples(c, call, gridExtents(c, image), function, [&](ir::ValueRange index) {
        ir::Values coordinates;
        for (ir::Value *position : llvm::reverse(index))
          coordinates.push_back(c.b.convert(position, c.aliases.real));
        return gridPoint(c, image, Value::of(pointOf(c, coordinates)));
      });
  return samples ? withSamples(c, image, samples) : Value();
}

/// An origin and directions as the leaves of an image, or nothing.
ir::Values coerceGeometry(Context &c, const Value &origin, const Value &directions, int dimension) {
  ir::Values leaves;
  for (auto [value, rank] : {std::pair(&origin, 1), std::pair(&directions, 2)}) {
    ir::Shape shape(rank, dimension);
    bool isScalar = dimension == 1 && value->type.isScalar();
    Value exact = coerce(c, *value, Type::tensor(Scalar::F64, isScalar ? ir::Shape() : shape),
                         rank == 1 ? "the origin" : "the directions");
    if (!exact)
      return {};
    leaves.push_back(isScalar ? c.b.filled(c.b.integers(shape), exact.leaf()) : exact.leaf());
  }
  return leaves;
}

Value makeImageOnGrid(Context &c, const Call &call) {
  auto matched = matchArguments(c, call, {"image", "f"}, 2);
  if (!matched)
    return {};
  const Value &image = *(*matched)[0];
  if (!image.is(Kind::Image))
    return cannotApply(c, call,
                       "it takes an image and a function, or else sizes, an origin, "
                       "directions and a function");
  ir::Value *samples =
      computeSamples(c, call, gridExtents(c, image), *(*matched)[1],
                     [&](ir::ValueRange index) { return asIndexSequence(c, index); });
  return samples ? withSamples(c, image, samples) : Value();
}

Value makeImageBuiltin(Context &c, const Call &call) {
  if (call.arguments.size() == 2)
    return makeImageOnGrid(c, call);
  auto matched = matchArguments(c, call, {"sizes", "origin", "directions", "f"}, 4);
  if (!matched)
    return {};
  const Value &sizes = *(*matched)[0];
  int64_t dimension = sizes.is(Kind::Sequence) && sizes.type.element().isInteger()
                          ? sizes.leaf()->type.shape[0]
                          : 0;
  if (dimension < 1 || dimension > maxDimension)
    return c.fail(sizes.range, "expected int[1], int[2], int[3] or int[4] for the sizes, found " +
                                   c.text(sizes));
  ir::Values grid = coerceGeometry(c, *(*matched)[1], *(*matched)[2], static_cast<int>(dimension));
  if (grid.empty())
    return {};
  ir::Values extents;
  for (int64_t axis = dimension; axis-- > 0;) {
    ir::Value *size = c.b.convert(c.b.element(sizes.leaf(), {axis}), Scalar::I64);
    ir::Value *isValid = c.b.inRange(size, c.b.i64(int64_t(INT32_MAX) + 1));
    c.b.check(isValid, "an image cannot have {} samples along an axis", {size});
    extents.push_back(isValid->integer() == 0
                          ? c.b.i32(0)
                          : c.b.convert(c.b.element(sizes.leaf(), {axis}), Scalar::I32));
  }
  ir::Value *samples = computeSamples(c, call, extents, *(*matched)[3], [&](ir::ValueRange index) {
    return asIndexSequence(c, index);
  });
  return samples ? makeImage(c, samples, grid[0], grid[1]) : Value();
}

Value toImage(Context &c, const Call &call) {
  const Value &tensor = call.arguments[0], &origin = call.arguments[1];
  int64_t dimension = origin.type.rank() == 1 ? origin.type.shape[0] : 1;
  if (dimension < 1 || dimension > maxDimension)
    return c.fail(origin.range, "an image has 1 to 4 axes, but the origin is " + c.text(origin));
  if (!tensor.is(Kind::Tensor) || tensor.type.scalar == Scalar::Str ||
      tensor.type.rank() < dimension)
    return cannotApply(c, call,
                       "it takes a tensor with at least as many axes as the origin has components");
  ir::Values grid = coerceGeometry(c, origin, call.arguments[2], static_cast<int>(dimension));
  return grid.empty() ? Value() : makeImage(c, tensor.leaf(), grid[0], grid[1]);
}

Value samplesOf(Context &c, const Call &call) {
  const Value &image = call.arguments[0];
  ir::Values extents = c.b.extents(image.leaf());
  for (ir::Value *&extent : extents)
    extent = simplest(c, extent);
  bool isPlain = shapeOf(extents) == image.leaf()->type.shape;
  return Value::of(isPlain ? image.leaf() : c.b.withExtents(image.leaf(), extents));
}

Value nearest(Context &c, const Call &call) {
  const Value &image = call.arguments[0];
  Value point = coercePoint(c, call.arguments[1], image.type.dimension, "the point");
  if (!point)
    return {};
  ir::Values index = worldToIndex(c, image, point.leaf());
  for (ir::Value *&position : index) {
    ir::Value *shifted = c.b.add(position, c.b.real(c.aliases.real, 0.5));
    position = c.b.convert(c.b.apply(ir::Opcode::Floor, {shifted}), Scalar::I32);
  }
  return sampleAt(c, image, index, true);
}

/// NumPy's order: a value that varies, or has elements, and then two bounds.
bool hasValueFirst(const Context &c, const Call &call) {
  if (call.arguments.size() != 3 || !call.names.empty() ||
      c.frame->program->dialect != ast::Dialect::Full || c.isStandard(call.range))
    return false;
  const Value &first = call.arguments[0], &second = call.arguments[1], &third = call.arguments[2];
  if (!second.type.isScalar() || !third.type.isScalar())
    return false;
  auto numberOf = [](const Literal &literal) {
    const ast::Expr &text = *literal.source;
    return (literal.negated ? -1 : 1) *
           (text.kind == ast::ExprKind::Real ? text.real : static_cast<double>(text.integer));
  };
  // With these the result could only be one of the bounds, whatever the last argument.
  if (second.literal && third.literal)
    return !first.isStatic() && numberOf(*second.literal) < numberOf(*third.literal);
  return first.is(Kind::Image) ||
         (first.is(Kind::Tensor) && !first.type.isScalar() && second.literal);
}

Value refuseValueFirst(Context &c, const Call &call) {
  auto text = [&](size_t number) { return std::string(call.arguments[number].range.text()); };
  c.error(call.range, "'clamp' takes its value last")
      .mark(call.arguments[0].range)
      .note("write " + quoted("clamp(" + text(1) + ", " + text(2) + ", " + text(0) + ")"));
  return {};
}

} // namespace

void defineImages(Context &c) {
  defineBuiltin(
      c, "clamp",
      [](Context &c, const Call &call) {
        if (call.arguments.size() == 1 && call.arguments[0].is(Kind::Image))
          return withBorder(c, call.arguments[0], ir::Border::Clamp);
        return hasValueFirst(c, call) ? refuseValueFirst(c, call)
                                      : invokePrelude(c, "_clamp", call);
      },
      Fields::Pass);
  for (auto [name, border] :
       {std::pair("wrap", ir::Border::Wrap), std::pair("mirror", ir::Border::Mirror)})
    defineOnImage(c, name, {"image"}, [border](Context &c, const Call &call) {
      return withBorder(c, call.arguments[0], border);
    });
  defineOnImage(c, "border", {"image", "value"}, constantBorder);
  defineOnImage(c, "size", {"image"}, [](Context &c, const Call &call) {
    return asIndexSequence(c, gridExtents(c, call.arguments[0]));
  });
  for (auto [name, leaf] :
       {std::pair("origin", ImageOrigin), std::pair("directions", ImageDirections)})
    defineOnImage(c, name, {"image"}, [leaf](Context &c, const Call &call) {
      return geometry(c, call.arguments[0], leaf);
    });
  defineOnImage(c, "to_world", {"image", "x"}, [](Context &c, const Call &call) {
    const Value &image = call.arguments[0];
    Value index = indexPoint(c, call.arguments[1], image.type.dimension);
    return index ? toWorld(c, image, index) : index;
  });
  defineOnImage(c, "to_index", {"image", "p"}, [](Context &c, const Call &call) {
    const Value &image = call.arguments[0];
    Value point = coercePoint(c, call.arguments[1], image.type.dimension, "the point");
    return point ? Value::of(pointOf(c, worldToIndex(c, image, point.leaf()))) : point;
  });
  defineOnImage(c, "samples", {"image"}, samplesOf);
  defineOnImage(c, "nearest", {"image", "p"}, nearest);
  defineBuiltin(c, "sample", {"f", "image"}, sample, Fields::Pass);
  defineBuiltin(c, "make_image", makeImageBuiltin, Fields::Pass);
  defineBuiltin(c, "to_image", {"samples", "origin", "directions"}, toImage, Fields::Pass);
  defineBuiltin(c, "convolve", {"a", "b"}, convolve, Fields::Pass);
  defineBuiltin(c, "inside", {"p", "field"}, inside, Fields::Pass);
}

} // namespace dslc::checker

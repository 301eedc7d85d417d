// Fields: convolutions, functions of fields, and their derivatives.
#include "frontend/check/images/grid_points.h"
#include "frontend/check/operations.h"
#include "ir/kernels.h"

#include <array>

namespace dslc::checker {

using ast::Operator;

namespace {

/// How often each axis is differentiated. Derivatives commute, so this names a component.
using Orders = std::array<int, maxDimension>;

Orders raised(Orders orders, int axis, int by = 1) {
  orders[axis] += by;
  return orders;
}

Value fieldAt(Context &c, Probe &probe, const Field &field, ir::Value *point) {
  Context::Nesting nesting(c, probe.range);
  if (!nesting)
    return {};
  auto known = probe.values.find({&field, point});
  if (known != probe.values.end() &&
      llvm::all_of(known->second.leaves, [&](ir::Value *leaf) { return c.b.isVisible(leaf); }))
    return known->second;
  return probe.values[{&field, point}] = field.at(c, probe, point);
}

Value fieldValue(Type type, Field field) {
  Value value{std::move(type)};
  value.field = std::make_shared<Field>(std::move(field));
  return value;
}

/// The symmetric tensor of all derivatives of one order. Equal parts are written once.
class SymmetricTensor {
public:
  using Component = llvm::function_ref<ir::Value *(Orders)>;
  SymmetricTensor(Context &c, int dimension, Component component)
      : c_(c), dimension_(dimension), component_(component) {}

  ir::Value *build(int order, Orders taken = {}) {
    ir::Value *&part = parts_[taken];
    if (part)
      return part;
    if (order == 0)
      return part = component_(taken);
    ir::Values rows;
    for (int axis = 0; axis < dimension_; ++axis)
      rows.push_back(build(order - 1, raised(taken, axis)));
    return part = pointOf(c_, rows);
  }

private:
  Context &c_;
  int dimension_;
  Component component_;
  std::map<Orders, ir::Value *> parts_;
};

/// The derivatives of one component of a convolution, at one point.
class ConvolutionProbe {
public:
  ConvolutionProbe(Context &c, const Value &image, ir::Kernel kernel, ir::ValueRange position,
                   ir::ValueRange component)
      : c_(c), image_(image), kernel_(kernel), position_(position), component_(component) {
    ir::Value *fill = c.b.extract(image.leaves[ImageFill], component);
    operands_ =
        ir::join({{image.leaf(), image.leaves[ImageBorder], c.b.convert(fill, c.aliases.real)},
                  position,
                  component});
  }

  /// Differentiated along the world's axes and along the image's.
  ir::Value *derivative(Orders world, Orders index = {}) {
    ir::Value *&result = known_[{world, index}];
    if (result)
      return result;
    int dimension = image_.type.dimension;
    auto axis = static_cast<int>(llvm::find_if(world, [](int n) { return n > 0; }) - world.begin());
    if (axis >= dimension && dimension > 3)
      return result = convolveAt(c_, image_, kernel_, position_, index, component_);
    if (axis >= dimension)
      return result = c_.b.create(
                 ir::Opcode::Probe, operands_, {c_.aliases.real},
                 {.kernel = kernel_, .orders = {index.begin(), index.begin() + dimension}})[0];
    for (int along = 0; along < dimension; ++along) {
      ir::Value *slope = derivative(raised(world, axis, -1), raised(index, along));
      ir::Value *term = c_.b.mul(c_.b.element(image_.leaves[ImageToIndex], {along, axis}), slope);
      result = result ? c_.b.add(result, term) : term;
    }
    return result;
  }

private:
  Context &c_;
  const Value &image_;
  ir::Kernel kernel_;
  ir::Values position_, component_, operands_;
  std::map<std::pair<Orders, Orders>, ir::Value *> known_;
};

/// Writes the components of a small shape one by one, so that each probe names its own.
ir::Value *eachComponent(Context &c, ir::ValueRange extents, const ir::Values &taken,
                         llvm::function_ref<ir::Value *(ir::ValueRange)> component) {
  constexpr int64_t mostWrittenOut = 16;
  ir::Shape shape = shapeOf(extents);
  if (shape.empty() || !isStatic(shape) || countOf(shape) == 0 || countOf(shape) > mostWrittenOut)
    return c.b.map(extents, [&](ir::ValueRange index) {
      return ir::Values{component(ir::join({taken, index}))};
    })[0];
  ir::Values parts;
  for (int64_t i = 0; i < shape[0]; ++i)
    parts.push_back(
        eachComponent(c, extents.drop_front(), ir::join({taken, c.b.i32(i)}), component));
  return c.b.array(parts);
}

Value probeConvolution(Context &c, SourceRange range, const Value &image, ir::Kernel kernel,
                       ir::Value *point, int order) {
  ir::Values position = worldToIndex(c, image, point);
  ir::Values extents = c.b.extents(image.leaf());
  return Value::of(eachComponent(
      c, ir::ValueRange(extents).drop_front(image.type.dimension), {},
      [&](ir::ValueRange component) {
        ConvolutionProbe probe(c, image, kernel, position, component);
        auto derivative = [&](Orders orders) {
          return c.hasRoomFor(0, range) ? probe.derivative(orders) : c.b.real(c.aliases.real, 0);
        };
        return SymmetricTensor(c, image.type.dimension, derivative).build(order);
      }));
}

/// The distinct derivatives of one order: each level of `jvp` yields no component twice.
std::map<Orders, ir::Value *> distinctDerivatives(Context &c, Probe &probe, const Field &field,
                                                  ir::ValueRange coordinates, int order) {
  std::map<Orders, ir::Value *> lower, derivatives;
  if (order == 0) {
    if (Value value = fieldAt(c, probe, field, pointOf(c, coordinates)))
      derivatives[{}] = value.leaf();
    return derivatives;
  }
  auto region = c.b.makeBlock(ir::typesOf(coordinates), [&](ir::ValueRange inner) {
    for (auto [varying, coordinate] : llvm::zip(inner, coordinates))
      varyGridPoint(c, varying, coordinate);
    lower = distinctDerivatives(c, probe, field, inner, order - 1);
    return llvm::to_vector<4>(llvm::make_second_range(lower));
  });
  auto dimension = static_cast<int>(coordinates.size());
  ir::Values operands(coordinates);
  ir::Types yielded = ir::typesOf(region->yields), types = yielded;
  for (int direction = 0; direction < dimension; ++direction) {
    for (int axis = 0; axis < dimension; ++axis)
      operands.push_back(c.b.real(c.aliases.real, axis == direction));
    types.append(yielded);
  }
  ir::Values extents =
      lower.empty() ? ir::Values() : c.b.extentsOutside(region->yields[0], *region);
  ir::Values results =
      c.b.create(ir::Opcode::Jvp, operands, types, {.flags = ir::Ieee, .directions = dimension},
                 ir::regionsOf(std::move(region)));
  for (const ir::Value *result : results)
    c.b.knowExtents(result, extents);
  size_t next = lower.size();
  for (int direction = 0; direction < dimension; ++direction)
    for (Orders orders : llvm::make_first_range(lower))
      derivatives.emplace(raised(orders, direction), results[next++]);
  return derivatives;
}

Value differentiateAt(Context &c, Probe &probe, const Field &field, ir::Value *point, int order) {
  if (field.derivativeAt)
    return field.derivativeAt(c, probe, point, order);
  llvm::SaveAndRestore deeper(c.frame->setting.derivativeOrder, c.derivativeOrder() + order);
  ir::Values coordinates = coordinatesOf(c, point);
  auto derivatives = distinctDerivatives(c, probe, field, coordinates, order);
  if (derivatives.empty())
    return {};
  return Value::of(
      eachComponent(c, c.b.extents(derivatives.begin()->second), {}, [&](ir::ValueRange component) {
        auto derivative = [&](Orders orders) {
          return c.b.extract(derivatives[orders], component);
        };
        return SymmetricTensor(c, static_cast<int>(coordinates.size()), derivative).build(order);
      }));
}

int lowered(int continuity) {
  return continuity == infiniteContinuity ? continuity : std::max(continuity - 1, 0);
}

/// The field of first derivatives, whose index comes last.
Value derivativeField(const Value &operand) {
  Field field{operand.field->domains};
  field.derivativeAt = [base = operand.field](Context &c, Probe &probe, ir::Value *point,
                                              int order) {
    Context::Nesting nesting(c, probe.range);
    return nesting ? differentiateAt(c, probe, *base, point, order + 1) : Value();
  };
  field.at = [base = operand.field](Context &c, Probe &probe, ir::Value *point) {
    return differentiateAt(c, probe, *base, point, 1);
  };
  Type type = operand.type;
  type.continuity = lowered(type.continuity);
  if (type.dimension > 1)
    type.parts[0].shape.push_back(type.dimension);
  Value result = fieldValue(type, std::move(field));
  result.claimedContinuity = lowered(operand.claimedContinuity);
  return result;
}

/// Why an operator does not apply to this type, or nothing.
std::string derivativeObstacle(Operator op, const Type &field) {
  if (field.is(Kind::Function))
    return "it takes a field; write grad(f) or jacobian(f) for a function";
  if (!field.is(Kind::Field))
    return field.is(Kind::Image) ? "it takes a field, such as bspln3 ⊛ image" : "it takes a field";
  const Type &value = field.element();
  int d = field.dimension;
  if (!value.isFloatTensor())
    return "its values are not real";
  if (op == Operator::Gradient && !value.isScalar())
    return "it takes a scalar field; write ∇⊗ for the derivative of a tensor field";
  if (op == Operator::Jacobian && value.isScalar() && d > 1)
    return "it takes a tensor field; write ∇ for the gradient of a scalar field";
  if (op == Operator::Curl && (d == 1 || d > 3 || value.shape != ir::Shape{d}))
    return "it takes a field of type (2)[2] or (3)[3]";
  if (op == Operator::Divergence && (value.isScalar() || value.shape.back() != d))
    return "the last axis of its values must have length " + std::to_string(d);
  return {};
}

void addDomains(std::vector<Field::Domain> &domains, const Field &field) {
  for (const Field::Domain &domain : field.domains) {
    auto same = llvm::find_if(domains, [&](const Field::Domain &other) {
      return other.image.leaf() == domain.image.leaf() &&
             other.image.leaves[ImageOffset] == domain.image.leaves[ImageOffset];
    });
    if (same == domains.end())
      domains.push_back(domain);
    else
      same->support = std::max(same->support, domain.support);
  }
}

} // namespace

bool anyField(Arguments values) {
  return llvm::any_of(values, [](const Value &value) { return value.is(Kind::Field); });
}

Value liftOverFields(Context &c, const Call &call, Pointwise function) {
  Field field;
  const Value *first = nullptr;
  int continuity = infiniteContinuity, claimed = infiniteContinuity;
  for (const Value &operand : call.arguments) {
    if (!operand.is(Kind::Field))
      continue;
    first = first ? first : &operand;
    if (operand.type.dimension != first->type.dimension)
      return cannotApply(c, call, "the fields' dimensions differ");
    continuity = std::min(continuity, operand.type.continuity);
    claimed = std::min(claimed, std::max(operand.type.continuity, operand.claimedContinuity));
    addDomains(field.domains, *operand.field);
  }
  auto apply = [operands = call.arguments, function = std::move(function), location = c.b.location,
                snapshot = c.takeSnapshot()](Context &c, Probe &probe, ir::Value *point) {
    std::vector<Value> values = operands;
    for (Value &value : values)
      if (value.is(Kind::Field)) {
        SourceRange range = value.range;
        value = point ? fieldAt(c, probe, *value.field, point) : c.unknown(value.type.element());
        value.range = range;
      }
    llvm::SaveAndRestore formed(c.snapshot, snapshot);
    llvm::SaveAndRestore located(c.b.location, location);
    return allValid(values) ? settled(function(c, values)) : Value();
  };
  Value trial;
  int reads = c.reads;
  Probe none{call.range};
  auto discarded = c.b.detached([&] { trial = apply(c, none, nullptr); });
  if (trial.is(Kind::Tensor) && !isStatic(trial.type.shape)) {
    ir::Values extents = c.b.extentsOutside(trial.leaf(), *discarded);
    trial.type.sizes.ofAxis.assign(extents.begin(), extents.end());
  }
  c.b.discard(std::move(discarded));
  c.reads = reads;
  if (!trial)
    return {};
  if (!trial.type.isValueType())
    return c.fail(call.range, "a field cannot have " + c.text(trial) + " as its value");
  field.at = std::move(apply);
  Value result =
      fieldValue(Type::field(continuity, first->type.dimension, trial.type), std::move(field));
  result.claimedContinuity = claimed;
  return result;
}

Value convolve(Context &c, const Call &call) {
  bool kernelIsFirst = call.arguments[0].is(Kind::Kernel);
  const Value &kernel = call.arguments[kernelIsFirst ? 0 : 1];
  Value image = withoutHalves(c, call).arguments[kernelIsFirst ? 1 : 0];
  if (!kernel.is(Kind::Kernel) || !image.is(Kind::Image))
    return cannotApply(c, call, "it takes an image and a kernel");
  if (image.type.scalar == Scalar::Bool)
    image = withElements(c, image, Scalar::U8);
  Field field{{{image, ir::supportOf(kernel.kernel)}}};
  field.derivativeAt = [image, kind = kernel.kernel](Context &c, Probe &probe, ir::Value *point,
                                                     int order) {
    return probeConvolution(c, probe.range, image, kind, point, order);
  };
  field.at = [at = field.derivativeAt](Context &c, Probe &probe, ir::Value *point) {
    return at(c, probe, point, 0);
  };
  Type value = c.realType(image.type.shape);
  value.sizes = sizedType(c, image).sizes;
  return fieldValue(Type::field(kernel.type.continuity, image.type.dimension, value),
                    std::move(field));
}

bool hasContinuity(Context &c, const Value &field, int continuity) {
  if (field.type.continuity >= continuity)
    return true;
  if (field.claimedContinuity < continuity)
    return false;
  c.warning(field.range, "this field has only " +
                             counted(field.type.continuity, "continuous derivative") +
                             ", although Diderot's compiler credits it with more");
  return true;
}

Value differentiateField(Context &c, Operator op, const Value &field, SourceRange range) {
  Call call{std::string(ast::spelling(op)), range, {field}};
  if (std::string obstacle = derivativeObstacle(op, field.type); !obstacle.empty())
    return cannotApply(c, call, obstacle);
  // Diderot's compiler lets '∇•' keep the continuity, and so takes it of any field.
  Value credited = field;
  if (op == Operator::Divergence && c.frame->program->dialect != ast::Dialect::Full)
    credited.claimedContinuity = std::max(field.claimedContinuity, 1);
  if (!hasContinuity(c, credited, 1))
    return cannotApply(c, call, "the field has no continuous derivative; use a smoother kernel");
  Value derivative = derivativeField(field);
  if (!checkShape(c, derivative.type.element().shape, range))
    return {};
  if (op == Operator::Gradient || op == Operator::Jacobian)
    return derivative;
  const char *name = op == Operator::Curl ? "_curl" : field.type.dimension > 1 ? "trace" : "_last";
  Value result = invokePrelude(c, name, call.with({derivative}));
  if (op == Operator::Divergence)
    result.claimedContinuity = std::max(field.type.continuity, field.claimedContinuity);
  return result;
}

Value probe(Context &c, const Value &field, const Call &call) {
  auto matched = matchArguments(c, call, {"p"}, 1);
  if (!matched)
    return {};
  if (anyField(call.arguments))
    return c.fail(call.range,
                  "a field is probed at a point, not at a field; a formula composes "
                  "fields: field(3)[] G(p) = F(U(p));",
                  call.arguments);
  Value point = coercePoint(c, call.arguments[0], field.type.dimension,
                            "the point at which " + c.text(field) + " is probed");
  if (!point)
    return {};
  Probe probe{call.range};
  c.calls.push_back({.call = &call, .isBuiltin = true, .isProbe = true});
  Value value = fieldAt(c, probe, *field.field, point.leaf());
  c.calls.pop_back();
  return value;
}

Value inside(Context &c, const Call &call) {
  const Value &field = call.arguments[1];
  if (!field.is(Kind::Field))
    return cannotApply(c, call, "it takes a point and then a field");
  Value point = coercePoint(c, call.arguments[0], field.type.dimension,
                            "the point tested against " + c.text(field));
  if (!point)
    return {};
  Emitter &b = c.b;
  ir::Value *result = b.boolean(true);
  for (const auto &[image, support] : field.field->domains) {
    ir::Values extents = gridExtents(c, image);
    for (auto [x, extent] :
         llvm::zip(worldToIndex(c, image, point.leaf()), llvm::reverse(extents))) {
      ir::Value *end = b.convert(b.sub(extent, b.i32(support)), c.aliases.real);
      result = b.both(result, b.both(b.lt(b.real(c.aliases.real, support - 1), x), b.lt(x, end)));
    }
  }
  return Value::of(result);
}

} // namespace dslc::checker

#include "ir/builder.h"

#include "ir/index/sizes.h"

namespace dslc::ir {

Values join(std::initializer_list<ValueRange> ranges) {
  Values all;
  for (ValueRange range : ranges)
    all.append(range.begin(), range.end());
  return all;
}

Values onDynamicAxes(const Type &type, ValueRange extents) {
  Values kept;
  for (auto [size, extent] : llvm::zip(type.shape, extents))
    if (size == dynamicExtent)
      kept.push_back(extent);
  return kept;
}

Regions regionsOf(std::unique_ptr<Block> first, std::unique_ptr<Block> second) {
  Regions regions;
  regions.push_back(std::move(first));
  if (second)
    regions.push_back(std::move(second));
  return regions;
}

std::unique_ptr<Block> Builder::makeBlock(llvm::ArrayRef<Type> arguments, Body body) {
  auto made = std::make_unique<Block>();
  for (const Type &type : arguments)
    made->addArgument(type);
  Location outer = location;
  open(*made);
  made->yields = body(made->arguments);
  close();
  location = outer;
  return made;
}

Values Builder::create(Opcode opcode, ValueRange operands, llvm::ArrayRef<Type> results,
                       Attributes attributes, Regions regions) {
  if (opcode == Opcode::Map)
    sizeElements(*this, *regions[0]);
  auto op = std::make_unique<Op>();
  op->opcode = opcode;
  op->operands.assign(operands.begin(), operands.end());
  op->attributes = std::move(attributes);
  op->location = location;
  for (const Type &type : results)
    op->addResult(type);
  for (auto &region : regions)
    op->addRegion(std::move(region));
  return insert(std::move(op));
}

Values Builder::insert(std::unique_ptr<Op> op) {
  return Values(block().append(std::move(op))->results.all());
}

Value *Builder::constant(Constant value) {
  Type type = value.type();
  return create(Opcode::Const, {}, {type}, {.constant = std::move(value)})[0];
}

Value *Builder::integer(Scalar scalar, int64_t value) {
  return constant(Constant::integer(scalar, value));
}

Value *Builder::real(Scalar scalar, double value) {
  return constant(Constant::real(scalar, value));
}

Value *Builder::undefined(const Type &type) { return create(Opcode::Undefined, {}, {type})[0]; }

Value *Builder::filled(ValueRange extents, Value *scalar) {
  return map(extents, [&](ValueRange) { return Values{scalar}; })[0];
}

Value *Builder::zerosLike(Value *value) {
  Values sizes = extents(value);
  Value *zeros = filled(sizes, constant(Constant::zeros(value->type.scalar)));
  return cast(zeros, value->type.withRole(Role::Data));
}

Value *Builder::apply(Opcode opcode, ValueRange operands, unsigned flags) {
  Type type = operands[opcode == Opcode::Select ? 1 : 0]->type;
  if (infoOf(opcode).traits & Compares)
    type.scalar = Scalar::Bool;
  return create(opcode, operands, {type}, {.flags = flags})[0];
}

Value *Builder::convert(Value *value, Scalar to, unsigned flags) {
  if (value->type.scalar == to)
    return value;
  return create(Opcode::Convert, {value}, {value->type.withScalar(to)}, {.flags = flags})[0];
}

Value *Builder::array(ValueRange parts) {
  return create(Opcode::Array, parts,
                {parts[0]->type.stacked({static_cast<int64_t>(parts.size())})})[0];
}

Value *Builder::assemble(ValueRange parts, llvm::ArrayRef<int64_t> shape) {
  if (shape.empty())
    return parts[0];
  size_t each = parts.size() / shape[0];
  Values rows;
  for (size_t start = 0; start < parts.size(); start += each)
    rows.push_back(assemble(parts.slice(start, each), shape.drop_front()));
  return array(rows);
}

Value *Builder::extract(Value *array, ValueRange indices) {
  if (indices.empty())
    return array;
  return create(Opcode::Extract, join({array, indices}),
                {array->type.element(static_cast<int>(indices.size()))})[0];
}

Value *Builder::update(Value *array, ValueRange indices, Value *part) {
  if (indices.empty())
    return part;
  return create(Opcode::Update, join({array, indices, part}), {array->type})[0];
}

Value *Builder::extent(Value *array, int axis) {
  if (array->type.shape[axis] != dynamicExtent)
    return i32(array->type.shape[axis]);
  return create(Opcode::Extent, {array}, {Scalar::I32}, {.axis = axis})[0];
}

Values Builder::extents(Value *array) {
  Values all;
  for (int axis = 0; axis < array->type.rank(); ++axis)
    all.push_back(extent(array, axis));
  return all;
}

Values Builder::dynamicExtents(Value *array) { return onDynamicAxes(array->type, extents(array)); }

Value *Builder::reshape(Value *array, llvm::ArrayRef<int64_t> shape, ValueRange dynamicExtents) {
  return create(Opcode::Reshape, join({array, dynamicExtents}),
                {Type(array->type.scalar, shape)})[0];
}

Value *Builder::cast(Value *array, const Type &type) {
  if (array->type == type)
    return array;
  Values dynamicExtents;
  for (int axis = 0; axis < type.rank(); ++axis)
    if (type.shape[axis] == dynamicExtent)
      dynamicExtents.push_back(extent(array, axis));
  return reshape(array, type.shape, dynamicExtents);
}

Value *Builder::append(Value *first, Value *second) {
  return create(Opcode::Append, {first, second},
                {first->type.element().stacked({dynamicExtent})})[0];
}

Values Builder::ifElse(Value *test, Arm then, Arm otherwise) {
  auto first = makeBlock({}, [&](ValueRange) { return then(); });
  auto second = makeBlock({}, [&](ValueRange) { return otherwise(); });
  Types types = typesOf(first->yields);
  return create(Opcode::If, {test}, types, {}, regionsOf(std::move(first), std::move(second)));
}

void Builder::ifThen(Value *test, llvm::function_ref<void()> then) {
  auto run = [&] {
    then();
    return Values();
  };
  ifElse(test, run, [] { return Values(); });
}

Values Builder::forLoop(Value *count, ValueRange initial, Body body) {
  Values operands = join({count, initial});
  return create(Opcode::For, operands, typesOf(initial), {},
                regionsOf(makeBlock(typesOf(operands), body)));
}

Values Builder::loop(Value *go, ValueRange initial, Body body) {
  Values operands = join({go, initial});
  Types types = typesOf(initial);
  return create(Opcode::Loop, operands, types, {}, regionsOf(makeBlock(types, body)));
}

Values Builder::map(ValueRange extents, Body body, Attributes attributes) {
  if (extents.empty())
    return body({});
  Values operands(extents);
  auto region = makeBlock(typesOf(operands), body);
  auto &combine = attributes.combine;
  combine.resize(region->yields.size(), combine.empty() ? Combine::Stack : combine.back());
  Shape axes;
  for (Value *extent : operands)
    axes.push_back(extent->integer().value_or(dynamicExtent));
  Types types = typesOf(region->yields);
  for (size_t i = 0; i < types.size(); ++i)
    if (combine[i] == Combine::Stack)
      types[i] = types[i].stacked(axes);
  return create(Opcode::Map, operands, types, std::move(attributes), regionsOf(std::move(region)));
}

Values Builder::reduce(Combine combine, ValueRange extents, Body body) {
  return map(extents, body, {.combine = {combine}});
}

Values Builder::accumulate(ValueRange initial, Body body) {
  Values operands(initial);
  Types accumulators;
  for (Value *array : operands)
    accumulators.push_back(array->type.withRole(Role::Accumulator));
  auto region = makeBlock(accumulators, body);
  Types types = typesOf(join({operands, region->yields}));
  return create(Opcode::Accumulate, operands, types, {}, regionsOf(std::move(region)));
}

void Builder::addAt(Value *accumulator, ValueRange indices, Value *part) {
  create(Opcode::AddAt, join({accumulator, indices, part}), {});
}

void Builder::storeAt(Value *accumulator, ValueRange indices, Value *part) {
  create(Opcode::StoreAt, join({accumulator, indices, part}), {});
}

Value *Builder::readAt(Value *accumulator, ValueRange indices) {
  return create(Opcode::ReadAt, join({accumulator, indices}), {accumulator->type.scalar})[0];
}

Value *Builder::untouched(Value *accumulator) {
  return create(Opcode::Untouched, accumulator, accumulator->type.withRole(Role::Data))[0];
}

Values Builder::scope(Body body) {
  auto region = makeBlock({Type().withRole(Role::Label)}, body);
  Types types = typesOf(region->yields);
  return create(Opcode::Scope, {}, types, {}, regionsOf(std::move(region)));
}

void Builder::leave(Value *label) { create(Opcode::Leave, {label}, {}); }

Value *Builder::variable(Value *initial) {
  return create(Opcode::Var, {initial}, {initial->type.withRole(Role::Variable)})[0];
}

Value *Builder::get(Value *variable) {
  return create(Opcode::Get, {variable}, {variable->type.withRole(Role::Data)})[0];
}

void Builder::set(Value *variable, Value *value) { create(Opcode::Set, {variable, value}, {}); }

Value *Builder::load(const Type &type, Value *pointer, Value *offset, ValueRange dynamicExtents,
                     unsigned flags) {
  return create(Opcode::Load, join({pointer, offset, dynamicExtents}), {type}, {.flags = flags})[0];
}

void Builder::store(Value *pointer, Value *offset, Value *value) {
  create(Opcode::Store, {pointer, offset, value}, {});
}

void Builder::check(Value *ok, std::string text, ValueRange scalars) {
  create(Opcode::Check, join({ok, scalars}), {}, {.text = std::move(text)});
}

void Builder::print(std::string text, ValueRange scalars) {
  create(Opcode::Print, scalars, {}, {.text = std::move(text)});
}

Values Builder::call(std::string symbol, ValueRange arguments, llvm::ArrayRef<Type> results) {
  return create(Opcode::Call, arguments, results, {.text = std::move(symbol)});
}

} // namespace dslc::ir

#include "passes/gpu/kernel_builder.h"

#include "passes/gpu/pointers.h"
#include "passes/heap.h"
#include "passes/lanes/lanes.h"
#include "passes/nests.h"
#include "passes/tile/steps.h"
#include "stdlib/runtime/abi.h"

namespace dslc::passes::gpu {

using namespace ir;

namespace {

/// Private arrays beyond this would leave a GPU's registers anyway.
constexpr int64_t mostPrivateBytes = 1024;

/// A GPU's compiler may fuse any product, or none. The source forbids that, and asks for these.
class ProductFuser : public Rewriter {
  void visit(const Op &op) override {
    for (size_t side = 0; op.opcode == Opcode::Add && side < 2; ++side) {
      const Op *product = op.operands[side]->definedBy(Opcode::Mul);
      if (!product || !product->has(Fusable) || !isFloat(op.result()->type.scalar))
        continue;
      std::string name = std::string("dsl_fused_") + nameOf(op.result()->type.scalar);
      return bind(op.results, call(name, lookup(join({product->operands, op.operands[1 - side]})),
                                   op.result()->type));
    }
    clone(op);
  }
};

} // namespace

Value *offsetOfWord(Builder &builder, size_t word, Scalar scalar) {
  return builder.i32(static_cast<int64_t>(word) * 8 / byteSize(scalar));
}

Value *offsetOfTotal(Builder &b, const Value *result, Value *group, Value *groups) {
  Value *word = b.add(b.mul(b.i64(result->position), b.convert(groups, Scalar::I64)),
                      b.convert(group, Scalar::I64));
  return b.mul(word, b.i64(8 / byteSize(result->type.scalar)));
}

Value *productOf(Builder &builder, ValueRange factors, Scalar scalar) {
  Value *product = builder.integer(scalar, 1);
  for (Value *factor : factors)
    product = builder.mul(product, builder.convert(factor, scalar));
  return product;
}

Value *piecesOf(Builder &b, Value *whole, Value *piece) {
  return b.add(b.div(b.sub(whole, b.i32(1)), piece), b.i32(1));
}

const Op *sumToStage(const Op &map) {
  for (Opcode opcode : {Opcode::Check, Opcode::Local, Opcode::Call, Opcode::Candidates})
    if (!map.results.empty() || contains(map.region(), opcode))
      return nullptr;
  const Op *sum = nullptr;
  for (const auto &op : map.region().ops) {
    if (effectsOf(*op) & Writes)
      break;
    auto isKnown = [&](const Value *extent) { return isKnownOutside(extent, map); };
    if (op->opcode == Opcode::Map && llvm::all_of(op->operands, isKnown) &&
        (!sum || workOf(*op) > workOf(*sum)))
      sum = op.get();
  }
  return sum;
}

DeviceKernel KernelBuilder::build() {
  kernel_.function = {.name = "element", .body = std::make_unique<Block>()};
  Block &body = *kernel_.function.body;
  open(body);
  for (Value **number : {&group_, &item_})
    *number = body.addArgument(Scalar::I32);
  for (Value **pointer : {&status_, &fault_, &scratch_})
    *pointer = body.addArgument(Scalar::Ptr);
  kernel_.shape.groupSize = groupSize_;
  kernel_.scratchBytes = host_.i64(0);
  forEachAccess(map_, [&](Value *pointer, bool writes) {
    for (Value *origin : writes ? originsOf(pointer, &map_) : Values())
      written_.insert(baseOf(origin));
  });
  for (Value *value : freeValues(map_.region()))
    bringIn(value);
  walk(map_.region(), [&](const Op &op) { prepare(op); });
  preparePool();
  run();
  close();

  Module module;
  Function &function = module.functions.emplace_back(std::move(kernel_.function));
  removeDeadCode(*function.body);
  scheduling::splitSums(function);
  lowerLanes(module, {});
  ProductFuser().rewrite(function);
  removeDeadCode(*function.body);
  kernel_.function = std::move(function);
  return std::move(kernel_);
}

void KernelBuilder::setGroups(Value *groups) {
  kernel_.groups = groups;
  if (map_.results.empty())
    return;
  Type words(Scalar::I64, {std::ssize(map_.results), dynamicExtent});
  kernel_.totals = host_.create(Opcode::Local, groups, {Scalar::Ptr}, {.type = words})[0];
  totals_ = buffer(kernel_.totals, true);
}

Values KernelBuilder::extentsOnHost(ValueRange extents) {
  Values values;
  for (Value *extent : extents)
    values.push_back(extent->integer() ? host_.i32(*extent->integer()) : host_.lookup(extent));
  return values;
}

Value *KernelBuilder::word(Value *ofHost, Type type) {
  kernel_.words.push_back(ofHost);
  return kernel_.function.body->addArgument(std::move(type));
}

Value *KernelBuilder::known(Value *ofHost) {
  if (ofHost->constant())
    return constant(*ofHost->constant());
  Value *&own = known_[ofHost];
  return own = own ? own : word(ofHost, ofHost->type);
}

Value *KernelBuilder::buffer(Value *ofHost, bool isWritten) {
  return word(host_.call("dsl_gpu_argument", {ofHost, host_.boolean(isWritten)}, {Scalar::I64})[0],
              Scalar::Ptr);
}

/// A GPU divides slowly, so the host works out a multiplier that is exact below 2^31.
Value *KernelBuilder::quotient(Value *number, Value *divisor) {
  if (divisor->constant())
    return convert(div(convert(number, Scalar::U32), integer(Scalar::U32, *divisor->integer())),
                   Scalar::I32);
  auto &[multiplier, shift] = reciprocals_[divisor];
  if (!multiplier) {
    Builder &h = host_;
    Value *bits = h.apply(Opcode::Log2, h.convert(h.max(divisor, h.i32(1)), Scalar::F64));
    shift = h.add(h.convert(h.apply(Opcode::Ceil, bits), Scalar::U64), h.integer(Scalar::U64, 31));
    Value *one = h.integer(Scalar::U64, 1), *whole = h.apply(Opcode::Shl, {one, shift});
    multiplier = h.convert(h.add(h.div(h.sub(whole, one), h.convert(divisor, Scalar::U64)), one),
                           Scalar::U32);
  }
  Value *product = mul(convert(convert(number, Scalar::U32), Scalar::U64),
                       convert(known(multiplier), Scalar::U64));
  return convert(apply(Opcode::Shr, {product, both(known(shift), integer(Scalar::U64, 63))}),
                 Scalar::I32);
}

Values KernelBuilder::unflatten(Value *number, ValueRange extents) {
  Values index(extents.size(), i32(0));
  size_t first = 0;
  while (first < extents.size() && extents[first]->integer() == 1)
    ++first;
  for (size_t axis = extents.size(); axis-- > first;) {
    index[axis] = number;
    if (axis > first) {
      number = quotient(number, extents[axis]);
      index[axis] = sub(index[axis], mul(number, known(extents[axis])));
    }
  }
  return index;
}

Value *KernelBuilder::moved(Value *pointer, Value *offset, Scalar scalar) {
  return create(Opcode::Address, {pointer, offset}, {Scalar::Ptr}, {.type = scalar})[0];
}

Value *KernelBuilder::scratch(Value *bytes, bool isOfGroup) {
  Builder &h = host_;
  bytes = h.min(h.max(bytes, h.i64(0)), h.i64(impossibleSize));
  bytes = h.both(h.add(bytes, h.i64(7)), h.i64(-8));
  Value *offset = known(kernel_.scratchBytes);
  if (!isOfGroup) {
    offset = add(offset, mul(convert(item_, Scalar::I64), known(bytes)));
    bytes = h.mul(bytes, h.i64(groupSize_));
  }
  kernel_.scratchBytes = h.min(h.add(kernel_.scratchBytes, bytes), h.i64(impossibleSize));
  return moved(scratch_, offset, Scalar::U8);
}

Value *KernelBuilder::privateArray(Scalar scalar, int64_t count) {
  return create(Opcode::Local, {}, {Scalar::Ptr}, {.type = Type(scalar, {count})})[0];
}

void KernelBuilder::bringIn(Value *value) {
  if (lookup(value) != value)
    return;
  if (value->constant() || value->definedBy(Opcode::Undefined) ||
      value->definedBy(Opcode::Address)) {
    for (Value *operand : value->op->operands)
      bringIn(operand);
    clone(*value->op);
  } else if (isPointer(value)) {
    bind(value, buffer(host_.lookup(value), written_.contains(value)));
  } else if (value->type.scalar != Scalar::Str) {
    bind(value, known(host_.lookup(value)));
  }
}

/// Binds, once for all elements, the pointers that need something of the host.
void KernelBuilder::prepare(const Op &op) {
  if (op.opcode == Opcode::Data)
    bind(op.result(),
         buffer(host_.create(Opcode::Data, {}, {Scalar::Ptr}, op.attributes)[0], false));
  if (op.opcode == Opcode::Candidates)
    bind(op.result(), scratch(host_.i64(DSL_GPU_QUERY_BYTES), false));
  if (op.opcode != Opcode::Local)
    return;
  const Type &type = *op.attributes.type;
  if (type.isStatic() && privateBytes_ + type.bytes() <= mostPrivateBytes &&
      isOnlyAccessed(op.result(), type.scalar) && mayBePrivate(op)) {
    privateBytes_ += type.bytes();
    privates_.insert(op.result());
    return;
  }
  Values extents;
  for (Value *extent : op.operands)
    extents.push_back(extent->constant() || isInside(extent, map_)
                          ? host_.i32(extent->integer().value_or(boundOf(extent)))
                          : host_.lookup(extent));
  bind(op.result(),
       scratch(byteCount(host_, type.scalar, allExtents(host_, type, extents)), isOfGroup(op)));
}

void KernelBuilder::visit(const Op &op) {
  switch (op.opcode) {
  case Opcode::Call:
    return op.results.empty() ? freeBlock(lookup(op.operands[0])) : bind(op.result(), takeBlock());
  case Opcode::Data:
  case Opcode::Release: return;
  case Opcode::Local:
    if (isPrivate(op.result()))
      places_[op.result()] = {clone(op)[0], i32(0)};
    return;
  case Opcode::Candidates: return search(op);
  case Opcode::Address:
    if (!places_.contains(op.operands[0]))
      break;
    places_[op.result()] = placeOf(op.operands[0], op.operands[1]);
    return;
  case Opcode::Load:
    return bind(op.result(),
                read(placeOf(op.operands[0], op.operands[1]), op.result()->type.scalar));
  case Opcode::Store:
  case Opcode::StoreAdd: return write(op);
  case Opcode::Copy: return copy(op);
  case Opcode::Check: return report(op);
  default: break;
  }
  clone(op);
  if (op.opcode == Opcode::Map)
    block().ops.back()->attributes.flags &= ~Threads;
}

KernelBuilder::Place KernelBuilder::advanced(Place place, Value *offset) {
  Scalar scalar = offset->type == place.offset->type ? offset->type.scalar : Scalar::I64;
  place.offset = place.offset->integer() == 0
                     ? offset
                     : add(convert(place.offset, scalar), convert(offset, scalar));
  return place;
}

KernelBuilder::Place KernelBuilder::placeOf(Value *pointer, Value *offset) {
  auto found = places_.find(pointer);
  return found == places_.end() ? Place{lookup(pointer), lookup(offset)}
                                : advanced(found->second, lookup(offset));
}

Values KernelBuilder::callHelper(const std::string &stem, Scalar scalar, ValueRange arguments,
                                 llvm::ArrayRef<Type> results) {
  return call("dsl_" + stem + "_" + nameOf(scalar), arguments, results);
}

void KernelBuilder::search(const Op &op) {
  constexpr size_t mostAxes = 3;
  Values point = lookup(op.operandsFrom(1));
  Value *axes = i32(std::ssize(point) - 1);
  point.insert(point.end() - 1, mostAxes + 1 - point.size(), point[0]);
  callHelper("search", point[0]->type.scalar,
             join({{lookup(op.operands[0]), lookup(op.result()), axes}, point}));
  places_[op.result()] = {lookup(op.result()), i32(0), &op};
}

Value *KernelBuilder::read(const Place &place, Scalar scalar) {
  if (!place.query)
    return load(scalar, place.array, place.offset);
  return callHelper(
      "found", place.query->operands[1]->type.scalar,
      {lookup(place.query->operands[0]), place.array, convert(place.offset, Scalar::I32)},
      {Scalar::I32})[0];
}

void KernelBuilder::scatter(Value *pointer, Value *offset, Value *amount) {
  Scalar scalar = amount->type.scalar;
  callHelper("scatter", scalar, {moved(pointer, offset, scalar), amount});
}

void KernelBuilder::write(const Op &op) {
  Place place = placeOf(op.operands[0], op.operands[1]);
  Value *value = lookup(op.operands[2]);
  auto isOutside = [&](Value *origin) { return !isInside(origin, map_); };
  if (op.opcode == Opcode::StoreAdd && !map_.has(Exclusive) &&
      llvm::any_of(originsOf(op.operands[0], &map_), isOutside))
    scatter(place.array, place.offset, value);
  else
    create(op.opcode, {place.array, place.offset, value}, {});
}

void KernelBuilder::copy(const Op &op) {
  CopyView<Value *> view(op.operands);
  Scalar scalar = op.attributes.type->scalar;
  Place to = placeOf(view.to, view.toOffset), from = placeOf(view.from, view.fromOffset);
  Value *count = lookup(view.count), *isBackwards = boolean(false);
  if (to.array == from.array)
    isBackwards = lt(convert(from.offset, Scalar::I64), convert(to.offset, Scalar::I64));
  else if (!places_.contains(view.to) && !places_.contains(view.from))
    isBackwards = lt(moved(from.array, from.offset, scalar), moved(to.array, to.offset, scalar));
  Value *last = sub(count, integer(count->type.scalar, 1));
  forLoop(count, {}, [&](ValueRange turn) {
    Value *step = select(isBackwards, sub(last, turn[0]), turn[0]);
    Value *value = read(advanced(from, step), scalar);
    store(to.array, advanced(to, step).offset, value);
    return Values();
  });
}

void KernelBuilder::report(const Op &op) {
  ifThen(invert(lookup(op.operands[0])), [&] {
    store(fault_, i32(0), i64(std::ssize(kernel_.checks)));
    int words = 1;
    for (Value *scalar : op.operandsFrom(1))
      if (!isKnownOutside(scalar, map_))
        store(fault_, offsetOfWord(*this, words++, scalar->type.scalar), lookup(scalar));
    kernel_.shape.faultWords = std::max(kernel_.shape.faultWords, words);
    call("dsl_fail", status_);
  });
  kernel_.checks.push_back(&op);
}

void KernelBuilder::rejoin() {
  if (!kernel_.checks.empty())
    call("dsl_rejoin", {});
}

} // namespace dslc::passes::gpu

#include "passes/gpu/kernel.h"

#include "ir/analysis.h"
#include "passes/gpu/pointers.h"
#include "passes/heap.h"
#include "passes/lanes/lanes.h"
#include "passes/nests.h"
#include "stdlib/runtime/abi.h"

#include <llvm/ADT/DenseSet.h>

namespace dslc::passes::gpu {

using namespace ir;

namespace {

/// Private arrays beyond this would leave a GPU's registers anyway.
constexpr int64_t mostPrivateBytes = 1024;
/// With more, too few items would run at once.
constexpr double mostScratchBytes = 256 << 10;
/// OpenCL promises a kernel 1024 bytes of arguments.
constexpr size_t mostBuffers = 120;

bool isKnownOutside(const Value *value, const Op &map) {
  return value->constant() || !isInside(value, map);
}

/// With the most that they can be, for extents that differ between elements, and 1 for the others.
double knownBytesOf(const Op &local, const Op &map) {
  double bytes = byteSize(local.attributes.type->scalar);
  for (int64_t extent : local.attributes.type->shape)
    bytes *= static_cast<double>(extent == dynamicExtent ? 1 : extent);
  for (const Value *extent : local.operands)
    bytes *= isKnownOutside(extent, map) ? 1 : static_cast<double>(boundOf(extent));
  return bytes;
}

std::string obstacleIn(const Op &op, const Op &map) {
  auto isString = [](const Value *value) {
    return value->type.scalar == Scalar::Str && !value->constant();
  };
  if (op.opcode == Opcode::Print)
    return "it prints";
  if (op.opcode == Opcode::Call && op.has(Extern))
    return "it calls an extern function";
  if (isCallOf(op, "dsl_sort"))
    return "it sorts";
  bool takesString =
      op.opcode != Opcode::Check && llvm::any_of(op.operands, [](const Value *value) {
        return value->type.scalar == Scalar::Str;
      });
  if (takesString || llvm::any_of(op.results, isString))
    return "it works on strings";
  if (op.opcode == Opcode::Call || (op.opcode == Opcode::Load && isPointer(op.result())) ||
      (op.opcode == Opcode::Store && isPointer(op.operands[2])))
    return "its elements own memory of a size that varies";
  if (op.opcode == Opcode::Local && knownBytesOf(op, map) > mostScratchBytes)
    return "each element may need a large array";
  if (op.opcode == Opcode::StoreAdd && !map.has(Exclusive) &&
      byteSize(op.operands[2]->type.scalar) < 4)
    return "it scatters narrow integers";
  if (op.opcode == Opcode::Candidates && !isOnlyAccessed(op.result(), Scalar::I32))
    return "it keeps a list of neighbours";
  return "";
}

/// A GPU's compiler may fuse any product, or none. The source forbids that, and asks for these.
class ProductFuser : public Rewriter {
  void visit(const Op &op) override {
    for (size_t side = 0; op.opcode == Opcode::Add && side < 2; ++side) {
      const Op *product = op.operands[side]->definedBy(Opcode::Mul);
      if (!product || !product->has(Fusable) || !isFloat(op.result()->type.scalar))
        continue;
      std::string name = std::string("dsl_fused_") + nameOf(op.result()->type.scalar);
      return bind(op.results,
                  create(Opcode::Call, lookup(join({product->operands, op.operands[1 - side]})),
                         op.result()->type, {.flags = Extern, .text = name}));
    }
    clone(op);
  }
};

class KernelBuilder : public Rewriter {
public:
  KernelBuilder(Rewriter &host, const Op &map) : host_(host), map_(map) {}

  DeviceKernel run(const Shares &shares) {
    auto body = std::make_unique<Block>();
    open(*body);
    Value *item = body->addArgument(Scalar::I32);
    for (Value **pointer : {&words_, &fault_, &scratch_})
      *pointer = body->addArgument(Scalar::Ptr);
    kernel_.scratchBytes = host_.i64(0);
    forEachAccess(map_, [&](Value *pointer, bool writes) {
      for (Value *origin : writes ? originsOf(pointer, &map_) : Values())
        written_.insert(baseOf(origin));
    });
    for (Value *value : usedValues(map_))
      bringIn(value);
    walk(map_.region(), [&](const Op &op) { prepare(op); });
    if (map_.results.empty())
      runElement(item);
    else
      runShare(item, shares);
    close();
    kernel_.function = {.name = "element", .body = std::move(body)};
    return std::move(kernel_);
  }

private:
  /// OpenCL 1.2 has no pointer that may be private or global, so a private array is only indexed.
  /// So are a query's candidates, which are found as they are read.
  struct Place {
    Value *array, *offset;
    const Op *query = nullptr;
  };

  Value *word(Value *ofHost) {
    kernel_.words.push_back(ofHost);
    return load(ofHost->type, words_,
                offsetOfWord(*this, kernel_.words.size(), ofHost->type.scalar));
  }

  Value *moved(Value *pointer, Value *offset, Scalar scalar) {
    return create(Opcode::Address, {pointer, offset}, {Scalar::Ptr}, {.type = scalar})[0];
  }

  Value *buffer(Value *ofHost, bool isWritten) {
    Value *offset =
        host_.call("dsl_gpu_argument", {ofHost, host_.boolean(isWritten)}, {Scalar::I64})[0];
    return moved(block().addArgument(Scalar::Ptr), word(offset), Scalar::U8);
  }

  Value *scratch(Value *bytes) {
    Value *room = moved(scratch_, word(kernel_.scratchBytes), Scalar::U8);
    bytes = host_.min(host_.max(bytes, host_.i64(0)), host_.i64(impossibleSize));
    kernel_.scratchBytes = host_.min(
        host_.add(kernel_.scratchBytes, host_.both(host_.add(bytes, host_.i64(7)), host_.i64(-8))),
        host_.i64(impossibleSize));
    return room;
  }

  void bringIn(Value *value) {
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
      bind(value, word(host_.lookup(value)));
    }
  }

  /// Binds, once for all elements, the pointers that need something of the host.
  void prepare(const Op &op) {
    if (op.opcode == Opcode::Data)
      bind(op.result(),
           buffer(host_.create(Opcode::Data, {}, {Scalar::Ptr}, op.attributes)[0], false));
    if (op.opcode == Opcode::Candidates)
      bind(op.result(), scratch(host_.i64(DSL_GPU_QUERY_BYTES)));
    if (op.opcode != Opcode::Local)
      return;
    const Type &type = *op.attributes.type;
    if (type.isStatic() && privateBytes_ + type.bytes() <= mostPrivateBytes &&
        isOnlyAccessed(op.result(), type.scalar)) {
      privateBytes_ += type.bytes();
      return;
    }
    Values extents;
    for (Value *extent : op.operands)
      extents.push_back(extent->constant() || isInside(extent, map_)
                            ? host_.i32(extent->integer().value_or(boundOf(extent)))
                            : host_.lookup(extent));
    bind(op.result(), scratch(byteCount(host_, type.scalar, allExtents(host_, type, extents))));
    inScratch_.insert(&op);
  }

  Values runElement(Value *number) {
    Values index = lookup(map_.operands);
    for (size_t axis = index.size(); axis-- > 1;) {
      Value *extent = std::exchange(index[axis], rem(number, index[axis]));
      number = div(number, extent);
    }
    index[0] = number;
    return inlineBlock(map_.region(), index);
  }

  void runShare(Value *item, const Shares &shares) {
    Value *length = word(shares.length), *first = mul(item, length);
    Attributes attributes{.flags = Unsplit, .combine = map_.attributes.combine};
    Values totals = map(
        min(length, sub(word(shares.count), first)),
        [&](ValueRange step) { return runElement(add(first, step[0])); }, attributes);
    for (auto [array, total] : llvm::zip(shares.totals, totals))
      store(buffer(array, true), item, total);
  }

  void visit(const Op &op) override {
    switch (op.opcode) {
    case Opcode::Data:
    case Opcode::Release: return;
    case Opcode::Local:
      if (!inScratch_.contains(&op))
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

  Place advanced(Place place, Value *offset) {
    Scalar scalar = offset->type == place.offset->type ? offset->type.scalar : Scalar::I64;
    place.offset = place.offset->integer() == 0
                       ? offset
                       : add(convert(place.offset, scalar), convert(offset, scalar));
    return place;
  }

  Place placeOf(Value *pointer, Value *offset) {
    auto found = places_.find(pointer);
    return found == places_.end() ? Place{lookup(pointer), lookup(offset)}
                                  : advanced(found->second, lookup(offset));
  }

  Values callHelper(const std::string &name, Scalar scalar, ValueRange arguments,
                    llvm::ArrayRef<Type> results = {}) {
    return create(Opcode::Call, arguments, results,
                  {.flags = Extern, .text = name + nameOf(scalar)});
  }

  void search(const Op &op) {
    constexpr size_t mostAxes = 3;
    Values point = lookup(op.operandsFrom(1));
    point.insert(point.end() - 1, mostAxes + 1 - point.size(), point[0]);
    callHelper("dsl_search_", point[0]->type.scalar,
               join({lookup(op.operands[0]), lookup(op.result()), point}));
    places_[op.result()] = {lookup(op.result()), i32(0), &op};
  }

  Value *read(const Place &place, Scalar scalar) {
    if (!place.query)
      return load(scalar, place.array, place.offset);
    return callHelper(
        "dsl_found_", place.query->operands[1]->type.scalar,
        {lookup(place.query->operands[0]), place.array, convert(place.offset, Scalar::I32)},
        {Scalar::I32})[0];
  }

  bool isShared(Value *pointer) const {
    return llvm::any_of(originsOf(pointer, &map_),
                        [&](Value *origin) { return !isInside(origin, map_); });
  }

  void write(const Op &op) {
    Place place = placeOf(op.operands[0], op.operands[1]);
    Value *value = lookup(op.operands[2]);
    Scalar scalar = value->type.scalar;
    if (op.opcode == Opcode::StoreAdd && !map_.has(Exclusive) && isShared(op.operands[0]))
      callHelper("dsl_scatter_", scalar, {moved(place.array, place.offset, scalar), value});
    else
      create(op.opcode, {place.array, place.offset, value}, {});
  }

  void copy(const Op &op) {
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

  void report(const Op &op) {
    ifThen(invert(lookup(op.operands[0])), [&] {
      store(fault_, i32(0), i64(std::ssize(kernel_.checks)));
      int64_t words = 1;
      for (Value *scalar : op.operandsFrom(1))
        if (isReported(scalar, map_))
          store(fault_, offsetOfWord(*this, words++, scalar->type.scalar), lookup(scalar));
      kernel_.faultWords = std::max(kernel_.faultWords, words);
      check(boolean(false), "");
    });
    kernel_.checks.push_back(&op);
  }

  Rewriter &host_;
  const Op &map_;
  DeviceKernel kernel_;
  Value *words_ = nullptr, *fault_ = nullptr, *scratch_ = nullptr;
  int64_t privateBytes_ = 0;
  llvm::DenseSet<const Value *> written_;
  llvm::DenseSet<const Op *> inScratch_;
  llvm::DenseMap<const Value *, Place> places_;
};

} // namespace

std::string obstacleTo(const Op &map) {
  std::string obstacle;
  llvm::DenseSet<Value *> buffers;
  walk(map.region(), [&](const Op &op) {
    if (obstacle.empty())
      obstacle = obstacleIn(op, map);
    if (op.opcode == Opcode::Data)
      buffers.insert(op.result());
  });
  for (Value *value : freeValues(map.region()))
    if (isPointer(value))
      buffers.insert(baseOf(value));
  return obstacle.empty() && buffers.size() + map.results.size() > mostBuffers
             ? "it uses too many arrays"
             : obstacle;
}

bool isReported(const Value *scalar, const Op &map) { return !isKnownOutside(scalar, map); }

Value *offsetOfWord(Builder &builder, size_t word, Scalar scalar) {
  return builder.i32(static_cast<int64_t>(word) * 8 / byteSize(scalar));
}

DeviceKernel buildKernel(Rewriter &host, const Op &map, const Shares &shares) {
  DeviceKernel kernel = KernelBuilder(host, map).run(shares);
  Module module;
  Function &function = module.functions.emplace_back(std::move(kernel.function));
  lowerLanes(module, {});
  ProductFuser().rewrite(function);
  removeDeadCode(*function.body);
  kernel.function = std::move(function);
  return kernel;
}

} // namespace dslc::passes::gpu

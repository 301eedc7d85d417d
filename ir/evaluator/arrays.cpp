#include "ir/evaluator/machine.h"

#include <cmath>
#include <new>

namespace dslc::ir::eval {
namespace {

using Kind = Failure::Kind;

constexpr int64_t bytesPerStep = 4;
/// Making an array takes about this many steps, whatever its size.
constexpr int64_t allocationSteps = 16;

void copyBytes(std::byte *to, const std::byte *from, size_t count) {
  if (count > 0)
    std::memcpy(to, from, count);
}

/// One scalar of a map's reduction. Floats add up in double precision, with the rounding errors
/// kept apart, which is more accurate than any order that compiled code may choose.
struct Reduction {
  uint64_t bits = 0;
  double sum = 0;
  double lost = 0;

  void add(double term) {
    double next = sum + term;
    lost += std::abs(sum) >= std::abs(term) ? (sum - next) + term : (term - next) + sum;
    sum = next;
  }
  double total() const { return std::isfinite(sum) ? sum + lost : sum; }
};

/// One result of a map, while its elements come in.
class MapResult {
public:
  MapResult(Combine combine, const Type &element, Constant room)
      : value(std::move(room)), combine_(combine), scalar_(element.scalar),
        elementBytes_(element.bytes()) {
    if (combine == Combine::Stack)
      next_ = value.mutableData();
    else
      reductions_.assign(element.count(), {identityOf(combine, scalar_).bits()});
  }

  void add(const std::byte *element) {
    if (combine_ == Combine::Stack) {
      copyBytes(next_, element, elementBytes_);
      next_ += elementBytes_;
      return;
    }
    int64_t index = 0;
    for (Reduction &reduction : reductions_) {
      uint64_t term = loadBits(element, index++, scalar_);
      if (addsFloats())
        reduction.add(realOf(term, scalar_));
      else
        reduction.bits =
            ScalarOperation{opcodeOf(combine_), scalar_, scalar_}(reduction.bits, term);
    }
  }

  void finish() {
    for (auto [index, reduction] : llvm::enumerate(reductions_)) {
      Constant total = Constant::fromBits(scalar_, addsFloats() ? bitsOf(reduction.total(), scalar_)
                                                                : reduction.bits);
      if (value.type().isArray())
        value.set(static_cast<int64_t>(index), total);
      else
        value = total;
    }
  }

  int64_t stepsPerElement() const { return static_cast<int64_t>(reductions_.size()); }

  Constant value;

private:
  bool addsFloats() const { return combine_ == Combine::Add && isFloat(scalar_); }

  Combine combine_;
  Scalar scalar_;
  size_t elementBytes_;
  std::byte *next_ = nullptr;
  llvm::SmallVector<Reduction, 1> reductions_;
};

} // namespace

std::shared_ptr<std::byte[]> Machine::allocate(const Type &type, int64_t copies) {
  int64_t bytes = 0;
  std::byte *data = nullptr;
  if (!__builtin_mul_overflow(type.count(), copies * byteSize(type.scalar), &bytes)) {
    spend(allocationSteps + bytes / bytesPerStep);
    data = new (std::nothrow) std::byte[bytes];
  }
  if (!data)
    fail(Kind::Budget, "an array of type " + type.text() + " is too large to make");
  return std::shared_ptr<std::byte[]>(data);
}

std::byte *Machine::writable(Array &array) {
  const std::byte *before = array.value.data();
  std::byte *data = array.value.mutableData();
  if (data != before) {
    array.capacity = 0;
    spend(allocationSteps + static_cast<int64_t>(array.value.byteCount()) / bytesPerStep);
  }
  return data;
}

int64_t Machine::offsetOf(const Type &type, llvm::ArrayRef<Slot> indices) {
  const Shape &shape = type.shape;
  // Unsigned, since the extents of an empty array may have a product that overflows.
  uint64_t offset = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    offset *= shape[axis];
    if (axis >= indices.size())
      continue;
    int64_t index = integer(indices[axis]);
    if (index < 0 || index >= shape[axis])
      fail(Kind::Fault, "index " + llvm::Twine(index) + " is out of range for an axis of length " +
                            llvm::Twine(shape[axis]));
    offset += index;
  }
  return static_cast<int64_t>(offset);
}

int64_t Machine::partSize(const Instruction &instruction, const Constant &whole) {
  Slot part = instruction.operands.back();
  if (!part.isArray)
    return 1;
  const Type &type = array(part).type();
  Type place = whole.type().element(static_cast<int>(instruction.operands.size()) - 2);
  if (type != place)
    fail(Kind::Fault, "a part of type " + type.text() + " stands for one of type " + place.text());
  return type.count();
}

void Machine::makeUndefined(const Instruction &instruction) {
  Type type = instruction.op->result()->type;
  std::replace(type.shape.begin(), type.shape.end(), dynamicExtent, int64_t{0});
  if (type.isArray())
    allocate(type); // pays for it, or finds it too large
  write(instruction.results[0], Constant::zeros(type));
}

void Machine::makeArray(const Instruction &instruction) {
  const Type &type = instruction.op->result()->type;
  Constant made = Constant::array(type, allocate(type));
  size_t partBytes = made.byteCount() / instruction.operands.size();
  std::byte *next = made.mutableData();
  for (Slot part : instruction.operands) {
    copyBytes(next, bytesOf(part), partBytes);
    next += partBytes;
  }
  arrays_[instruction.results[0].number] = {std::move(made)};
}

void Machine::extract(const Instruction &instruction) {
  auto indices = llvm::ArrayRef(instruction.operands).drop_front();
  Slot result = instruction.results[0];
  if (indices.empty())
    return assign(result, instruction.operands[0]);
  const Constant &whole = array(instruction.operands[0]);
  int64_t offset = offsetOf(whole.type(), indices);
  if (result.isArray)
    write(result, whole.view(offset, whole.type().element(static_cast<int>(indices.size()))));
  else
    bits(result) = loadBits(whole.data(), offset, whole.type().scalar);
}

void Machine::update(const Instruction &instruction) {
  llvm::ArrayRef<Slot> in = instruction.operands;
  if (in.size() == 2)
    return assign(instruction.results[0], in[1]);
  Array whole = take(in[0]);
  int64_t offset = offsetOf(whole.value.type(), in.drop_front().drop_back());
  int64_t size = byteSize(whole.value.type().scalar);
  int64_t partBytes = partSize(instruction, whole.value) * size;
  spend(partBytes / bytesPerStep);
  copyBytes(writable(whole) + offset * size, bytesOf(in.back()), partBytes);
  arrays_[instruction.results[0].number] = std::move(whole);
}

void Machine::addAt(const Instruction &instruction) {
  llvm::ArrayRef<Slot> in = instruction.operands;
  Scalar scalar = instruction.op->operands[0]->type.scalar;
  ScalarOperation add{Opcode::Add, scalar, scalar};
  bool stores = instruction.opcode == Opcode::StoreAt;
  if (!in[0].isArray) {
    bits(in[0]) = stores ? bits(in[1]) : add(bits(in[0]), bits(in[1]));
    return;
  }
  Array &totals = arrays_[in[0].number];
  int64_t offset = offsetOf(totals.value.type(), in.drop_front().drop_back());
  int64_t count = partSize(instruction, totals.value);
  spend(count + 4);
  int64_t size = byteSize(scalar);
  std::byte *place = writable(totals) + offset * size;
  if (stores)
    return copyBytes(place, bytesOf(in.back()), count * size);
  for (int64_t i = 0; i < count; ++i) {
    uint64_t sum = add(loadBits(place, i, scalar), loadBits(bytesOf(in.back()), i, scalar));
    std::memcpy(place + i * size, &sum, size);
  }
}

void Machine::reshape(const Instruction &instruction) {
  Type type = instruction.op->result()->type;
  const Slot *next = instruction.operands.begin() + 1;
  bool isValid = true;
  for (int64_t &extent : type.shape) {
    if (extent == dynamicExtent)
      extent = integer(*next++);
    isValid &= extent >= 0;
  }
  Slot from = instruction.operands[0];
  Slot to = instruction.results[0];
  Array source = from.isArray ? take(from) : Array{Constant::zeros(Type(type.scalar, {1}))};
  if (!from.isArray)
    source.value.set(0, read(from, type.scalar));
  isValid &= !instruction.op->has(Cast) || type == source.value.type();
  if (!isValid || type.count() != source.value.type().count())
    fail(Kind::Fault, "cannot reshape " + source.value.type().text() + " to " + type.text());
  write(to, source.value.view(0, std::move(type)));
  if (to.isArray)
    arrays_[to.number].capacity = source.capacity;
}

void Machine::append(const Instruction &instruction) {
  Array joined = take(instruction.operands[0]);
  const Constant &tail = array(instruction.operands[1]);
  const Type &head = joined.value.type();
  Type type = head.shape[0] == 0 ? tail.type() : head;
  if (tail.type().shape[0] > 0 && tail.type().element() != type.element())
    fail(Kind::Fault, "cannot join " + head.text() + " and " + tail.type().text());
  type.shape[0] = head.shape[0] + tail.type().shape[0];
  if (type.shape[0] > INT32_MAX)
    fail(Kind::Budget, "an array of type " + type.text() + " is too large to make");
  size_t headBytes = joined.value.byteCount();
  size_t bytes = headBytes + tail.byteCount();
  if (bytes <= joined.capacity)
    writable(joined);
  if (bytes <= joined.capacity) {
    joined.value = joined.value.view(0, std::move(type));
  } else {
    Constant grown = Constant::array(type, allocate(type, 2));
    copyBytes(grown.mutableData(), joined.value.data(), headBytes);
    joined = {std::move(grown), 2 * bytes};
  }
  spend(allocationSteps + static_cast<int64_t>(tail.byteCount()) / bytesPerStep);
  copyBytes(joined.value.mutableData() + headBytes, tail.data(), tail.byteCount());
  arrays_[instruction.results[0].number] = std::move(joined);
}

void Machine::toBytes(const Instruction &instruction) {
  const std::string *text = std::bit_cast<const std::string *>(bits(instruction.operands[0]));
  Type type(Scalar::U8, {static_cast<int64_t>(text->size())});
  std::shared_ptr<std::byte[]> data = allocate(type);
  std::memcpy(data.get(), text->data(), text->size());
  write(instruction.results[0], Constant::array(type, std::move(data)));
}

void Machine::fromBytes(const Instruction &instruction) {
  const Constant &bytes = array(instruction.operands[0]);
  // A string is never freed, so it costs more than an array.
  spend(8 * allocationSteps + static_cast<int64_t>(bytes.byteCount()));
  write(instruction.results[0],
        Constant::string({reinterpret_cast<const char *>(bytes.data()), bytes.byteCount()}));
}

void Machine::runMap(const Instruction &instruction) {
  const Op &op = *instruction.op;
  const Routine &body = instruction.regions[0];
  Shape extents;
  for (Slot extent : instruction.operands) {
    extents.push_back(integer(extent));
    if (extents.back() < 0)
      fail(Kind::Fault, "the extent " + llvm::Twine(extents.back()) + " is negative");
  }
  // The map's own extents are followed by the dynamic ones of its elements.
  Types elements = typesOf(op.region().yields);
  const int64_t *next = extents.begin() + op.operands.size();
  for (Type &element : elements)
    for (int64_t &extent : element.shape)
      extent = extent == dynamicExtent ? *next++ : extent;
  extents.truncate(op.operands.size());
  int64_t count = Type(Scalar::Bool, extents).count();
  foresee(count, body);

  llvm::SmallVector<MapResult, 2> results;
  int64_t reductionSteps = 0;
  spend(allocationSteps);
  for (auto [combine, element] : llvm::zip(op.attributes.combine, elements)) {
    Type type = combine == Combine::Stack ? element.stacked(extents) : element;
    Constant room = type.isArray() ? Constant::array(type, allocate(type)) : Constant();
    if (combine != Combine::Stack)
      spend(element.count() * static_cast<int64_t>(sizeof(Reduction)) / bytesPerStep);
    reductionSteps += results.emplace_back(combine, element, std::move(room)).stepsPerElement();
  }

  for (Slot index : body.arguments)
    bits(index) = 0;
  for (int64_t done = 0; done < count; ++done) {
    run(body);
    spend(reductionSteps);
    for (size_t i = 0; i < results.size(); ++i)
      results[i].add(bytesOf(body.yields[i]));
    for (size_t axis = extents.size(); axis-- > 0;) {
      Slot index = body.arguments[axis];
      if (static_cast<int64_t>(++bits(index)) < extents[axis])
        break;
      bits(index) = 0;
    }
  }
  for (auto [slot, result] : llvm::zip(instruction.results, results)) {
    result.finish();
    write(slot, result.value);
  }
}

} // namespace dslc::ir::eval

#include "frontend/check/types.h"

#include <functional>
#include <llvm/ADT/STLExtras.h>

namespace dslc::checker {

Type Type::tensor(Scalar scalar, llvm::ArrayRef<int64_t> shape) {
  return {.kind = Kind::Tensor, .scalar = scalar, .shape = ir::Shape(shape)};
}

Type Type::sequence(Type element, int64_t length) {
  return {.kind = Kind::Sequence, .length = length, .parts = {std::move(element)}};
}

Type Type::image(Scalar scalar, int dimension, llvm::ArrayRef<int64_t> shape) {
  return {.kind = Kind::Image, .scalar = scalar, .dimension = dimension, .shape = ir::Shape(shape)};
}

Type Type::field(int continuity, int dimension, Type value) {
  return {.kind = Kind::Field,
          .dimension = dimension,
          .continuity = continuity,
          .parts = {std::move(value)}};
}

bool Type::isNumericTensor() const { return is(Kind::Tensor) && isNumeric(scalar); }

bool Type::isImageList() const { return is(Kind::Struct) && structure->listed; }

llvm::ArrayRef<Type> Type::members() const { return structure ? structure->members : parts; }

bool Type::holds(Kind other) const {
  if (is(other))
    return true;
  return !is(Kind::Handle) &&
         llvm::any_of(members(), [&](const Type &member) { return member.holds(other); });
}

bool Type::holdsDynamicSequence() const {
  if (isDynamicSequence())
    return true;
  return !is(Kind::Handle) &&
         llvm::any_of(members(), [](const Type &member) { return member.holdsDynamicSequence(); });
}

bool Type::hasSizes() const {
  if (llvm::any_of(sizes.ofAxis, [](const ir::Value *size) { return size != nullptr; }))
    return true;
  return !is(Kind::Handle) && llvm::any_of(members(), std::mem_fn(&Type::hasSizes));
}

Type Type::withoutSizes() const {
  Type type = *this;
  type.sizes = {};
  if (isData())
    for (Type &part : type.parts)
      part = part.withoutSizes();
  return type;
}

bool Type::isValueType() const {
  return isData() && !holds(Kind::Image) && !holds(Kind::Handle) && !holds(Kind::Tuple);
}

size_t Type::leafCount() const {
  switch (kind) {
  case Kind::Tensor:
  case Kind::Handle: return 1;
  case Kind::Image: return ImageLeafCount;
  case Kind::Sequence:
  case Kind::Struct:
  case Kind::Tuple: return firstLeafOf(members().size());
  default: return 0;
  }
}

size_t Type::firstLeafOf(size_t member) const {
  size_t count = 0;
  for (const Type &earlier : members().take_front(member))
    count += earlier.leafCount();
  return count;
}

std::optional<size_t> Structure::find(std::string_view member) const {
  auto found = llvm::find(names, member);
  if (found == names.end())
    return std::nullopt;
  return found - names.begin();
}

Type elementTypeOf(const Type &type) {
  if (type.is(Kind::Sequence) || type.is(Kind::Field) || type.is(Kind::TypeName))
    return elementTypeOf(type.element());
  return type.is(Kind::Tensor) || type.is(Kind::Image) ? Type::tensor(type.scalar) : type;
}

bool coercesTo(Scalar from, Scalar to) {
  if (from == to)
    return true;
  if (ir::isFloat(to))
    return ir::isInteger(from) || ir::isHalf(from) || from == Scalar::F32;
  return ir::isInteger(from) && ir::isInteger(to) && ir::byteSize(to) > ir::byteSize(from) &&
         (ir::isSigned(to) || ir::isUnsigned(from));
}

bool isStatic(llvm::ArrayRef<int64_t> shape) {
  return !llvm::is_contained(shape, ir::dynamicExtent);
}

bool canAgree(llvm::ArrayRef<int64_t> a, llvm::ArrayRef<int64_t> b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](int64_t x, int64_t y) {
    return x == y || x == ir::dynamicExtent || y == ir::dynamicExtent;
  });
}

ir::Shape shapeOf(ir::ValueRange extents) {
  ir::Shape shape;
  for (const ir::Value *extent : extents)
    shape.push_back(extent->integer().value_or(ir::dynamicExtent));
  return shape;
}

int64_t countOf(llvm::ArrayRef<int64_t> shape) { return ir::Type(Scalar::Bool, shape).count(); }

const char *sizedName(Scalar scalar) {
  static constexpr const char *names[] = {"bool",     "int8",    "int16",   "int32",  "int64",
                                          "uint8",    "uint16",  "uint32",  "uint64", "float16",
                                          "bfloat16", "float32", "float64", "string", "pointer"};
  return names[static_cast<int>(scalar)];
}

ir::Types Aliases::leavesOf(const Type &type) const {
  if (type.is(Kind::Tensor))
    return {ir::Type(type.scalar, type.shape)};
  if (type.is(Kind::Handle))
    return {Scalar::I32};
  if (type.is(Kind::Image)) {
    int64_t d = type.dimension;
    ir::Type sample(type.scalar, type.shape);
    return {sample.stacked(ir::Shape(d, ir::dynamicExtent)),
            ir::Type(Scalar::F64, {d}),
            ir::Type(Scalar::F64, {d, d}),
            ir::Type(real, {d, d}),
            ir::Type(real, {d}),
            Scalar::I32,
            sample};
  }
  ir::Types leaves;
  if (type.isData())
    for (const Type &member : type.members())
      for (const ir::Type &leaf : leavesOf(member))
        leaves.push_back(type.is(Kind::Sequence) ? leaf.stacked({type.length}) : leaf);
  return leaves;
}

static std::string lengthText(const Type &sequence) {
  return sequence.isDynamicSequence() ? "[]" : shapeText({sequence.length});
}

std::string Aliases::text(const Type &type) const {
  std::string scalar = type.scalar == integer ? "int"
                       : type.scalar == real  ? "real"
                                              : sizedName(type.scalar);
  std::string elements = type.scalar == real ? "" : "<" + scalar + ">";
  std::string dimension = "(" + std::to_string(type.dimension) + ")";
  std::string continuity =
      type.continuity == infiniteContinuity ? "" : "#" + std::to_string(type.continuity);
  switch (type.kind) {
  case Kind::Error:
  case Kind::Unknown: return "?";
  case Kind::Void: return "void";
  case Kind::Tensor: return type.isScalar() ? scalar : "tensor" + elements + shapeText(type.shape);
  case Kind::Sequence:
    return type.element().is(Kind::Unknown) ? "{}" : text(type.element()) + lengthText(type);
  case Kind::Struct:
  case Kind::Handle:
    return type.isImageList() ? text(*type.structure->listed) + "[]" : type.structure->name;
  case Kind::Tuple: {
    std::string members;
    for (const Type &member : type.parts)
      members += (members.empty() ? "" : ", ") + text(member);
    return "(" + members + ")";
  }
  case Kind::Image: return "image" + elements + dimension + shapeText(type.shape);
  case Kind::Field: {
    const Type &value = type.element();
    bool isPlain = value.is(Kind::Tensor) && value.scalar == real;
    return "field" + continuity + dimension +
           (isPlain ? shapeText(value.shape) : " of " + text(value));
  }
  case Kind::Kernel: return "kernel" + continuity;
  case Kind::Function: return "a function";
  case Kind::TypeName: return "the type " + text(type.element());
  case Kind::Module: return "a module";
  }
  return {};
}

std::string portText(const Type &type) {
  std::string scalar = sizedName(type.scalar);
  if (type.is(Kind::Tensor))
    return type.isScalar() ? scalar : "tensor<" + scalar + ">" + shapeText(type.shape);
  if (type.is(Kind::Image))
    return std::string(type.adjective.word) + (type.adjective.word.empty() ? "" : " ") + "image<" +
           scalar + ">(" + std::to_string(type.dimension) + ")" + shapeText(type.shape);
  if (type.is(Kind::Sequence))
    return portText(type.element()) + lengthText(type);
  std::string members;
  for (auto [name, member] : llvm::zip(type.structure->names, type.members()))
    members += (members.empty() ? "" : ",") + name + ":" + portText(member);
  return type.structure->name + "{" + members + "}";
}

} // namespace dslc::checker

#include "stdlib/runtime/formats/type.h"

#include <algorithm>

namespace dslc::formats {
namespace {

struct ScalarFacts {
  const char *name;
  size_t size;
};
constexpr ScalarFacts scalarFacts[] = {{"bool", 1},    {"string", sizeof(void *)},
                                       {"int8", 1},    {"int16", 2},
                                       {"int32", 4},   {"int64", 8},
                                       {"uint8", 1},   {"uint16", 2},
                                       {"uint32", 4},  {"uint64", 8},
                                       {"float32", 4}, {"float64", 8},
                                       {"float16", 2}, {"bfloat16", 2}};

class TypeParser {
public:
  TypeParser(std::string_view text, Type &type) : rest(text), type(type) {}

  bool parse() { return parseType("") && rest.empty() && !type.leaves.empty(); }

private:
  bool accept(char c) {
    if (!rest.starts_with(c))
      return false;
    rest.remove_prefix(1);
    return true;
  }

  std::string_view word() {
    std::string_view result(rest.data(), std::min(rest.find_first_of("<>[](){},:"), rest.size()));
    rest.remove_prefix(result.size());
    return result;
  }

  bool number(int64_t &value) {
    std::string_view digits = word();
    value = 0;
    if (digits.empty() || digits.size() > 18)
      return false;
    for (char c : digits) {
      if (c < '0' || c > '9')
        return false;
      value = value * 10 + (c - '0');
    }
    return true;
  }

  static bool findScalar(std::string_view name, Scalar &scalar) {
    for (int index = 0; index <= int(Scalar::BFloat16); ++index) {
      scalar = Scalar(index);
      if (name == nameOf(scalar))
        return true;
    }
    return false;
  }

  bool parseElement(Scalar &scalar) { return findScalar(word(), scalar) && accept('>'); }

  bool parseExtents(Shape &shape) {
    if (!accept('['))
      return false;
    if (accept(']'))
      return true;
    do {
      int64_t extent = dynamicExtent;
      if (shape.rank == maxRank || !(accept('?') || number(extent)))
        return false;
      shape.add(extent);
    } while (accept(','));
    return accept(']');
  }

  bool parseImage(std::string_view member, Declared declared) {
    LeafType samples{.role = LeafType::Samples, .member = Text(member), .port = {declared}};
    int64_t dim = 0;
    if (!parseElement(samples.scalar) || !accept('(') || !number(dim) || !accept(')') || dim < 1 ||
        dim > spaceTime)
      return false;
    for (; samples.outerRank < dim; ++samples.outerRank)
      samples.shape.add(dynamicExtent);
    if (!parseExtents(samples.shape))
      return false;
    type.leaves.add(std::move(samples));
    type.leaves.add({LeafType::Origin, Scalar::Float64, {1, {dim}}, 0, Text(member)});
    type.leaves.add({LeafType::Directions, Scalar::Float64, {2, {dim, dim}}, 0, Text(member)});
    return true;
  }

  bool parseMembers(std::string_view outer) {
    type.isStruct = true;
    do {
      Text member(outer);
      if (!outer.empty())
        member.append('.');
      member.append(word());
      if (!accept(':') || !parseType(member.view()))
        return false;
    } while (accept(','));
    return accept('}');
  }

  bool parseBase(std::string_view member) {
    std::string_view name = word();
    if (accept('{')) {
      if (member.empty())
        type.name = Text(name);
      return parseMembers(member);
    }
    Declared declared = name == "spatial image"        ? Declared::Spatial
                        : name == "multichannel image" ? Declared::Multichannel
                                                       : Declared::Nothing;
    if (name == "image" || declared != Declared::Nothing)
      return accept('<') && parseImage(member, declared);
    LeafType &leaf = type.leaves.add({.member = Text(member)});
    if (name == "tensor")
      return accept('<') && parseElement(leaf.scalar) && parseExtents(leaf.shape);
    return findScalar(name, leaf.scalar);
  }

  bool parseType(std::string_view member) {
    size_t first = type.leaves.size();
    if (!parseBase(member))
      return false;
    while (accept('[')) {
      int64_t length = dynamicExtent;
      if (!accept(']') && !(number(length) && accept(']')))
        return false;
      ++sequences;
      type.isSequence = member.empty();
      for (size_t index = first; index < type.leaves.size(); ++index) {
        LeafType &leaf = type.leaves[index];
        if (leaf.shape.rank == maxRank || leaf.role != LeafType::Plain)
          return false;
        leaf.shape.add(length);
        int64_t *extents = leaf.shape.extents;
        std::rotate(extents, extents + leaf.shape.rank - 1, extents + leaf.shape.rank);
        std::shift_right(leaf.sequenceOfAxis, leaf.sequenceOfAxis + maxRank, 1);
        leaf.sequenceOfAxis[0] = sequences;
        ++leaf.outerRank;
      }
    }
    return true;
  }

  std::string_view rest;
  Type &type;
  int sequences = 0;
};

} // namespace

const char *nameOf(Scalar scalar) { return scalarFacts[int(scalar)].name; }
size_t sizeOf(Scalar scalar) { return scalarFacts[int(scalar)].size; }

Shape Shape::from(int first) const {
  Shape result;
  for (int axis = first; axis < rank; ++axis)
    result.add(extents[axis]);
  return result;
}

Shape Shape::first(int count) const {
  Shape result = *this;
  result.rank = count;
  return result;
}

Shape Shape::squeezed() const {
  Shape result;
  for (int axis = 0; axis < rank; ++axis)
    if (extents[axis] != 1)
      result.add(extents[axis]);
  return result;
}

Shape Shape::then(const Shape &inner) const {
  Shape result = *this;
  for (int axis = 0; axis < inner.rank && result.rank < maxRank; ++axis)
    result.add(inner[axis]);
  return result;
}

Text Shape::text() const {
  Text result("[");
  for (int axis = 0; axis < rank; ++axis) {
    result.append(axis ? "," : "");
    if (extents[axis] == dynamicExtent)
      result.append('?');
    else
      result.print("%lld", static_cast<long long>(extents[axis]));
  }
  result.append(']');
  return result;
}

int64_t Shape::count() const {
  // Low enough that a count of bytes cannot overflow either.
  constexpr int64_t limit = int64_t(1) << 56;
  int64_t product = 1;
  bool isEmpty = false;
  for (int axis = 0; axis < rank; ++axis) {
    if (extents[axis] == 0)
      isEmpty = true;
    else if (extents[axis] < 0 || extents[axis] > limit / product)
      return -1;
    else
      product *= extents[axis];
  }
  return isEmpty ? 0 : product;
}

bool Shape::isDynamic() const { return std::count(extents, extents + rank, dynamicExtent) > 0; }

bool Shape::operator==(const Shape &other) const {
  return rank == other.rank && std::equal(extents, extents + rank, other.extents);
}

void Type::setPort(std::string_view name, std::string_view gridOf, std::string_view copyOf) {
  for (LeafType &leaf : leaves)
    leaf.port = {leaf.port.declared, name, gridOf, copyOf};
}

bool Type::hasMembers(std::initializer_list<std::string_view> names) const {
  auto isNamed = [](const LeafType &leaf, std::string_view name) {
    return leaf.member.view() == name;
  };
  return isStruct && !isSequence && std::ranges::equal(leaves, names, isNamed);
}

bool Type::parse(std::string_view text) {
  name.clear();
  leaves.clear();
  isStruct = isSequence = false;
  return TypeParser(text, *this).parse();
}

} // namespace dslc::formats

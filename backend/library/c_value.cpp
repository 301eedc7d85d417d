#include "backend/library/c_value.h"

#include "ir/diagnostics.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <functional>
#include <span>

namespace dslc::backend {
namespace {

using llvm::StringRef;

/// Unlike the runtime's parser, this one learns which leaves share a dynamic extent.
class TypeReader {
public:
  TypeReader(CValue &value) : value(value), rest(value.type) {}

  void read(const std::string &member) {
    size_t first = value.leaves.size();
    int firstExtent = int(value.extents.size());
    StringRef word = takeUntil("<{[,}");
    if (rest.consume_front("{"))
      readMembers(member);
    else if (word == "image" || word.ends_with(" image"))
      readImage(member);
    else if (word == "tensor")
      readTensor(member);
    else
      add(member, word);

    while (rest.consume_front("[")) {
      StringRef length = takeThrough("]");
      CAxis axis = length.empty() ? newCount(member, firstExtent) : CAxis{numberIn(length)};
      for (CLeaf &leaf : std::span(value.leaves).subspan(first))
        leaf.axes.insert(leaf.axes.begin(), axis);
    }
  }

  CAxis newExtent(const std::string &member, const std::string &what) {
    value.extents.push_back(pathOf(member) + "_" + what);
    return {.extent = int(value.extents.size()) - 1};
  }

private:
  /// The length of a sequence goes before the extents of its elements.
  CAxis newCount(const std::string &member, int place) {
    value.extents.insert(value.extents.begin() + place, pathOf(member) + "_count");
    for (CLeaf &leaf : value.leaves)
      for (CAxis &axis : leaf.axes)
        axis.extent += axis.extent >= place;
    return {.extent = place};
  }

  void readMembers(const std::string &outer) {
    while (!rest.empty() && !rest.consume_front("}")) {
      std::string name = takeThrough(":").str();
      read(outer.empty() ? name : outer + "." + name);
      rest.consume_front(",");
    }
  }

  void readTensor(const std::string &member) {
    CLeaf &leaf = add(member, takeScalar());
    takeShape(member, leaf.axes);
  }

  void readImage(const std::string &member) {
    StringRef scalar = takeScalar();
    int64_t dim = numberIn(takeThrough(")").drop_front());
    std::vector<CAxis> axes;
    for (int axis = 0; axis < dim; ++axis)
      axes.insert(axes.begin(), newExtent(member, "size" + std::to_string(axis)));
    takeShape(member, axes);
    add(member, scalar, CLeaf::Role::Samples).axes = axes;
    add(member, "float64", CLeaf::Role::Origin, "_origin").axes = {{dim}};
    add(member, "float64", CLeaf::Role::Directions, "_directions").axes = {{dim}, {dim}};
  }

  std::string pathOf(const std::string &member) const {
    return member.empty() ? value.name : value.name + "." + member;
  }

  CLeaf &add(const std::string &member, StringRef scalar, CLeaf::Role role = CLeaf::Role::Plain,
             const char *suffix = "") {
    return value.leaves.emplace_back(CLeaf{role, pathOf(member) + suffix, member, scalar.str()});
  }

  StringRef takeUntil(StringRef ends) {
    StringRef text = rest.take_front(rest.find_first_of(ends));
    rest = rest.drop_front(text.size());
    return text;
  }

  StringRef takeThrough(StringRef end) {
    StringRef text = takeUntil(end);
    rest.consume_front(end);
    return text;
  }

  StringRef takeScalar() { return takeThrough(">").drop_front(); }

  void takeShape(const std::string &member, std::vector<CAxis> &axes) {
    rest.consume_front("[");
    for (int number = 0; !rest.consume_front("]"); ++number, rest.consume_front(",")) {
      if (rest.consume_front("?")) {
        axes.push_back(newExtent(member, "shape" + std::to_string(number)));
        continue;
      }
      std::optional<ir::Formula> formula = ir::Formula::parse(rest);
      if (!formula)
        failMalformed();
      axes.push_back(formula->number() ? CAxis{*formula->number()} : CAxis{.formula = formula});
    }
  }

  [[noreturn]] void failMalformed() const {
    internalError("the type '" + value.type + "' is malformed");
  }

  int64_t numberIn(StringRef text) const {
    int64_t number = 0;
    if (text.getAsInteger(10, number))
      failMalformed();
    return number;
  }

  CValue &value;
  StringRef rest;
};

/// See DSL_PORT_STRAND_OUTPUT.
void spreadOverStrands(CValue &value, TypeReader &reader) {
  CAxis strands = reader.newExtent("", "strands");
  if (StringRef(value.type).ends_with("[]") && value.leaves[0].isDynamic()) {
    value.leaves.insert(value.leaves.begin(),
                        {CLeaf::Role::Lengths, value.name + "_lengths", "", "int32", {strands}});
    return;
  }
  for (CLeaf &leaf : value.leaves)
    leaf.axes.insert(leaf.axes.begin(), strands);
}

std::string declare(const CLeaf &leaf, Passing passing) {
  std::string number = leaf.numberType() + " ";
  std::string toConstant = leaf.isString() ? "const char *const *" : "const " + number + "*";
  std::string lone = leaf.isString() ? "const char *" : number;
  switch (passing) {
  case Passing::In: return (leaf.isScalar() ? lone : toConstant) + leaf.name;
  case Passing::InRows: return toConstant + leaf.name;
  case Passing::Out:
    return (leaf.isString() ? "char *" : number) + (leaf.bringsSize() ? "**" : "*") + leaf.name;
  case Passing::Borrowed: return (leaf.isScalar() ? lone : toConstant) + "*" + leaf.name;
  }
  internalError("an unknown way of passing a value");
}

} // namespace

bool CLeaf::isDynamic() const { return llvm::any_of(axes, std::mem_fn(&CAxis::isDynamic)); }

bool CLeaf::bringsSize() const { return llvm::any_of(axes, std::mem_fn(&CAxis::isBrought)); }

int64_t CLeaf::staticCount() const {
  int64_t count = 1;
  for (const CAxis &axis : axes)
    count *= axis.isDynamic() ? 1 : axis.size;
  return count;
}

std::string CLeaf::numberType() const {
  if (isFloating())
    return scalar == "float32" ? "float" : "double";
  return isHalf() ? "uint16_t" : scalar == "bool" ? scalar : scalar + "_t";
}

CValue::CValue(std::string name, std::string type, CNames &names, bool ofStrands)
    : name(std::move(name)), type(std::move(type)) {
  TypeReader reader(*this);
  reader.read("");
  if (ofStrands && !leaves.empty())
    spreadOverStrands(*this, reader);
  for (CLeaf &leaf : leaves)
    leaf.name = names.claim(leaf.name);
  for (std::string &extent : extents)
    extent = names.claim(extent);
}

bool CValue::hasImage() const {
  return llvm::any_of(leaves, [](const CLeaf &leaf) { return leaf.role == CLeaf::Role::Samples; });
}

std::string CValue::lengthOf(const CAxis &axis, llvm::ArrayRef<std::string> extentValues) {
  return axis.isBrought() ? extentValues[axis.extent] : axis.variable;
}

std::string CValue::countOf(const CLeaf &leaf, llvm::ArrayRef<std::string> extentValues) {
  std::vector<std::string> factors;
  for (const CAxis &axis : leaf.axes)
    if (axis.isDynamic())
      factors.push_back(lengthOf(axis, extentValues));
  if (factors.empty() || leaf.staticCount() != 1)
    factors.push_back(std::to_string(leaf.staticCount()));
  return llvm::join(factors, " * ");
}

std::vector<std::string> CValue::describe(llvm::ArrayRef<CValue> parameters) const {
  auto textOf = [&](const CAxis &axis) {
    return axis.formula       ? inCNames(*axis.formula, parameters).text()
           : axis.isBrought() ? extents[axis.extent]
                              : std::to_string(axis.size);
  };
  std::vector<std::string> lines;
  for (const CLeaf &leaf : leaves) {
    std::string line = "  " + leaf.name + ": " + leaf.scalar;
    for (const CAxis &axis : leaf.axes)
      line += "[" + textOf(axis) + "]";
    if (leaf.role == CLeaf::Role::Origin)
      line += ", the position of the first sample";
    if (leaf.role == CLeaf::Role::Directions)
      line += ", whose column k is the step along the axis of size k";
    if (leaf.role == CLeaf::Role::Lengths)
      line += ", the length of each strand's sequence; these lie end to end";
    lines.push_back(line);
  }
  return lines;
}

ir::Formula inCNames(const ir::Formula &formula, llvm::ArrayRef<CValue> parameters) {
  return formula.renamed([&](const std::string &name) {
    auto isNamed = [&](const CValue &parameter) { return parameter.name == name; };
    return llvm::find_if(parameters, isNamed)->leaves[0].name;
  });
}

std::vector<std::string> declare(const CValue &value, Passing passing) {
  std::vector<std::string> declarations;
  for (const CLeaf &leaf : value.leaves)
    declarations.push_back(declare(leaf, passing));
  for (const std::string &extent : value.extents)
    declarations.push_back((passing == Passing::In ? "size_t " : "size_t *") + extent);
  return declarations;
}

std::vector<std::string> namesOf(const CValue &value) {
  std::vector<std::string> names;
  for (const CLeaf &leaf : value.leaves)
    names.push_back(leaf.name);
  llvm::append_range(names, value.extents);
  return names;
}

} // namespace dslc::backend

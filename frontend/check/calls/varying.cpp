#include "frontend/check/calls/varying.h"

namespace dslc::checker {

using ir::Opcode;

namespace {

void addVaryingLeaves(const Type &type, size_t first, std::vector<size_t> &numbers) {
  if (type.is(Kind::Struct) || type.is(Kind::Tuple)) {
    for (auto [number, member] : llvm::enumerate(type.members()))
      addVaryingLeaves(member, first + type.firstLeafOf(number), numbers);
    return;
  }
  for (size_t leaf = 0; leaf < (type.is(Kind::Image) ? 1 : type.leafCount()); ++leaf)
    numbers.push_back(first + leaf);
}

} // namespace

std::vector<size_t> varyingLeaves(const Type &type) {
  std::vector<size_t> numbers;
  addVaryingLeaves(type, 0, numbers);
  return numbers;
}

ir::Values varying(const Value &value) {
  ir::Values leaves;
  for (size_t number : varyingLeaves(value.type))
    leaves.push_back(value.leaves[number]);
  return leaves;
}

Value withVarying(Value value, ir::ValueRange leaves) {
  for (auto [number, leaf] : llvm::zip(varyingLeaves(value.type), leaves))
    value.leaves[number] = leaf;
  return settled(value);
}

void knowSameExtents(Context &c, ir::ValueRange arrays, ir::ValueRange models) {
  for (auto [array, model] : llvm::zip(arrays, models))
    if (!array->type.isStatic())
      c.b.knowExtents(array, c.b.extents(model));
}

ir::Values createDerivative(Context &c, Opcode opcode, ir::ValueRange operands,
                            llvm::ArrayRef<ir::Type> types, ir::Attributes attributes,
                            ir::Regions regions, int copies) {
  std::vector<ir::Values> extents;
  for (ir::Value *yield : regions[0]->yields)
    extents.push_back(yield->type.isStatic() ? ir::Values()
                                             : c.b.extentsOutside(yield, *regions[0]));
  ir::Values results =
      c.b.create(opcode, operands, types, std::move(attributes), std::move(regions));
  for (size_t number = 0; number < copies * extents.size(); ++number)
    c.b.knowExtents(results[number], extents[number % extents.size()]);
  return results;
}

Value asDerivative(Context &c, const Value &value, ir::ValueRange leaves) {
  if (value.is(Kind::Image))
    return withSamples(c, value, leaves[0]);
  if (!value.type.holds(Kind::Image))
    return withVarying(value, leaves);
  Value result{value.type};
  for (size_t number = 0; number < value.type.members().size(); ++number) {
    Value member = value.member(number);
    size_t count = varyingLeaves(member.type).size();
    result.leaves.append(asDerivative(c, member, leaves.take_front(count)).leaves);
    leaves = leaves.drop_front(count);
  }
  return result;
}

bool isReal(const Value &value) {
  return value.type.isData() && !value.leaves.empty() &&
         llvm::all_of(varying(value),
                      [](ir::Value *leaf) { return ir::isFloat(leaf->type.scalar); });
}

Value tupleOf(Arguments members) {
  Value tuple{{Kind::Tuple}};
  for (const Value &member : members) {
    tuple.type.parts.push_back(member.type);
    tuple.leaves.append(member.leaves);
    tuple.level = std::min(tuple.level, member.level);
  }
  return tuple;
}

std::vector<Value> spread(const Value &value) {
  if (!value.is(Kind::Tuple))
    return {value};
  std::vector<Value> members;
  for (size_t number = 0; number < value.type.members().size(); ++number)
    members.push_back(value.member(number));
  return members;
}

Value derived(const Value &function, std::string name, Builtin run) {
  return functionValue({.name = std::move(name),
                        .definition = function.callable->definition,
                        .run = std::move(run),
                        .liftsOverFields = true});
}

} // namespace dslc::checker

// Sequences and optionals. Their lengths and positions are known, so they leave no trace in the
// source.
#include "frontend/onnx/operators/common.h"

namespace dslc::onnx {
namespace {

Value sequenceOf(Values elements) {
  Value value;
  for (const Value &element : elements)
    value.inputs.insert(element.inputs.begin(), element.inputs.end());
  value.elements = std::make_shared<const Values>(std::move(elements));
  return value;
}

Values elementsOf(Node &node) {
  Value value = node.anyInput(0);
  require(bool(value.elements), "its input is not a sequence");
  return *value.elements;
}

/// By default the last element, or with `orEnd` the place after it.
size_t positionIn(Node &node, size_t input, const Values &elements, bool orEnd = false) {
  auto length = int64_t(elements.size());
  int64_t position = node.has(input) ? node.knownInteger(input) : length - !orEnd;
  require(position >= -length && position < length + orEnd, "a sequence of ", length,
          " has no position ", position);
  return position < 0 ? position + length : position;
}

Value importSequenceEmpty(Node &node) {
  node.ignore({"dtype"});
  return sequenceOf({});
}

Value importSequenceAt(Node &node) {
  Values elements = elementsOf(node);
  return elements[positionIn(node, 1, elements)];
}

Value importSequenceInsert(Node &node) {
  Values elements = elementsOf(node);
  return sequenceOf(inserted(elements, positionIn(node, 2, elements, true), node.input(1)));
}

Value importSequenceErase(Node &node) {
  Values elements = elementsOf(node);
  return sequenceOf(without(elements, positionIn(node, 1, elements)));
}

Value importSplitToSequence(Node &node) {
  constexpr size_t maxParts = 10'000;
  Value x = node.input(0);
  int64_t axis = x.axis(node.integer("axis", 0)), size = x.shape[axis], start = 0;
  bool dropsAxis = !node.flag("keepdims", true) && !node.has(1),
       repeats = !node.has(1) || node.input(1).rank() == 0;
  Sizes lengths = node.has(1) ? node.knownIntegers(1) : Sizes{1};
  Values parts;
  while (repeats ? start < size : parts.size() < lengths.size()) {
    require(parts.size() < maxParts, "it makes over ", maxParts, " parts");
    Value part = sliceAxis(node, x, axis, start,
                           repeats ? std::min(lengths[0], size - start) : lengths[parts.size()]);
    start += part.shape[axis];
    parts.push_back(dropsAxis ? reshape(node, part, without(part.shape, axis)) : part);
  }
  require(start == size, "its parts add up to ", start, ", not ", size);
  return sequenceOf(parts);
}

Value importConcatFromSequence(Node &node) {
  Values elements = elementsOf(node);
  int64_t axis = node.integer("axis");
  if (node.flag("new_axis"))
    for (Value &element : elements)
      element =
          reshape(node, element, inserted(element.shape, checkAxis(axis, element.rank() + 1), 1));
  return concatenate(node, elements, axis);
}

Value importOptionalHasElement(Node &node) {
  if (node.has(0))
    node.anyInput(0);
  return node.constant(ir::Constant::boolean(node.has(0)));
}

} // namespace

Operators sequenceOperators() {
  // An optional that holds a value is that value. An empty one cannot be made.
  auto same = [](Node &node) {
    node.ignore({"type"});
    return node.anyInput(0);
  };
  return {
      {"SequenceConstruct", [](Node &node) { return sequenceOf(node.inputs()); }},
      {"SequenceLength",
       [](Node &node) {
         return node.constant(Scalar::I64, {}, Sizes{int64_t(elementsOf(node).size())});
       }},
      {"SequenceEmpty", importSequenceEmpty},
      {"SequenceAt", importSequenceAt},
      {"SequenceInsert", importSequenceInsert},
      {"SequenceErase", importSequenceErase},
      {"SplitToSequence", importSplitToSequence},
      {"ConcatFromSequence", importConcatFromSequence},
      {"Optional", same},
      {"OptionalGetElement", same},
      {"OptionalHasElement", importOptionalHasElement},
  };
}

} // namespace dslc::onnx

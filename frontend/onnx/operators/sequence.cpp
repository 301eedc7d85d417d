// Sequences and optionals. Where their lengths and positions are known, they leave no trace in the
// source. Otherwise their elements have one shape, and are the rows of a tensor.
#include "frontend/onnx/operators/common.h"

namespace dslc::onnx {

Value sequenceOf(Values elements) {
  Value value;
  for (const Value &element : elements)
    value.inputs.insert(element.inputs.begin(), element.inputs.end());
  value.elements = std::make_shared<const Values>(std::move(elements));
  return value;
}

namespace {

bool isRun(const Value &element) { return element.isRun; }

Values elementsOf(Node &node, bool onlyAppends = false) {
  Value value = node.anyInput(0);
  require(bool(value.elements), "its input is not a sequence");
  require(onlyAppends ||
              llvm::none_of(*value.elements, [](const Value &x) { return x.text.empty(); }),
          "a loop that is not written out can only append to the sequences that it carries");
  return *value.elements;
}

/// By default the last element, or with `orEnd` the place after it.
size_t positionIn(Node &node, size_t input, const Values &elements, bool orEnd = false) {
  require(llvm::none_of(elements, isRun) || (orEnd && !node.has(input)),
          "the length of its sequence must be known while compiling");
  auto length = int64_t(elements.size());
  int64_t position = node.has(input) ? node.knownInteger(input) : length - !orEnd;
  require(position >= -length && position < length + orEnd, "a sequence of ", length,
          " has no position ", position);
  return position < 0 ? position + length : position;
}

Value rowsOf(Node &node, Value run) {
  run.isRun = false;
  return node.like(run, run.text);
}

/// Joins the elements along a new axis.
Value stack(Node &node, Values elements, int64_t axis) {
  for (Value &x : elements)
    x = x.isRun ? moveAxis(node, rowsOf(node, x), 0, axis)
                : reshape(node, x, inserted(x.shape, checkAxis(axis, x.rank() + 1), 1));
  return concatenate(node, elements, axis);
}

Value importSequenceLength(Node &node) {
  Size length = 0;
  for (const Value &element : elementsOf(node))
    length = length + (element.isRun ? element.shape[0] : 1);
  return valueOf(node, length);
}

Value importSequenceEmpty(Node &node) {
  node.ignore({"dtype"});
  return sequenceOf({});
}

Value importSequenceAt(Node &node) {
  Values elements = elementsOf(node);
  Value place = node.input(1);
  node.preferKnown(place);
  if (place.constant && llvm::none_of(elements, isRun))
    return elements[positionIn(node, 1, elements)];
  return gather(node, stack(node, elements, 0), reshape(node, place, {}), 0);
}

Value importSequenceInsert(Node &node) {
  Values elements = elementsOf(node, /*onlyAppends=*/true);
  return sequenceOf(inserted(elements, positionIn(node, 2, elements, true), node.input(1)));
}

Value importSequenceErase(Node &node) {
  Values elements = elementsOf(node);
  return sequenceOf(without(elements, positionIn(node, 1, elements)));
}

Value importSplitToSequence(Node &node) {
  constexpr size_t maxParts = 10'000;
  Value x = node.input(0);
  int64_t axis = x.axis(node.integer("axis", 0));
  bool dropsAxis = !node.flag("keepdims", true) && !node.has(1),
       repeats = !node.has(1) || node.input(1).rank() == 0;
  Shape lengths = node.has(1) ? sizesIn(node, node.input(1)) : Shape{1};
  Size size = x.shape[axis], start = 0;
  if (repeats && !size.isStatic() && lengths[0] == 1) {
    Value run = moveAxis(node, x, axis, 0);
    run = dropsAxis ? run : reshape(node, run, inserted(run.shape, axis + 1, 1));
    run.isRun = true;
    return sequenceOf({run});
  }
  Values parts;
  while (repeats ? start.value() < size.value() : parts.size() < lengths.size()) {
    require(parts.size() < maxParts, "it makes over ", maxParts, " parts");
    Value part = sliceAxis(node, x, axis, start,
                           repeats ? minOf(lengths[0], size - start) : lengths[parts.size()]);
    start = start + part.shape[axis];
    parts.push_back(dropsAxis ? reshape(node, part, without(part.shape, axis)) : part);
  }
  node.expect(equal(start, size), "its parts add up to ", start, ", not ", size);
  return sequenceOf(parts);
}

Value importConcatFromSequence(Node &node) {
  Values elements = elementsOf(node);
  int64_t axis = node.integer("axis");
  if (node.flag("new_axis"))
    return stack(node, elements, axis);
  for (Value &x : llvm::make_filter_range(elements, isRun)) {
    Shape row = slice(x.shape, 1);
    int64_t own = checkAxis(axis, x.rank() - 1);
    x = reshape(node, stack(node, {x}, own), with(row, own, x.shape[0] * row[own]));
  }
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
      {"SequenceLength", importSequenceLength},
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

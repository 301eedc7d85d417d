#include "frontend/onnx/operators/loops.h"

namespace dslc::onnx {
namespace {

/// A loop whose shapes depend on its turn is written out, if it is no longer than this and they
/// then follow from those of the inputs.
constexpr int64_t maxUnrolledTurns = 256;

bool isSequence(const Value &value) { return bool(value.elements); }
bool hasOpenExtent(const Shape &shape) { return llvm::is_contained(shape, Size::open()); }

/// A loop that becomes one of the language.
class Loop {
public:
  Loop(Node &node, Values initial, std::optional<Size> turns)
      : node(node), writer(node.writer), initial(std::move(initial)), turns(std::move(turns)),
        namesBefore(writer.nameCount()), counter(writer.newName("turn")) {
    for (const Value &value : this->initial)
      variables.push_back({value.scalar, value.shape, writer.newName("carried")});
  }

  /// `header` gets the variable that says whether to go on, if there is one.
  Values write(Turn turn, llvm::function_ref<std::string(const Value &)> header) {
    // Each attempt that fails opens an extent, and none closes again.
    Block body;
    for (bool isStable = false; !isStable;)
      body = writer.collect([&] { isStable = writeTurn(turn); });
    for (auto [variable, first] : llvm::zip(variables, initial))
      if (!isSequence(first))
        writer.declare(variable, first.text);
    for (const Stack &stack : stacks)
      declare(stack);
    if (!turns)
      writer.declare({Scalar::I64, {}, counter});
    writer.nest(header(variables.empty() ? Value{} : variables[0]), std::move(body));
    return results();
  }

  const std::string &counterName() const { return counter; }

private:
  /// The rows that the turns give. Where their number or shape is not known before the loop, they
  /// grow as a sequence.
  struct Stack {
    Value row;                      ///< with the stack's name
    std::optional<size_t> sequence; ///< the carried sequence that it extends
  };

  bool grows(const Stack &stack) const { return !turns || hasOpenExtent(stack.row.shape); }
  Value whole(const Stack &stack) const {
    return {stack.row.scalar, Shape{turns.value_or(Size::open())} + stack.row.shape,
            stack.row.text};
  }

  void declare(const Stack &stack) {
    if (grows(stack))
      writer.add({cat(typeName(stack.row.scalar, stack.row.shape), "[] ", stack.row, " = {};"),
                  stack.row.text});
    else
      writer.declare(whole(stack));
  }

  void push(const Value &row, std::optional<size_t> sequence = std::nullopt) {
    const Stack &stack = stacks.emplace_back(
        Value{row.scalar, sharedShape(row, row, namesBefore), writer.newName("rows")}, sequence);
    if (grows(stack))
      writer.assign(stack.row, cat(stack.row, " @ ", row));
    else
      writer.assign(whole(stack), row.text, {counter});
  }

  /// A turn reads copies, so that it can assign the variables in any order. In place of a sequence
  /// it gets a nameless run, to which it may append. False if it changes a shape that was not open.
  bool writeTurn(Turn turn) {
    Values copies;
    for (auto [variable, first] : llvm::zip(variables, initial))
      copies.push_back(isSequence(first) ? sequenceOf({Value{.isRun = true}})
                                         : node.like(variable, variable.text, "current"));
    Values results =
        turn(node.define(Scalar::I64, Shape{}, cat("int64(", counter, ")"), "number"), copies);
    require(results.size() >= variables.size(), "its body gives too few values");

    bool isStable = true;
    stacks.clear();
    for (auto [at, result] : llvm::enumerate(results)) {
      if (at >= variables.size()) {
        push(result);
      } else if (isSequence(initial[at])) {
        Values elements = isSequence(result) ? *result.elements : Values{};
        require(
            !elements.empty() && elements.size() <= 2 && elements[0].text.empty() &&
                (elements.size() == 1 || !elements[1].isRun),
            "a loop that is not written out can append only one tensor to a sequence in a turn");
        if (elements.size() == 2)
          push(elements[1], at);
      } else {
        Shape shape = sharedShape(variables[at], result, namesBefore);
        isStable &= std::exchange(variables[at].shape, shape) == shape;
        writer.assign(variables[at], result.text);
      }
    }
    if (!turns)
      writer.assign({.text = counter}, counter + " + 1");
    return isStable;
  }

  Values results() const {
    Values results;
    for (auto [variable, first] : llvm::zip(variables, initial))
      results.push_back(isSequence(first) ? first : settled(node, variable));
    for (const Stack &stack : stacks) {
      Value rows = whole(stack);
      if (grows(stack))
        rows = node.like(rows, cat("to_tensor(", rows, ")"), "stacked");
      rows.isRun = stack.sequence.has_value();
      if (stack.sequence)
        results[*stack.sequence] = sequenceOf(*initial[*stack.sequence].elements + Values{rows});
      else
        results.push_back(rows);
    }
    return results;
  }

  Node &node;
  Writer &writer;
  Values initial;
  std::optional<Size> turns; ///< if they are known when the loop starts
  size_t namesBefore;
  std::string counter;
  Values variables;
  std::vector<Stack> stacks;
};

Values rolledLoop(Node &node, const Size &turns, const Values &initial, Turn turn) {
  checkShape({turns});
  Loop loop(node, initial, turns);
  return loop.write(turn, [&](const Value &) {
    return cat("foreach (int ", loop.counterName(), " in 0..<", turns, ")");
  });
}

Values unrolledLoop(Node &node, int64_t turns, Values carried, Turn turn) {
  std::vector<Values> stacks;
  for (int64_t number = 0; number < turns; ++number) {
    Values results = turn(valueOf(node, number), carried);
    require(results.size() >= carried.size(), "its body gives too few values");
    stacks.resize(results.size() - carried.size());
    for (auto [stack, value] : llvm::zip(stacks, slice(results, carried.size()))) {
      require(!isSequence(value), "it cannot stack sequences");
      stack.push_back(reshape(node, value, Shape{1} + value.shape));
    }
    carried = slice(results, 0, carried.size());
  }
  for (const Values &stack : stacks)
    carried.push_back(concatenate(node, stack, 0));
  return carried;
}

/// Statements that are not added yet, and their results.
struct Attempt {
  Attempt(Writer &writer, llvm::function_ref<Values()> write) {
    size_t before = writer.sizesFromData();
    try {
      block = writer.collect([&] { results = write(); });
    } catch (const Refusal &why) {
      refusal = why;
    }
    hasPlainShapes = !refusal && writer.sizesFromData() == before;
  }

  Values keep(Writer &writer) {
    if (refusal)
      throw Refusal(*refusal);
    for (Statement &statement : block)
      writer.add(std::move(statement));
    return results;
  }

  Block block;
  Values results;
  std::optional<Refusal> refusal;
  bool hasPlainShapes;
};

} // namespace

Shape sharedShape(const Value &a, const Value &b, size_t namesBefore) {
  require(!isSequence(a) && !isSequence(b),
          "a sequence cannot pass through a run-time branch or loop");
  require(a.scalar == b.scalar && a.rank() == b.rank(), "a value is ", typeName(a.scalar),
          describe(a.shape), " on one path and ", typeName(b.scalar), describe(b.shape),
          " on another, but element types and ranks are static");
  Shape shape;
  for (auto [p, q] : llvm::zip(a.shape, b.shape))
    shape.push_back(p == q && p.age() <= namesBefore ? p : Size::open());
  return shape;
}

Value settled(Node &node, const Value &variable) {
  return hasOpenExtent(variable.shape) ? node.like(variable, variable.text) : variable;
}

Values countedLoop(Node &node, const Size &turns, const Values &initial, Turn turn) {
  Writer &writer = node.writer;
  if (!turns.isStatic() || turns == 0 || turns.value() > maxUnrolledTurns)
    return rolledLoop(node, turns, initial, turn);
  Attempt rolled(writer, [&] { return rolledLoop(node, turns, initial, turn); });
  bool carriesSequence = llvm::any_of(initial, isSequence);
  if (rolled.hasPlainShapes && !carriesSequence)
    return rolled.keep(writer);
  size_t before = writer.sizesFromData();
  Attempt unrolled(writer, [&] {
    return unrolledLoop(
        node, turns.value(), initial, [&](const Value &number, const Values &carried) {
          require(rolled.refusal || carriesSequence || writer.sizesFromData() == before,
                  "writing it out gains nothing");
          return turn(number, carried);
        });
  });
  return (unrolled.refusal && !rolled.refusal ? rolled : unrolled).keep(writer);
}

Values whileLoop(Node &node, const std::optional<Value> &limit, const Values &initial, Turn turn) {
  Loop loop(node, initial, std::nullopt);
  auto header = [&](const Value &goesOn) {
    return cat("while (", goesOn, limit ? cat(" && ", loop.counterName(), " < ", *limit) : "", ")");
  };
  return slice(loop.write(turn, header), 1);
}

} // namespace dslc::onnx

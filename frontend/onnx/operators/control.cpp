// Branches and loops, which become the language's own.
#include "frontend/onnx/operators/common.h"

namespace dslc::onnx {
namespace {

/// A loop whose shapes depend on its turn is written out, if it is no longer than this.
constexpr int64_t maxUnrolledTurns = 256;

void requireTensor(const Value &value) {
  require(!value.elements, "a sequence cannot pass through a run-time branch or loop");
}

Value variableLike(Node &node, const Value &value, const Sizes &outer = {}) {
  requireTensor(value);
  return {value.scalar, outer + value.shape, node.writer.newName("t")};
}

void assignAll(Node &node, const Values &variables, const Values &values,
               const Words &indices = {}) {
  require(variables.size() == values.size(), "a graph gives ", values.size(), " values, not ",
          variables.size());
  for (auto [variable, value] : llvm::zip(variables, values)) {
    Sizes shape = slice(variable.shape, indices.size());
    require(!value.elements && variable.scalar == value.scalar && shape == value.shape,
            "a value is ", typeName(variable.scalar, shape), " on one path and ",
            typeName(value.scalar, value.shape), " on another, but shapes are static");
    node.writer.assign(variable, value.text, indices);
  }
}

Value conditionOf(Node &node, const Value &value) {
  require(value.scalar == Scalar::Bool, "its condition is ", typeName(value.scalar));
  return reshape(node, value, {});
}

Value importIf(Node &node) {
  Value condition = conditionOf(node, node.input(0));
  const Graph &first = node.graph("then_branch"), &second = node.graph("else_branch");
  if (condition.constant)
    return node.setOutputs(node.runGraph(condition.constant->asBool() ? first : second, {}));
  try {
    Values variables;
    Block body = node.writer.collect([&] {
      Values results = node.runGraph(first, {});
      for (const Value &result : results)
        variables.push_back(variableLike(node, result));
      assignAll(node, variables, results);
    });
    Block otherwise =
        node.writer.collect([&] { assignAll(node, variables, node.runGraph(second, {})); });
    for (const Value &variable : variables)
      node.writer.declare(variable);
    node.writer.nest(cat("if (", condition, ")"), std::move(body), std::move(otherwise));
    return node.setOutputs(variables);
  } catch (Refusal &refusal) {
    refusal.inputs.insert(condition.inputs.begin(), condition.inputs.end());
    throw;
  }
}

/// One turn: from its number and the carried values, to the next ones and then the stacked ones.
using Turn = llvm::function_ref<Values(const Value &, const Values &)>;

/// Variables for the carried values. A turn reads copies, so that it can assign them in any order.
struct Carried {
  Carried(Node &node, const Values &initial) : node(node) {
    for (const Value &value : initial) {
      requireTensor(value);
      variables.push_back(node.like(value, value.text, "carried"));
    }
  }

  Values run(Turn turn, const Value &number) const {
    Values copies;
    for (const Value &variable : variables)
      copies.push_back(node.like(variable, variable.text, "current"));
    Values results = turn(number, copies);
    assignAll(node, variables, slice(results, 0, variables.size()));
    return slice(results, variables.size());
  }

  Node &node;
  Values variables;
};

Values countedLoop(Node &node, int64_t turns, const Values &initial, Turn turn) {
  checkShape({turns});
  Carried carried(node, initial);
  std::string counter = node.writer.newName("turn");
  Values stacks;
  Block body = node.writer.collect([&] {
    Values stacked =
        carried.run(turn, node.define(Scalar::I64, Sizes{}, cat("int64(", counter, ")"), "number"));
    for (const Value &value : stacked)
      stacks.push_back(variableLike(node, value, {turns}));
    assignAll(node, stacks, stacked, {counter});
  });
  for (const Value &stack : stacks)
    node.writer.declare(stack);
  node.writer.nest(cat("foreach (int ", counter, " in 0..<", turns, ")"), std::move(body));
  return carried.variables + stacks;
}

Values unrolledLoop(Node &node, int64_t turns, Values carried, Turn turn) {
  std::vector<Values> stacks;
  for (int64_t number = 0; number < turns; ++number) {
    Values results = turn(node.constant(ir::Constant::integer(Scalar::I64, number)), carried);
    require(results.size() >= carried.size(), "its body gives too few values");
    stacks.resize(results.size() - carried.size());
    for (auto [stack, value] : llvm::zip(stacks, slice(results, carried.size())))
      stack.push_back(reshape(node, value, Sizes{1} + value.shape));
    carried = slice(results, 0, carried.size());
  }
  for (const Values &stack : stacks)
    carried.push_back(concatenate(node, stack, 0));
  return carried;
}

Values fixedLoop(Node &node, int64_t turns, const Values &initial, Turn turn) {
  try {
    return countedLoop(node, turns, initial, turn);
  } catch (const Refusal &) {
    if (turns < 1 || turns > maxUnrolledTurns)
      throw;
    return unrolledLoop(node, turns, initial, turn);
  }
}

/// The first carried value says whether to go on.
Values whileLoop(Node &node, const std::optional<Value> &limit, const Values &initial, Turn turn) {
  Carried carried(node, initial);
  Value counter = node.define(Scalar::I64, Sizes{}, "0", "turn");
  Block body = node.writer.collect([&] {
    carried.run(turn, node.like(counter, counter.text, "number"));
    node.writer.assign(counter, cat(counter, " + 1"));
  });
  node.writer.nest(
      cat("while (", carried.variables[0], limit ? cat(" && ", counter, " < ", *limit) : "", ")"),
      std::move(body));
  return slice(carried.variables, 1);
}

Value importLoop(Node &node) {
  const Graph &body = node.graph("body");
  require(!body.outputs.empty() && (node.has(0) || node.has(1)), "it never ends");
  Value yes = node.constant(ir::Constant::boolean(true));
  Value condition = node.has(1) ? conditionOf(node, node.input(1)) : yes;
  std::optional<Value> limit =
      node.has(0) ? std::optional(reshape(node, node.input(0), {})) : std::nullopt;
  Values initial;
  for (size_t at = 2; at < node.inputCount(); ++at)
    initial.push_back(node.anyInput(at));
  // A turn runs only while the condition holds.
  auto runBody = [&](const Value &number, const Values &carried) {
    Values results = node.runGraph(body, Values{number, yes} + carried);
    return with(results, 0, node.has(1) ? conditionOf(node, results[0]) : yes);
  };

  bool stacks = body.outputs.size() > 1 + initial.size();
  bool holdsSequence =
      llvm::any_of(initial, [](const Value &value) { return bool(value.elements); });
  if (!stacks && !holdsSequence && (node.has(1) || !limit->constant))
    return node.setOutputs(whileLoop(node, limit, Values{condition} + initial,
                                     [&](const Value &number, const Values &carried) {
                                       return runBody(number, slice(carried, 1));
                                     }));

  const char *why = "the length of a result depends on when the loop ends, but shapes are static";
  require(limit.has_value(), why);
  int64_t turns =
      node.known(condition).asBool() ? std::max<int64_t>(integersOf(node.known(*limit))[0], 0) : 0;
  return node.setOutputs(
      fixedLoop(node, turns, initial, [&](const Value &number, const Values &carried) {
        Values results = runBody(number, carried);
        require(results[0].constant && results[0].constant->asBool(), why);
        return slice(results, 1);
      }));
}

Value importScan(Node &node) {
  require(node.opset >= 9, "it needs opset 9 or later");
  const Graph &body = node.graph("body");
  Values inputs = node.inputs();
  size_t count = node.positive("num_scan_inputs");
  require(count <= inputs.size() && body.outputs.size() + count >= inputs.size(),
          "num_scan_inputs is wrong");
  size_t states = inputs.size() - count, stacks = body.outputs.size() - states;
  auto listOf = [&](const char *name, size_t length) {
    Sizes list = node.has(name) ? node.integers(name) : Sizes(length, 0);
    require(list.size() == length, name, " has the wrong length");
    return list;
  };

  Values scanned = slice(inputs, states);
  for (auto [x, axis, backwards] : llvm::zip(scanned, listOf("scan_input_axes", count),
                                             listOf("scan_input_directions", count))) {
    x = moveAxis(node, x, axis, 0);
    x = backwards ? reverse(node, x, 0) : x;
    require(x.shape[0] == scanned[0].shape[0], "its inputs differ in length");
  }
  Values results =
      fixedLoop(node, scanned[0].shape[0], slice(inputs, 0, states),
                [&](const Value &number, Values arguments) {
                  for (const Value &x : scanned)
                    arguments.push_back(node.define(x.scalar, slice(x.shape, 1),
                                                    x.at({cat("int(", number, ")")}), "element"));
                  return node.runGraph(body, arguments);
                });
  Sizes axes = listOf("scan_output_axes", stacks),
        directions = listOf("scan_output_directions", stacks);
  for (size_t at = 0; at < stacks; ++at) {
    Value &stack = results[states + at];
    stack = moveAxis(node, directions[at] ? reverse(node, stack, 0) : stack, 0, axes[at]);
  }
  return node.setOutputs(results);
}

} // namespace

Operators controlOperators() {
  return {{"If", importIf}, {"Loop", importLoop}, {"Scan", importScan}};
}

} // namespace dslc::onnx

// Branches and loops, which become the language's own.
#include "frontend/onnx/operators/loops.h"

namespace dslc::onnx {
namespace {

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
    Writer &writer = node.writer;
    size_t namesBefore = writer.nameCount();
    Values ifTrue, ifFalse, variables;
    Block body = writer.collect([&] { ifTrue = node.runGraph(first, {}); });
    Block otherwise = writer.collect([&] { ifFalse = node.runGraph(second, {}); });
    require(ifTrue.size() == ifFalse.size(), "its branches give ", ifTrue.size(), " and ",
            ifFalse.size(), " values");
    for (auto [a, b] : llvm::zip(ifTrue, ifFalse)) {
      const Value &variable =
          variables.emplace_back(a.scalar, sharedShape(a, b, namesBefore), writer.newName("t"));
      // With the condition known, so would the shape be.
      if (a.shape != b.shape)
        node.preferKnown(condition);
      writer.declare(variable);
      body = body + writer.collect([&] { writer.assign(variable, a.text); });
      otherwise = otherwise + writer.collect([&] { writer.assign(variable, b.text); });
    }
    writer.nest(cat("if (", condition, ")"), std::move(body), std::move(otherwise));
    for (Value &variable : variables)
      variable = settled(node, variable);
    return node.setOutputs(variables);
  } catch (Refusal &refusal) {
    refusal.inputs.insert(condition.inputs.begin(), condition.inputs.end());
    throw;
  }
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

  bool stacks = body.outputs.size() > 1 + initial.size() ||
                llvm::any_of(initial, [](const Value &value) { return bool(value.elements); });
  if (stacks)
    node.preferKnown(condition);
  if (limit && condition.constant && (stacks || (!node.has(1) && limit->constant))) {
    Size turns = condition.constant->asBool() ? maxOf(sizeIn(node, *limit), 0) : 0;
    try {
      return node.setOutputs(
          countedLoop(node, turns, initial, [&](const Value &number, const Values &carried) {
            Values results = runBody(number, carried);
            require(results[0].constant && results[0].constant->asBool(), "it may end early");
            return slice(results, 1);
          }));
    } catch (const Refusal &) { // NOLINT(bugprone-empty-catch): a real fault is met again below
    }
  }
  return node.setOutputs(whileLoop(node, limit, Values{condition} + initial,
                                   [&](const Value &number, const Values &carried) {
                                     return runBody(number, slice(carried, 1));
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
    node.expect(equal(x.shape[0], scanned[0].shape[0]), "its inputs differ in length");
  }
  Values results =
      countedLoop(node, scanned[0].shape[0], slice(inputs, 0, states),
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

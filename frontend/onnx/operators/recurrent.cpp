// RNN, GRU and LSTM: a loop over time around one cell.
#include "frontend/onnx/operators/common.h"

namespace dslc::onnx {
namespace {

/// One direction of a layer. Its matrices and biases hold the gates one after another.
struct Cell {
  Node &node;
  Size hidden;
  int64_t direction;
  Words activations;
  Value recurrence, recurrenceBias; ///< [hidden, gates * hidden] and [gates * hidden]

  /// This direction's part of an input.
  Value own(const Value &x) const {
    return reshape(node, sliceAxis(node, x, 0, direction, 1), slice(x.shape, 1));
  }
  Value gate(const Value &all, int64_t which) const {
    return sliceAxis(node, all, all.rank() - 1, which * hidden, hidden);
  }

  Value recur(const Value &h) const {
    Value product = multiply(node, h, recurrence);
    return node.like(product, cat(product, " + ", recurrenceBias), "recurrent");
  }

  Value activate(const Value &like, size_t which, std::string sum, std::string_view wish) const {
    if (node.has("clip")) {
      std::string bound = typedLiteral(like.scalar, node.real("clip", 0));
      sum = cat("min(max(", sum, ", -", bound, "), ", bound, ")");
    }
    return node.like(like, cat(activations[which], "(", sum, ")"), wish);
  }
};

/// Each step takes the input's share of the gates and the state, and gives the next state.
using Step = Values (*)(const Cell &, const Value &fed, const Values &state);

Values simpleStep(const Cell &cell, const Value &fed, const Values &state) {
  return {cell.activate(state[0], 0, cat(fed, " + ", cell.recur(state[0])), "next")};
}

Values gruStep(const Cell &cell, const Value &fed, const Values &state) {
  Node &node = cell.node;
  const Value &h = state[0];
  Value recurrent = cell.recur(h);
  auto sum = [&](int64_t which) {
    return cat(cell.gate(fed, which), " + ", cell.gate(recurrent, which));
  };
  Value update = cell.activate(h, 0, sum(0), "renew"), reset = cell.activate(h, 0, sum(1), "reset");
  std::string remembered;
  if (node.flag("linear_before_reset"))
    remembered = cat(reset, " * ", cell.gate(recurrent, 2));
  else
    remembered =
        cat(multiply(node, node.like(h, cat(reset, " * ", h)), cell.gate(cell.recurrence, 2)),
            " + ", cell.gate(cell.recurrenceBias, 2));
  Value fresh = cell.activate(h, 1, cat(cell.gate(fed, 2), " + ", remembered), "fresh");
  return {node.like(h, cat("(1 - ", update, ") * ", fresh, " + ", update, " * ", h), "next")};
}

Values lstmStep(const Cell &cell, const Value &fed, const Values &state) {
  Node &node = cell.node;
  require(!node.flag("input_forget"), "input_forget is not supported");
  const Value &h = state[0], &c = state[1];
  Value gates = node.like(fed, cat(fed, " + ", cell.recur(h)), "gates");
  auto gate = [&](int64_t which, const Value &memory, std::string_view wish) {
    std::string peephole =
        node.has(7) ? cat(" + ", cell.gate(cell.own(requireRank(node.input(7), 2, 2)), which),
                          " * ", memory)
                    : "";
    return cell.activate(h, 0, cat(cell.gate(gates, which), peephole), wish);
  };
  Value admit = gate(0, c, "admit"), forget = gate(2, c, "forget");
  Value fresh = cell.activate(h, 1, cell.gate(gates, 3).text, "fresh");
  Value memory = node.like(c, cat(forget, " * ", c, " + ", admit, " * ", fresh), "memory");
  return {node.like(h, cat(gate(1, memory, "emit"), " * ", cell.activations[2], "(", memory, ")"),
                    "next"),
          memory};
}

struct Kind {
  Step step;
  int64_t gates;
  size_t states;
  Words activations;
};

Words activationsOf(Node &node, const Kind &kind, int64_t direction) {
  static const std::map<std::string, std::string> functions = {
      {"Sigmoid", "nn.sigmoid"}, {"Tanh", "tanh"}, {"Relu", "nn.relu"}};
  size_t count = kind.activations.size();
  Words names = node.has("activations")
                    ? slice(node.texts("activations"), direction * count, (direction + 1) * count)
                    : kind.activations;
  require(names.size() == count, "it has too few activations");
  for (std::string &name : names) {
    require(functions.contains(name), "the activation ", quote(name), " is not supported");
    name = functions.at(name);
  }
  return names;
}

/// Gives the outputs at all times, then the last state. `x` is [time, batch, feature].
Values runDirection(Node &node, const Kind &kind, const Value &x, int64_t direction,
                    int64_t directions, bool backwards) {
  Size steps = x.shape[0], batch = x.shape[1], hidden = node.input(2).size(-1);
  Size width = kind.gates * hidden;
  if (node.has("hidden_size"))
    node.expect(equal(node.integer("hidden_size"), hidden), "hidden_size does not fit its weights");
  Cell cell{node, hidden, direction, activationsOf(node, kind, direction)};
  Value zero = node.constant(ir::Constant::zeros(x.scalar));
  Value biases = node.has(3) ? cell.own(requireShape(node, node.input(3), {directions, 2 * width}))
                             : expand(node, zero, {2 * width});
  cell.recurrence = transpose(
      node, cell.own(requireShape(node, node.input(2), {directions, width, hidden})), {1, 0});
  cell.recurrenceBias = sliceAxis(node, biases, 0, width, width);
  Value product = multiply(
      node, x,
      transpose(node, cell.own(requireShape(node, node.input(1), {directions, width, x.shape[2]})),
                {1, 0}));
  Value fed = node.like(product, cat(product, " + ", sliceAxis(node, biases, 0, 0, width)), "fed");

  Values state;
  for (size_t part = 0; part < kind.states; ++part) {
    Value first = expand(node, zero, {batch, hidden});
    if (node.has(5 + part)) {
      Value given =
          node.flag("layout") ? moveAxis(node, node.input(5 + part), 0, 1) : node.input(5 + part);
      first = cell.own(requireShape(node, given, {directions, batch, hidden}));
    }
    state.push_back(node.like(first, first.text, "state"));
  }
  Value all = node.define(x.scalar, {steps, batch, hidden},
                          filled({steps, batch, hidden}, zero.text), "outputs");
  std::string time = backwards ? affine("step", -1, steps - 1) : "step";
  node.writer.forEach(Loops("step", {steps}), [&] {
    Values next =
        kind.step(cell, node.define(x.scalar, {batch, width}, fed.at({time}), "fed"), state);
    // Past the end of its sequence a row keeps its state, and its output is zero.
    std::string running =
        node.has(4)
            ? cat(time, " < ", alongAxis(node, requireShape(node, node.input(4), {batch}), 0, 2))
            : "";
    auto whileRunning = [&](const Value &value, const Value &otherwise) {
      return running.empty() ? value.text
                             : cat("where(", running, ", ", value, ", ", otherwise, ")");
    };
    node.writer.assign(all, whileRunning(next[0], zero), {time});
    for (size_t part = 0; part < state.size(); ++part)
      node.writer.assign(state[part], whileRunning(next[part], state[part]));
  });
  return Values{all} + state;
}

Operator layer(std::string_view name, const Kind &kind) {
  return {name, [=](Node &node) {
            bool batchFirst = node.flag("layout");
            Value x = requireRank(requireFloating(node.input(0)), 3, 3);
            x = batchFirst ? moveAxis(node, x, 0, 1) : x;
            std::string way = node.choice("direction", {"forward", "reverse", "bidirectional"});
            int64_t directions = way == "bidirectional" ? 2 : 1;
            std::vector<Values> parts(1 + kind.states);
            for (int64_t direction = 0; direction < directions; ++direction) {
              Values results = runDirection(node, kind, x, direction, directions,
                                            way == "reverse" || direction == 1);
              for (size_t at = 0; at < parts.size(); ++at)
                parts[at].push_back(
                    reshape(node, results[at], inserted(results[at].shape, at == 0, 1)));
            }
            Values outputs;
            for (const Values &part : parts) {
              Value joined = concatenate(node, part, -3);
              outputs.push_back(batchFirst ? moveAxis(node, joined, -2, 0) : joined);
            }
            return node.setOutputs(outputs);
          }};
}

} // namespace

Operators recurrentOperators() {
  return {
      layer("RNN", {simpleStep, 1, 1, {"Tanh"}}),
      layer("GRU", {gruStep, 3, 1, {"Sigmoid", "Tanh"}}),
      layer("LSTM", {lstmStep, 4, 2, {"Sigmoid", "Tanh", "Tanh"}}),
  };
}

} // namespace dslc::onnx

// What an operator sees of its node, and the tables of operators.
#pragma once

#include "frontend/onnx/graph.h"

#include <functional>

namespace dslc::onnx {

class Node;

struct Operator {
  std::string_view name;
  /// Writes the node's statements, and gives its first output.
  std::function<Value(Node &)> import;
};
using Operators = std::vector<Operator>;

/// Each of these is the file of its name in operators/.
Operators attentionOperators(), controlOperators(), convolutionOperators(), elementwiseOperators(),
    featureOperators(), gridOperators(), microsoftOperators(), regionOperators(), textOperators(),
    tokenOperators(), indexOperators(), layerOperators(), matrixOperators(), poolingOperators(),
    predictorOperators(), quantizeOperators(), recurrentOperators(), reduceOperators(),
    resizeOperators(), selectionOperators(), sequenceOperators(), shapeOperators(),
    signalOperators(), treeOperators();

/// The operator of this name in the domain ai.onnx, or null.
const Operator *standardOperator(std::string_view name);

/// Words and sizes, for a refusal or for the arguments of an `assert`.
class Message {
public:
  void add(std::string_view words);
  void add(const Size &);
  void add(const Shape &);

  std::string text;
  Words arguments() const;

private:
  void addValue(const std::string &expression, const std::string &described);

  Words earlier;
  std::string pending;
};

/// An input or an attribute that the operator never asks for could change the result, so the node
/// is then refused.
class Node {
public:
  Node(const GraphNode &node, const Scope &scope, int64_t opset)
      : opset(opset), writer(scope.writer()), node(node), scope(scope) {}

  std::vector<std::optional<Value>> run(const Operator &);

  /// Imports the node as a standard operator with the same attributes, and these inputs.
  Value runAs(std::string_view operation, std::vector<std::optional<Value>> inputs);

  // ---- Inputs and outputs ----
  size_t inputCount() const { return standIns ? standIns->size() : node.inputs.size(); }
  bool has(size_t input) const;
  Value input(size_t input);    ///< a tensor
  Value anyInput(size_t input); ///< or a sequence
  std::optional<Value> optionalInput(size_t which) {
    return has(which) ? std::optional(input(which)) : std::nullopt;
  }
  Values inputs(size_t first = 0);
  size_t outputCount() const { return node.outputs.size(); }
  bool wants(size_t output) const {
    return output < outputCount() && !node.outputs[output].empty();
  }
  void setOutput(size_t output, Value);
  /// Sets them all, and gives the first.
  Value setOutputs(const Values &);

  /// The elements of a value that must be known while compiling.
  ir::Constant known(const Value &) const;
  /// Has the import start again with the value's inputs as constants, if the caller has them.
  void preferKnown(const Value &) const;
  Sizes knownIntegers(size_t which) { return integersOf(known(input(which))); }
  int64_t knownInteger(size_t which);
  /// A list that older opsets give as an attribute, and newer ones as an input.
  std::optional<Sizes> list(std::string_view attribute, size_t input);

  // ---- Attributes. Those with no default are required; a list that is absent is empty. ----
  bool has(std::string_view attribute) const;
  void ignore(std::initializer_list<std::string_view> attributes);
  int64_t integer(std::string_view name, std::optional<int64_t> otherwise = std::nullopt);
  /// An integer from 1 to 2^31 - 1.
  int64_t positive(std::string_view name, std::optional<int64_t> otherwise = std::nullopt);
  bool flag(std::string_view name, bool otherwise = false) { return integer(name, otherwise) != 0; }
  double real(std::string_view name, float otherwise);
  std::string text(std::string_view name, const std::string &otherwise = "");
  /// One of `choices`, by default the first.
  std::string choice(std::string_view name, const Words &choices);
  Sizes integers(std::string_view name);
  /// Exactly `count` integers from `least` to 2^31 - 1. If absent, they are all `least`.
  Sizes sizes(std::string_view name, size_t count, int64_t least);
  /// Also takes them from a tensor, of this name or with "_as_tensor" after it.
  std::vector<double> reals(std::string_view name);
  Words texts(std::string_view name);
  ir::Constant tensor(std::string_view name);
  const Graph &graph(std::string_view name);
  Values runGraph(const Graph &, const Values &arguments);

  // ---- Writing ----
  /// Refuses the node if the condition is sure to fail, and tests it at run time if it may.
  void expect(const Condition &condition, const auto &...parts) {
    if (condition.holds())
      return;
    Message message;
    if (!condition.fails())
      message.add(scope.nameOf(node) + ": ");
    (message.add(parts), ...);
    require(!condition.fails(), message.text);
    writer.check(condition.text, message.arguments());
  }
  Value define(Scalar scalar, const Shape &shape, const std::string &expression,
               std::string_view wish = "t") {
    return track(writer.define(scalar, shape, expression, wish));
  }
  /// A comprehension.
  Value define(Scalar scalar, const Loops &loops, const std::string &element,
               std::string_view wish = "t") {
    return define(scalar, loops.sizes, loops.tensor(element), wish);
  }
  /// An expression with the type and the shape of `model`.
  Value like(const Value &model, const std::string &expression, std::string_view wish = "t") {
    return define(model.scalar, model.shape, expression, wish);
  }
  Value constant(const ir::Constant &value, std::string_view wish = "c") {
    return writer.constant(value, wish);
  }
  Value constant(Scalar, const Sizes &shape, const Sizes &elements, std::string_view wish = "c");
  Value constant(Scalar, const Sizes &shape, const std::vector<double> &elements,
                 std::string_view wish = "c");
  Value constant(const Words &elements, std::string_view wish = "c");

  int64_t opset;
  Writer &writer;

private:
  const Attribute *find(std::string_view name, Attribute::Kind);
  Value track(Value) const;

  const GraphNode &node;
  const Scope &scope;
  std::set<std::string, std::less<>> attributesRead;
  std::set<size_t> inputsRead;
  std::set<size_t> dependencies; ///< the model's inputs behind what was read so far
  std::vector<std::optional<Value>> outputs;
  std::optional<std::vector<std::optional<Value>>> standIns; ///< the inputs, during `runAs`
};

} // namespace dslc::onnx

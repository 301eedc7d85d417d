// An ONNX file as plain structures, with its tensors decoded.
#pragma once

#include "frontend/onnx/text.h"
#include "ir/source.h"

#include <map>

namespace dslc::onnx {

struct Graph;

struct Attribute {
  enum class Kind : uint8_t { Other, Reals, Integers, Texts, Tensor, Graph };
  Kind kind = Kind::Other; ///< a single number or text counts as a list of one
  std::vector<double> reals;
  Sizes integers;
  Words texts;
  ir::Constant tensor;
  std::shared_ptr<Graph> graph;
  std::string reference; ///< in a function, the caller's attribute that this one stands for
};
using Attributes = std::map<std::string, Attribute, std::less<>>;

struct GraphNode {
  std::string name;
  std::string domain; ///< empty for ai.onnx
  std::string operation;
  std::string overload;
  Words inputs;
  Words outputs;
  Attributes attributes;
};

struct Port {
  struct Size {
    int64_t value = -1; ///< negative if it is symbolic
    std::string symbol;
  };
  std::string name;
  int element = 0; ///< ONNX's code for the type; 0 if this is no tensor
  std::optional<std::vector<Size>> shape;
};

struct Graph {
  std::vector<Port> inputs;
  Words outputs;
  std::map<std::string, int> outputElements; ///< ONNX's codes for their types, where it states them
  std::map<std::string, ir::Constant> initializers;
  std::vector<GraphNode> nodes; ///< those that the outputs need, each after those that it needs
};

/// The version of each domain.
using OperatorSets = std::map<std::string, int64_t>;

struct Function {
  Graph body;
  OperatorSets operatorSets;
  Attributes defaults;
};

struct Model {
  Graph graph;
  OperatorSets operatorSets;
  std::map<std::tuple<std::string, std::string, std::string>, Function> functions;

  const Function *functionOf(const GraphNode &node) const;
};

/// Records the files that it reads in `sources`. Any `outputs` replace the model's own.
Model readModel(const std::string &path, const Words &outputs, SourceManager &sources);

/// The scalar type with this code of ONNX. `what` is named if we lack it.
Scalar storedScalarOfCode(int64_t code, const std::string &what);
/// Likewise, but float32 for a 16-bit float: only a model's ports and casts round to those.
Scalar scalarOfCode(int64_t code, const std::string &what);

/// Drops the nodes that no output needs, sorts the rest, and refuses a cycle.
void sortNodes(Graph &graph);

} // namespace dslc::onnx

// Walks a model's graphs and functions, and hands each node to its operator.
#pragma once

#include "frontend/onnx/model.h"
#include "frontend/onnx/writer.h"

namespace dslc::onnx {

/// One line for each node whose operator we lack.
Words findUnsupportedNodes(const Model &);

/// Writes the statements of the main graph, and gives its outputs. `fixable` has the inputs that
/// the caller could make constants.
Values importGraph(const Model &, const Values &arguments, const std::set<size_t> &fixable,
                   Writer &);

/// The names that the nodes of one graph see.
class Scope {
public:
  struct Shared {
    const Model &model;
    Writer &writer;
    const std::set<size_t> &fixable;
    int64_t nodesDone = 0;
  };

  Scope(Shared &shared, const OperatorSets &operatorSets, Attributes attributes, int depth)
      : shared(shared), operatorSets(operatorSets), attributes(std::move(attributes)),
        depth(depth) {}

  Values run(const Graph &, const std::vector<std::optional<Value>> &arguments);
  /// Runs a branch or a loop's body, which also sees this scope's names.
  Values runInner(const Graph &, const Values &arguments) const;
  /// Null for an optional input that is left out.
  const Value *find(const std::string &name) const;
  /// Null if it refers to an attribute that the function's caller left out.
  const Attribute *resolve(const Attribute &) const;
  Writer &writer() const { return shared.writer; }
  const std::set<size_t> &fixable() const { return shared.fixable; }
  /// For messages.
  std::string nameOf(const GraphNode &) const;

private:
  void runNode(const GraphNode &);
  std::vector<std::optional<Value>> call(const GraphNode &, const Function &) const;

  Shared &shared;
  const OperatorSets &operatorSets;
  Attributes attributes; ///< of the function's call
  int depth;
  const Scope *outer = nullptr;
  std::map<std::string, std::optional<Value>> values;
};

} // namespace dslc::onnx

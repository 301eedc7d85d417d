#include "frontend/onnx/model.h"

#include <set>

namespace dslc::onnx {
namespace {

void addNeeds(const GraphNode &node, Words &needs);

/// The names that a subgraph takes from around it.
void addCaptures(const Graph &graph, Words &needs) {
  std::set<std::string> own;
  Words used = graph.outputs;
  for (const Port &input : graph.inputs)
    own.insert(input.name);
  for (const GraphNode &node : graph.nodes) {
    own.insert(node.outputs.begin(), node.outputs.end());
    addNeeds(node, used);
  }
  for (std::string &name : used)
    if (!own.contains(name) && !graph.initializers.contains(name))
      needs.push_back(std::move(name));
}

void addNeeds(const GraphNode &node, Words &needs) {
  llvm::append_range(needs, node.inputs);
  for (const auto &[name, attribute] : node.attributes)
    if (attribute.graph)
      addCaptures(*attribute.graph, needs);
}

class Sorter {
public:
  explicit Sorter(std::vector<GraphNode> &nodes) : nodes(nodes), states(nodes.size(), Unseen) {
    for (size_t at = 0; at < nodes.size(); ++at)
      for (const std::string &name : nodes[at].outputs)
        require(name.empty() || producers.emplace(name, at).second, "two nodes give ", quote(name));
  }

  /// A chain of nodes may be longer than any stack is deep, so this keeps its own.
  void visit(const Words &roots) {
    struct Step {
      size_t node;
      Words needs; ///< last first
    };
    std::vector<Step> path = {{nodes.size(), {roots.rbegin(), roots.rend()}}};
    while (path.size() > 1 || !path[0].needs.empty()) {
      Step &step = path.back();
      if (step.needs.empty()) {
        states[step.node] = Done;
        sorted.push_back(std::move(nodes[step.node]));
        path.pop_back();
        continue;
      }
      auto producer = producers.find(step.needs.back());
      step.needs.pop_back();
      if (producer == producers.end() || states[producer->second] == Done)
        continue;
      require(states[producer->second] == Unseen, "the graph has a cycle through ",
              quote(producer->first));
      states[producer->second] = Open;
      Words needs;
      addNeeds(nodes[producer->second], needs);
      path.push_back({producer->second, {needs.rbegin(), needs.rend()}});
    }
  }

  std::vector<GraphNode> sorted;

private:
  enum State : uint8_t { Unseen, Open, Done };
  std::vector<GraphNode> &nodes;
  std::vector<State> states;
  std::map<std::string, size_t> producers;
};

} // namespace

void sortNodes(Graph &graph) {
  Sorter sorter(graph.nodes);
  sorter.visit(graph.outputs);
  graph.nodes = std::move(sorter.sorted);
}

} // namespace dslc::onnx

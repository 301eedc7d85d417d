#include "frontend/onnx/graph.h"

#include "frontend/onnx/node.h"

namespace dslc::onnx {
namespace {

/// Functions that call one another, and unrolled loops, can multiply a small file without bound.
constexpr int64_t maxNodes = 200'000;
constexpr int maxDepth = 64;

/// A later version may give an operator another meaning.
const OperatorSets latestVersions = {{"", 27}, {"ai.onnx.ml", 5}, {"com.microsoft", 1}};

int64_t versionOf(const GraphNode &node, const OperatorSets &sets) {
  auto found = sets.find(node.domain);
  return found == sets.end() ? 0 : found->second;
}

const Operator *findOperator(const std::string &domain, std::string_view name) {
  static const std::map<std::string, Operators> domains = {
      {"", elementwiseOperators() + shapeOperators() + indexOperators() + reduceOperators() +
               matrixOperators() + quantizeOperators() + convolutionOperators() +
               poolingOperators() + layerOperators() + attentionOperators() + resizeOperators() +
               gridOperators() + regionOperators() + recurrentOperators() + selectionOperators() +
               signalOperators() + controlOperators() + sequenceOperators() + textOperators()},
      {"ai.onnx.ml", featureOperators() + predictorOperators() + treeOperators()},
      {"com.microsoft", microsoftOperators() + tokenOperators()}};
  const Operators &all = domains.at(domain);
  auto found = llvm::find_if(all, [&](const Operator &o) { return o.name == name; });
  return found == all.end() ? nullptr : &*found;
}

const Operator *operatorOf(const GraphNode &node, const OperatorSets &sets) {
  auto latest = latestVersions.find(node.domain);
  int64_t version = versionOf(node, sets);
  if (latest == latestVersions.end() || version < 1 || version > latest->second)
    return nullptr;
  return findOperator(node.domain, node.operation);
}

std::string describe(const GraphNode &node, const OperatorSets &sets) {
  std::string name = !node.name.empty() || node.outputs.empty()
                         ? "node " + quote(node.name)
                         : "the node that gives " + quote(node.outputs[0]);
  return cat(name, " (", quote(node.operation), ", ",
             node.domain.empty() ? "" : quote(node.domain) + " ", "opset ", versionOf(node, sets),
             ")");
}

void addUnsupported(const Model &model, const Graph &graph, const OperatorSets &sets,
                    std::set<const Function *> &seen, Words &lines) {
  for (const GraphNode &node : graph.nodes) {
    for (const auto &[name, attribute] : node.attributes)
      if (attribute.graph)
        addUnsupported(model, *attribute.graph, sets, seen, lines);
    if (const Function *function = model.functionOf(node)) {
      if (seen.insert(function).second)
        addUnsupported(model, function->body, function->operatorSets, seen, lines);
    } else if (!operatorOf(node, sets)) {
      auto latest = latestVersions.find(node.domain);
      bool isTooNew = latest != latestVersions.end() && versionOf(node, sets) > latest->second;
      lines.push_back(describe(node, sets) +
                      (isTooNew ? cat(": the latest opset known is ", latest->second) : ""));
    }
  }
}

} // namespace

const Operator *standardOperator(std::string_view name) { return findOperator("", name); }

Words findUnsupportedNodes(const Model &model) {
  std::set<const Function *> seen;
  Words lines;
  addUnsupported(model, model.graph, model.operatorSets, seen, lines);
  return lines;
}

Values importGraph(const Model &model, const Values &arguments, const std::set<size_t> &fixable,
                   Writer &writer) {
  Scope::Shared shared{model, writer, fixable};
  return Scope(shared, model.operatorSets, {}, 0)
      .run(model.graph, {arguments.begin(), arguments.end()});
}

Values Scope::run(const Graph &graph, const std::vector<std::optional<Value>> &arguments) {
  require(depth <= maxDepth, "functions or graphs nest over ", maxDepth,
          " deep, as when a function calls itself");
  require(arguments.size() == graph.inputs.size(), "a graph with ", graph.inputs.size(),
          " inputs is given ", arguments.size());
  for (const auto &[name, constant] : graph.initializers)
    values[name] = writer().constant(constant, name);
  for (size_t at = 0; at < arguments.size(); ++at)
    values[graph.inputs[at].name] = arguments[at];

  for (const GraphNode &node : graph.nodes) {
    try {
      runNode(node);
    } catch (Refusal &refusal) {
      if (!refusal.hasPlace)
        refusal.message = cat(nameOf(node), ": ", refusal.message);
      refusal.hasPlace = true;
      throw;
    }
  }
  Values results;
  for (const std::string &name : graph.outputs) {
    const Value *result = find(name);
    require(result, "nothing gives the output ", quote(name));
    results.push_back(*result);
  }
  return results;
}

std::string Scope::nameOf(const GraphNode &node) const { return describe(node, operatorSets); }

Values Scope::runInner(const Graph &graph, const Values &arguments) const {
  Scope inner(shared, operatorSets, {}, depth + 1);
  inner.outer = this;
  return inner.run(graph, {arguments.begin(), arguments.end()});
}

const Value *Scope::find(const std::string &name) const {
  if (name.empty())
    return nullptr;
  if (auto found = values.find(name); found != values.end())
    return found->second ? &*found->second : nullptr;
  require(outer, "nothing gives the value ", quote(name));
  return outer->find(name);
}

const Attribute *Scope::resolve(const Attribute &attribute) const {
  if (attribute.reference.empty())
    return &attribute;
  if (outer)
    return outer->resolve(attribute);
  auto found = attributes.find(attribute.reference);
  return found == attributes.end() ? nullptr : &found->second;
}

std::vector<std::optional<Value>> Scope::call(const GraphNode &node,
                                              const Function &function) const {
  Attributes given = function.defaults;
  for (const auto &[name, attribute] : node.attributes)
    if (const Attribute *resolved = resolve(attribute))
      given[name] = *resolved;
  std::vector<std::optional<Value>> arguments(
      std::max(node.inputs.size(), function.body.inputs.size()));
  for (size_t at = 0; at < node.inputs.size(); ++at)
    if (const Value *argument = find(node.inputs[at]))
      arguments[at] = *argument;
  Values results = Scope(shared, function.operatorSets, std::move(given), depth + 1)
                       .run(function.body, arguments);
  return {results.begin(), results.end()};
}

void Scope::runNode(const GraphNode &node) {
  require(++shared.nodesDone <= maxNodes, "the model expands to over ", maxNodes, " nodes");
  size_t namesBefore = writer().nameCount();
  std::vector<std::optional<Value>> results;
  if (const Function *function = shared.model.functionOf(node))
    results = call(node, *function);
  else
    results = Node(node, *this, versionOf(node, operatorSets)).run(*operatorOf(node, operatorSets));

  for (size_t at = 0; at < node.outputs.size(); ++at) {
    const std::string &name = node.outputs[at];
    if (name.empty())
      continue;
    require(at < results.size() && results[at], "its output ", quote(name), " is not supported");
    writer().rename(results[at]->text, name, namesBefore);
    values[name] = std::move(results[at]);
  }
}

} // namespace dslc::onnx

#include "frontend/onnx/node.h"

#include <llvm/Support/SaveAndRestore.h>

namespace dslc::onnx {

using Kind = Attribute::Kind;

void Message::add(std::string_view words) {
  text += words;
  pending += words;
}

void Message::add(const Size &size) {
  size.isStatic() ? add(size.text()) : addValue(size.text(), "?");
}

void Message::add(const Shape &shape) {
  isStatic(shape) ? add(describe(shape))
                  : addValue("[" + join(wordsOf(shape)) + "]", describe(shape));
}

void Message::addValue(const std::string &expression, const std::string &described) {
  text += described;
  earlier = arguments() + Words{expression};
  pending.clear();
}

Words Message::arguments() const {
  // `assert` puts the spaces back.
  return pending.empty() ? earlier
                         : earlier + Words{stringLiteral(llvm::StringRef(pending).trim())};
}

std::vector<std::optional<Value>> Node::run(const Operator &op) {
  setOutput(0, op.import(*this));
  for (const auto &[name, attribute] : node.attributes)
    require(attributesRead.contains(name) || !has(name), "its attribute ", quote(name),
            " is not supported");
  for (size_t at = 0; at < inputCount(); ++at)
    require(inputsRead.contains(at) || !has(at), "its input ", quote(node.inputs[at]),
            " is not supported");
  for (std::optional<Value> &output : outputs)
    if (output)
      output = track(*output);
  return std::move(outputs);
}

Value Node::runAs(std::string_view operation, std::vector<std::optional<Value>> inputs) {
  constexpr int64_t recentOpset = 21;
  llvm::SaveAndRestore given(standIns, std::optional(std::move(inputs)));
  llvm::SaveAndRestore version(opset, recentOpset);
  return standardOperator(operation)->import(*this);
}

Value Node::track(Value value) const {
  if (!value.constant && value.inputs.empty())
    value.inputs = dependencies;
  return value;
}

bool Node::has(size_t input) const {
  return input < inputCount() &&
         (standIns ? (*standIns)[input].has_value() : scope.find(node.inputs[input]) != nullptr);
}

Value Node::anyInput(size_t input) {
  require(has(input), "it lacks input number ", input + 1);
  if (standIns)
    return *(*standIns)[input];
  inputsRead.insert(input);
  const Value &value = *scope.find(node.inputs[input]);
  dependencies.insert(value.inputs.begin(), value.inputs.end());
  return value;
}

Value Node::input(size_t input) {
  Value value = anyInput(input);
  require(!value.elements, quote(node.inputs[input]), " is not a tensor");
  return value;
}

Values Node::inputs(size_t first) {
  Values values = {input(first)};
  for (size_t at = first + 1; at < inputCount(); ++at)
    values.push_back(input(at));
  return values;
}

void Node::setOutput(size_t output, Value value) {
  outputs.resize(std::max(outputs.size(), output + 1));
  outputs[output] = std::move(value);
}

Value Node::setOutputs(const Values &values) {
  require(!values.empty(), "it has no outputs");
  for (size_t at = 0; at < values.size(); ++at)
    setOutput(at, values[at]);
  return values[0];
}

ir::Constant Node::known(const Value &value) const {
  if (value.constant)
    return *value.constant;
  std::string name = "an operand";
  for (size_t at = 0; at < inputCount() && !standIns; ++at)
    if (has(at) && scope.find(node.inputs[at])->text == value.text)
      name = quote(node.inputs[at]);
  throw Refusal{name + " must be known while compiling", value.inputs};
}

void Node::preferKnown(const Value &value) const {
  if (!value.inputs.empty() && std::ranges::includes(scope.fixable(), value.inputs))
    known(value);
}

int64_t Node::knownInteger(size_t which) {
  require(input(which).count() == 1, quote(node.inputs[which]), " must be one integer");
  return knownIntegers(which)[0];
}

std::optional<Sizes> Node::list(std::string_view attribute, size_t input) {
  if (has(attribute))
    return integers(attribute);
  return has(input) ? std::optional(knownIntegers(input)) : std::nullopt;
}

bool Node::has(std::string_view attribute) const {
  auto found = node.attributes.find(attribute);
  return found != node.attributes.end() && scope.resolve(found->second);
}

void Node::ignore(std::initializer_list<std::string_view> attributes) {
  for (std::string_view name : attributes)
    attributesRead.emplace(name);
}

const Attribute *Node::find(std::string_view name, Kind kind) {
  if (!has(name))
    return nullptr;
  attributesRead.emplace(name);
  const Attribute *attribute = scope.resolve(node.attributes.find(name)->second);
  require(attribute->kind == kind, "its attribute ", quote(name), " has the wrong type");
  return attribute;
}

int64_t Node::integer(std::string_view name, std::optional<int64_t> otherwise) {
  Sizes values = integers(name);
  require(values.size() == 1 || (values.empty() && otherwise), "it needs one integer as ",
          quote(name));
  return values.empty() ? *otherwise : values[0];
}

int64_t Node::positive(std::string_view name, std::optional<int64_t> otherwise) {
  int64_t value = integer(name, otherwise);
  require(value > 0 && value <= INT32_MAX, quote(name), " cannot be ", value);
  return value;
}

double Node::real(std::string_view name, float otherwise) {
  std::vector<double> values = reals(name);
  require(values.size() <= 1, "it needs one number as ", quote(name));
  return values.empty() ? otherwise : values[0];
}

std::string Node::text(std::string_view name, const std::string &otherwise) {
  Words values = texts(name);
  require(values.size() <= 1, "it needs one string as ", quote(name));
  return values.empty() ? otherwise : values[0];
}

std::string Node::choice(std::string_view name, const Words &choices) {
  std::string value = text(name, choices[0]);
  require(llvm::is_contained(choices, value), name, " ", quote(value), " is not supported");
  return value;
}

Sizes Node::integers(std::string_view name) {
  const Attribute *attribute = find(name, Kind::Integers);
  return attribute ? attribute->integers : Sizes{};
}

Sizes Node::sizes(std::string_view name, size_t count, int64_t least) {
  Sizes values = has(name) ? integers(name) : Sizes(count, least);
  auto fits = [&](int64_t value) { return value >= least && value <= INT32_MAX; };
  require(values.size() == count && llvm::all_of(values, fits), quote(name), " must be ", count,
          " integers from ", least, " up, not ", describe(values));
  return values;
}

std::vector<double> Node::reals(std::string_view name) {
  if (has(cat(name, "_as_tensor")))
    return realsOf(tensor(cat(name, "_as_tensor")));
  if (has(name) && scope.resolve(node.attributes.find(name)->second)->kind == Kind::Tensor)
    return realsOf(tensor(name));
  const Attribute *attribute = find(name, Kind::Reals);
  return attribute ? attribute->reals : std::vector<double>{};
}

Words Node::texts(std::string_view name) {
  const Attribute *attribute = find(name, Kind::Texts);
  return attribute ? attribute->texts : Words{};
}

ir::Constant Node::tensor(std::string_view name) {
  require(has(name), "it lacks the attribute ", quote(name));
  return find(name, Kind::Tensor)->tensor;
}

const Graph &Node::graph(std::string_view name) {
  require(has(name), "it lacks the attribute ", quote(name));
  return *find(name, Kind::Graph)->graph;
}

Values Node::runGraph(const Graph &graph, const Values &arguments) {
  Values results = scope.runInner(graph, arguments);
  for (const Value &result : results)
    dependencies.insert(result.inputs.begin(), result.inputs.end());
  return results;
}

static void requireCount(const Sizes &shape, size_t count, std::string_view what) {
  require(productOf(shape) == int64_t(count), "it has ", count, " values of ", what,
          " where it needs the shape ", describe(shape));
}

Value Node::constant(Scalar scalar, const Sizes &shape, const Sizes &elements,
                     std::string_view wish) {
  requireCount(shape, elements.size(), wish);
  require(scalar != Scalar::Str, "it does not take strings");
  auto element = [&](int64_t at) { return ir::Constant::integer(scalar, elements[at]); };
  return constant(tabulate(scalar, shape, element), wish);
}

Value Node::constant(Scalar scalar, const Sizes &shape, const std::vector<double> &elements,
                     std::string_view wish) {
  requireCount(shape, elements.size(), wish);
  require(ir::isFloat(scalar), "it does not take ", typeName(scalar));
  auto element = [&](int64_t at) { return ir::Constant::real(scalar, elements[at]); };
  return constant(tabulate(scalar, shape, element), wish);
}

Value Node::constant(const Words &elements, std::string_view wish) {
  auto element = [&](int64_t at) { return ir::Constant::string(elements[at]); };
  return constant(tabulate(Scalar::Str, {int64_t(elements.size())}, element), wish);
}

} // namespace dslc::onnx

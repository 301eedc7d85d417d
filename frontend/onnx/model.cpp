#include "frontend/onnx/model.h"

#include "frontend/onnx.pb.h"
#include "ir/scalar.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include <cstring>

namespace dslc::onnx {
namespace {

namespace fs = llvm::sys::fs;
using llvm::StringRef;

std::unique_ptr<llvm::MemoryBuffer> mapFile(const std::string &path, SourceManager &sources) {
  sources.addDependency(path);
  require(!fs::exists(path) || fs::is_regular_file(path), quote(path), " is not a plain file");
  auto file = llvm::MemoryBuffer::getFile(path, false, /*RequiresNullTerminator=*/false);
  require(bool(file), "cannot read ", quote(path), ": ", file.getError().message());
  return std::move(*file);
}

std::string domainOf(const std::string &name) { return name == "ai.onnx" ? "" : name; }

template <class Messages> OperatorSets operatorSetsOf(const Messages &messages) {
  OperatorSets sets;
  for (const proto::OperatorSet &set : messages) {
    int64_t &version = sets[domainOf(set.domain())];
    version = std::max(version, set.version());
  }
  return sets;
}

Port portOf(const proto::Port &message) {
  const proto::Type &outer = message.type();
  const proto::Type::Dense &type = (outer.has_maybe() ? outer.maybe().content() : outer).tensor();
  Port port{message.name(), type.element()};
  if (type.has_shape()) {
    port.shape.emplace();
    for (const proto::Type::Size &size : type.shape().sizes()) {
      // Some exporters write one of these for every size that they do not know.
      bool isNameless = size.symbol() == "?" || size.symbol() == "-1" || size.symbol() == "None";
      port.shape->push_back(
          {size.has_value() ? size.value() : -1, isNameless ? "" : size.symbol()});
    }
  }
  return port;
}

ir::Constant fromBytes(Scalar scalar, const Sizes &shape, StringRef bytes,
                       const std::string &what) {
  size_t needed = productOf(shape) * ir::byteSize(scalar);
  require(scalar != Scalar::Str, what, " has strings as raw data");
  require(bytes.size() == needed, what, " holds ", bytes.size(), " bytes, but its shape ",
          describe(shape), " needs ", needed);
  if (scalar == Scalar::Bool)
    return tabulate(scalar, shape, [&](int64_t at) { return ir::Constant::boolean(bytes[at]); });
  ir::Constant flat = ir::Constant::zeros({scalar, {productOf(shape)}});
  if (needed != 0)
    std::memcpy(flat.mutableData(), bytes.data(), needed);
  return reshaped(flat, shape);
}

class Reader {
public:
  Reader(const std::string &path, SourceManager &sources) : path(path), sources(sources) {}

  Model read(const Words &outputs) {
    std::unique_ptr<llvm::MemoryBuffer> file = mapFile(path, sources);
    proto::Model message;
    require(file->getBufferSize() <= INT32_MAX &&
                message.ParseFromArray(file->getBufferStart(), int(file->getBufferSize())) &&
                message.has_graph() && message.operator_sets_size() > 0,
            "it is not an ONNX model, or it is cut off");
    file.reset();
    if (!outputs.empty())
      cut(*message.mutable_graph(), outputs);
    std::map<std::string, ir::Constant> weights;
    // Each is freed as it is decoded, so that large weights are never held twice.
    for (proto::Tensor &tensor : *message.mutable_graph()->mutable_initializers()) {
      weights[tensor.name()] = tensorOf(tensor);
      proto::Tensor().Swap(&tensor);
    }
    message.mutable_graph()->clear_initializers();
    Model model{graphOf(message.graph(), std::move(weights)),
                operatorSetsOf(message.operator_sets())};
    for (const proto::Function &function : message.functions())
      model.functions[{domainOf(function.domain()), function.name(), function.overload()}] =
          functionOf(function);
    return model;
  }

private:
  Function functionOf(const proto::Function &message) {
    Function function{.operatorSets = operatorSetsOf(message.operator_sets())};
    for (const std::string &name : message.inputs())
      function.body.inputs.push_back({name});
    function.body.outputs.assign(message.outputs().begin(), message.outputs().end());
    for (const proto::Node &node : message.nodes())
      function.body.nodes.push_back(nodeOf(node));
    for (const proto::Attribute &attribute : message.defaults())
      function.defaults[attribute.name()] = attributeOf(attribute);
    sortNodes(function.body);
    return function;
  }

  static void cut(proto::Graph &graph, const Words &outputs) {
    Words names;
    for (const proto::Node &node : graph.nodes())
      names.insert(names.end(), node.outputs().begin(), node.outputs().end());
    std::map<std::string, proto::Port> own;
    for (const proto::Port &port : graph.outputs())
      own[port.name()] = port;
    graph.clear_outputs();
    for (const std::string &name : outputs) {
      if (!llvm::is_contained(names, name)) {
        auto distance = [&](const std::string &other) {
          return StringRef(name).edit_distance(other);
        };
        auto nearest = std::ranges::min_element(names, {}, distance);
        refuse("--outputs names ", quote(name), ", which no node gives",
               nearest == names.end() ? "" : "; the nearest name is " + quote(*nearest));
      }
      own[name].set_name(name);
      *graph.add_outputs() = own[name];
    }
  }

  Graph graphOf(const proto::Graph &message, std::map<std::string, ir::Constant> weights = {}) {
    require(message.sparse_initializers_size() == 0, "sparse initializers are not supported");
    Graph graph{.initializers = std::move(weights)};
    for (const proto::Tensor &tensor : message.initializers())
      graph.initializers[tensor.name()] = tensorOf(tensor);
    for (const proto::Port &input : message.inputs())
      if (!graph.initializers.contains(input.name()))
        graph.inputs.push_back(portOf(input));
    for (const proto::Port &output : message.outputs()) {
      graph.outputs.push_back(output.name());
      graph.outputElements[output.name()] = portOf(output).element;
    }
    for (const proto::Node &node : message.nodes())
      graph.nodes.push_back(nodeOf(node));
    sortNodes(graph);
    return graph;
  }

  GraphNode nodeOf(const proto::Node &message) {
    GraphNode node{message.name(),
                   domainOf(message.domain()),
                   message.operation(),
                   message.overload(),
                   {message.inputs().begin(), message.inputs().end()},
                   {message.outputs().begin(), message.outputs().end()}};
    for (const proto::Attribute &attribute : message.attributes())
      node.attributes[attribute.name()] = attributeOf(attribute);
    return node;
  }

  Attribute attributeOf(const proto::Attribute &message) {
    using Kind = Attribute::Kind;
    enum Code { Real = 1, Integer, Text, Tensor, Subgraph, Reals, Integers, Texts };
    if (!message.reference().empty())
      return {.reference = message.reference()};
    switch (message.kind()) {
    case Real: return {.kind = Kind::Reals, .reals = {message.real()}};
    case Integer: return {.kind = Kind::Integers, .integers = {message.integer()}};
    case Text: return {.kind = Kind::Texts, .texts = {message.text()}};
    case Tensor: return {.kind = Kind::Tensor, .tensor = tensorOf(message.tensor())};
    case Subgraph:
      return {.kind = Kind::Graph, .graph = std::make_shared<Graph>(graphOf(message.graph()))};
    case Reals:
      return {.kind = Kind::Reals, .reals = {message.reals().begin(), message.reals().end()}};
    case Integers:
      return {.kind = Kind::Integers,
              .integers = {message.integers().begin(), message.integers().end()}};
    case Texts:
      return {.kind = Kind::Texts, .texts = {message.texts().begin(), message.texts().end()}};
    default: return {};
    }
  }

  ir::Constant tensorOf(const proto::Tensor &message) {
    ir::Constant stored = storedTensorOf(message);
    if (!ir::isHalf(stored.type().scalar))
      return stored;
    const ir::Shape &shape = stored.type().shape;
    return tabulate(Scalar::F32, {shape.begin(), shape.end()}, [&](int64_t at) {
      return ir::evaluateScalar(ir::Opcode::Convert, Scalar::F32, elementOf(stored, at));
    });
  }

  ir::Constant storedTensorOf(const proto::Tensor &message) {
    std::string what = "the tensor " + quote(message.name());
    Scalar scalar = storedScalarOfCode(message.element(), what);
    Sizes shape(message.sizes().begin(), message.sizes().end());
    int64_t count = productOf(shape);
    if (message.location() == 1)
      return fromBytes(scalar, shape, externalBytes(message, count * ir::byteSize(scalar), what),
                       what);
    if (message.has_raw())
      return fromBytes(scalar, shape, message.raw(), what);

    auto from = [&](const auto &list, auto make) {
      require(list.size() == count, what, " holds ", list.size(), " values, but its shape is ",
              describe(shape));
      return tabulate(scalar, shape, [&](int64_t at) { return make(list[int(at)]); });
    };
    auto real = [&](double value) { return ir::Constant::real(scalar, value); };
    auto integer = [&](int64_t value) { return ir::Constant::integer(scalar, value); };
    switch (scalar) {
    case Scalar::F32: return from(message.floats(), real);
    case Scalar::F16:
    case Scalar::BF16:
      return from(message.small_integers(),
                  [&](uint32_t bits) { return ir::Constant::fromBits(scalar, bits); });
    case Scalar::F64: return from(message.doubles(), real);
    case Scalar::I64: return from(message.integers(), integer);
    case Scalar::U32:
    case Scalar::U64: return from(message.unsigned_integers(), integer);
    case Scalar::Str: return from(message.texts(), ir::Constant::string);
    default: return from(message.small_integers(), integer);
    }
  }

  StringRef externalBytes(const proto::Tensor &message, uint64_t needed, const std::string &what) {
    std::map<std::string, std::string> entries;
    for (const proto::Tensor::Entry &entry : message.external())
      entries[entry.key()] = entry.value();
    std::unique_ptr<llvm::MemoryBuffer> &file = externalFiles[entries["location"]];
    if (!file)
      file = mapFile(externalPath(entries["location"], what), sources);

    auto number = [&](const char *key, uint64_t value) {
      require(!entries.contains(key) || !StringRef(entries[key]).getAsInteger(10, value), what,
              " has a bad ", key);
      return value;
    };
    uint64_t size = file->getBufferSize(), offset = number("offset", 0);
    uint64_t length = number("length", 0);
    if (length == 0) // The shape then says how much of the file is the tensor's.
      length = std::min(needed, size - std::min(size, offset));
    require(offset <= size && length <= size - offset, what, " reaches past the end of ",
            quote(entries["location"]));
    return file->getBuffer().substr(offset, length);
  }

  /// A model from a stranger must not get other files embedded, by any path or link.
  std::string externalPath(const std::string &location, const std::string &what) {
    llvm::SmallString<128> folder = llvm::sys::path::parent_path(path), file = folder;
    llvm::sys::path::append(file, location);
    llvm::SmallString<128> realFolder, realFile;
    bool climbs = llvm::is_contained(
        llvm::make_range(llvm::sys::path::begin(location), llvm::sys::path::end(location)), "..");
    bool outside = climbs || location.starts_with('/') || location.find('\0') != std::string::npos;
    if (!outside && !fs::real_path(file, realFile) &&
        !fs::real_path(folder.empty() ? "." : folder.str(), realFolder))
      outside = !realFile.starts_with(realFolder.str().rtrim('/').str() + "/");
    require(!outside, what, " has its data in ", quote(location), ", outside the model's folder");
    return file.str().str();
  }

  const std::string &path;
  SourceManager &sources;
  std::map<std::string, std::unique_ptr<llvm::MemoryBuffer>> externalFiles;
};

} // namespace

Scalar scalarOfCode(int64_t code, const std::string &what) {
  Scalar stored = storedScalarOfCode(code, what);
  return ir::isHalf(stored) ? Scalar::F32 : stored;
}

Scalar storedScalarOfCode(int64_t code, const std::string &what) {
  using enum Scalar;
  static const std::map<int64_t, Scalar> supported = {
      {1, F32}, {2, U8},   {3, I8},   {4, U16},  {5, I16},  {6, I32},  {7, I64},
      {8, Str}, {9, Bool}, {11, F64}, {12, U32}, {13, U64}, {10, F16}, {16, BF16}};
  static const std::map<int64_t, std::string> others = {{14, "complex64"}, {15, "complex128"}};
  if (supported.contains(code))
    return supported.at(code);
  refuse(what, " has the element type ",
         others.contains(code) ? others.at(code) : cat("number ", code),
         ", which is not supported");
}

const Function *Model::functionOf(const GraphNode &node) const {
  auto found = functions.find({node.domain, node.operation, node.overload});
  return found == functions.end() ? nullptr : &found->second;
}

Model readModel(const std::string &path, const Words &outputs, SourceManager &sources) {
  return Reader(path, sources).read(outputs);
}

} // namespace dslc::onnx

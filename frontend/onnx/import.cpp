#include "frontend/onnx/import.h"

#include "frontend/onnx/arguments.h"
#include "frontend/onnx/graph.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

namespace dslc::onnx {
namespace {

std::string describe(const std::vector<Port::Size> &sizes) {
  Words words;
  for (const Port::Size &size : sizes)
    words.push_back(size.value >= 0       ? cat(size.value)
                    : size.symbol.empty() ? "?"
                                          : quote(size.symbol));
  return "[" + join(words, ",") + "]";
}

/// Settles the shapes of the model's inputs.
class InputShapes {
public:
  InputShapes(const std::vector<Port> &inputs, const ImportOptions &options)
      : shapes(inputs.size()), shapeOption(options.place ? "dslc import --shape" : "--shape") {
    Words names;
    for (const Port &input : inputs) {
      require(input.element != 0, "the input ", quote(input.name),
              " is a sequence, a map or sparse; only tensors are supported");
      names.push_back(quote(input.name));
    }
    for (const auto &[name, shape] : options.shapes)
      require(llvm::is_contained(names, quote(name)), "--shape names ", quote(name),
              ", but its inputs are ", join(names));
    if (options.arguments)
      require(options.arguments->size() == inputs.size(), "it takes ", inputs.size(),
              " arguments (", join(names), "), not ", options.arguments->size());

    std::vector<bool> given(inputs.size(), true);
    for (size_t at = 0; at < inputs.size(); ++at) {
      if (options.shapes.contains(inputs[at].name))
        shapes[at] = options.shapes.at(inputs[at].name);
      else if (options.arguments)
        shapes[at] = ofArgument(inputs[at], (*options.arguments)[at]);
      else
        given[at] = false;
      if (given[at])
        match(inputs[at], shapes[at]);
    }
    for (size_t at = 0; at < inputs.size(); ++at)
      if (!given[at] && inputs[at].shape && !inputs[at].shape->empty())
        symbols.emplace(inputs[at].shape->front().symbol, 1);
    for (size_t at = 0; at < inputs.size(); ++at)
      if (!given[at])
        shapes[at] = byDefault(inputs[at]);
  }

  std::vector<Sizes> shapes;

private:
  /// A literal, or a table with one row or column, takes the input's shape if that is plain.
  static Sizes ofArgument(const Port &input, const std::string &word) {
    std::optional<Sizes> stored = shapeOfArgument(word);
    if (stored && (!input.shape || stored->size() == input.shape->size()))
      return *stored;
    llvm::StringRef ending = llvm::sys::path::extension(word);
    require(stored || ending.size() < 2 || !llvm::isAlpha(ending[1]), "cannot read ", quote(word),
            ": No such file or directory");
    int64_t count = stored ? countOf(*stored) : countComponents(word);
    if (!input.shape)
      return count == 1 ? Sizes{} : Sizes{count};
    Sizes shape;
    for (const Port::Size &size : *input.shape)
      shape.push_back(size.value < 0 ? 1 : size.value);
    auto open = llvm::find_if(*input.shape, [](const Port::Size &size) { return size.value < 0; });
    if (open != input.shape->end() && countOf(shape) > 0)
      shape[open - input.shape->begin()] = count / countOf(shape);
    bool isList = !stored || llvm::is_contained(*stored, count);
    return isList && countOf(shape) == count ? shape : stored.value_or(Sizes{count});
  }

  void match(const Port &input, const Sizes &shape) {
    if (!input.shape)
      return;
    bool fits = shape.size() == input.shape->size();
    for (size_t axis = 0; fits && axis < shape.size(); ++axis) {
      const Port::Size &size = (*input.shape)[axis];
      fits = size.value < 0 || size.value == shape[axis];
      symbols.emplace(size.symbol, shape[axis]);
    }
    require(fits, "the input ", quote(input.name), " has the shape ", describe(*input.shape),
            ", not ", onnx::describe(shape));
  }

  Sizes byDefault(const Port &input) {
    std::string advice =
        cat("; give it with ", shapeOption, " ", quote(input.name + "=SIZE,SIZE,..."));
    require(input.shape.has_value(), "the input ", quote(input.name), " has no shape", advice);
    Sizes shape;
    for (const Port::Size &size : *input.shape) {
      bool isNamed = !size.symbol.empty() && symbols.contains(size.symbol);
      require(size.value >= 0 || isNamed || shape.empty(), "the input ", quote(input.name),
              " has the symbolic shape ", describe(*input.shape), advice);
      shape.push_back(size.value >= 0 ? size.value : isNamed ? symbols[size.symbol] : 1);
    }
    return shape;
  }

  std::string_view shapeOption;
  std::map<std::string, int64_t> symbols;
};

std::string tuple(const Words &parts) {
  return parts.size() == 1 ? parts[0] : "(" + join(parts) + ")";
}

/// The statements of a program that applies `predict` to its inputs.
Words programOf(Writer &writer, const Values &inputs, const Values &results, const Words &outputs) {
  Words lines, arguments, parts;
  for (const Value &input : inputs) {
    lines.push_back(cat("input ", typeName(input.scalar, input.shape), " ", input, ";"));
    arguments.push_back(input.text);
  }
  for (size_t at = 0; at < results.size(); ++at)
    parts.push_back(writer.newName("result"));
  lines.push_back(cat("auto ", tuple(parts), " = predict(", join(arguments), ");"));
  for (auto [result, output, part] : llvm::zip(results, outputs, parts))
    lines.push_back(
        cat("output ", typeName(result.scalar, result.shape), " ", output, " = ", part, ";"));
  return lines;
}

struct Job {
  const std::string &path;
  const ImportOptions &options;
  Model model;
  std::vector<Sizes> shapes = {};
  std::map<size_t, ir::Constant> fixed = {};

  Scalar scalarOf(size_t input) const {
    const Port &port = model.graph.inputs[input];
    return scalarOfCode(port.element, "the input " + quote(port.name));
  }

  ImportedModel translate() const {
    Writer writer;
    Values arguments;
    Words parameters, types, names, outputs;
    for (size_t at = 0; at < shapes.size(); ++at) {
      const std::string &name = model.graph.inputs[at].name;
      Value parameter{scalarOf(at), shapes[at], writer.newName(name), std::nullopt, {at}};
      parameters.push_back(cat(typeName(parameter.scalar, parameter.shape), " ", parameter));
      if (parameter.count() == 0)
        parameter.constant = ir::Constant::zeros({parameter.scalar, parameter.shape});
      arguments.push_back(fixed.contains(at) ? writer.constant(fixed.at(at), name) : parameter);
    }

    require(!model.graph.outputs.empty(), "it has no outputs");
    // The earliest names get their wishes.
    if (options.isProgram)
      for (const std::string &name : model.graph.outputs)
        outputs.push_back(writer.newName(name));
    Values results = importGraph(model, arguments, writer);
    for (size_t at = 0; at < results.size(); ++at) {
      require(!results[at].elements, "the output ", quote(model.graph.outputs[at]),
              " is a sequence or optional; only tensors are supported");
      types.push_back(typeName(results[at].scalar, results[at].shape));
      names.push_back(results[at].text);
    }
    return writer.finish(
        cat("Imported from ", stringLiteral(llvm::sys::path::filename(path)), "."),
        cat(options.isProgram ? "" : "export ", "function ", tuple(types), " predict(",
            join(parameters), ")"),
        tuple(names), options.isProgram ? programOf(writer, arguments, results, outputs) : Words{},
        options.weightsPath);
  }

  /// Takes the arguments on which a refused value depends as constants. False if none is new.
  bool fix(const std::set<size_t> &inputs, SourceManager &sources) {
    size_t before = fixed.size();
    for (size_t input : inputs) {
      if (!options.arguments || fixed.contains(input))
        continue;
      const std::string &word = (*options.arguments)[input];
      sources.addDependency(word);
      fixed[input] = readArgument(word, scalarOf(input), shapes[input]);
    }
    return fixed.size() > before;
  }
};

} // namespace

bool isModelPath(llvm::StringRef path) { return path.ends_with_insensitive(".onnx"); }

std::optional<ImportedModel> importModel(const std::string &path, const ImportOptions &options,
                                         SourceManager &sources, Diagnostics &diagnostics) {
  auto report = [&](const std::string &why) -> Diagnostic & {
    return diagnostics.error(options.place, "cannot import '" + path + "': " + why);
  };
  try {
    Job job{path, options, readModel(path, sources)};
    if (Words missing = findUnsupportedNodes(job.model); !missing.empty()) {
      Diagnostic &error = report("it has operators that are not supported");
      for (const std::string &node : missing)
        error.note(node);
      return std::nullopt;
    }
    job.shapes = InputShapes(job.model.graph.inputs, options).shapes;
    for (;;) {
      try {
        return job.translate();
      } catch (const Refusal &refusal) {
        if (!job.fix(refusal.inputs, sources))
          throw;
      }
    }
  } catch (const Refusal &refusal) {
    Diagnostic &error = report(refusal.message);
    if (!refusal.inputs.empty() && !options.arguments)
      error.note("it depends on the value of an input, which only 'dslc call' knows");
    return std::nullopt;
  }
}

} // namespace dslc::onnx

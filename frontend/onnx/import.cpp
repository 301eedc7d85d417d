#include "frontend/onnx/import.h"

#include "frontend/onnx/arguments.h"
#include "frontend/onnx/graph.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

namespace dslc::onnx {
namespace {

/// `dslc call` compiles a model for the values of an argument this short, if they give sizes.
constexpr int64_t mostFixedElements = 32;

using PortShape = std::vector<Port::Size>;

std::string describe(const PortShape &sizes) {
  Words words;
  for (const Port::Size &size : sizes)
    words.push_back(size.value >= 0       ? cat(size.value)
                    : size.symbol.empty() ? "?"
                                          : quote(size.symbol));
  return "[" + join(words, ",") + "]";
}

/// Settles the shapes of the model's inputs. The sizes that stay symbolic are known at run time.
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
        shapes[at] = match(inputs[at], options.shapes.at(inputs[at].name));
      else if (options.arguments)
        shapes[at] = match(inputs[at], ofArgument(inputs[at], (*options.arguments)[at]));
      else
        given[at] = false;
    }
    for (size_t at = 0; at < inputs.size(); ++at)
      if (!given[at] && inputs[at].shape && !inputs[at].shape->empty())
        symbols.emplace(inputs[at].shape->front().symbol, 1);
    for (size_t at = 0; at < inputs.size(); ++at)
      if (!given[at])
        shapes[at] = byDefault(inputs[at]);
  }

  std::vector<PortShape> shapes;

private:
  /// A literal, or a table with one row or column, takes the input's shape if that is plain.
  static Sizes ofArgument(const Port &input, const std::string &word) {
    std::optional<Sizes> stored = shapeOfArgument(word);
    if (stored && (!input.shape || stored->size() == input.shape->size()))
      return *stored;
    llvm::StringRef ending = llvm::sys::path::extension(word);
    require(stored || ending.size() < 2 || !llvm::isAlpha(ending[1]), "cannot read ", quote(word),
            ": No such file or directory");
    int64_t count = stored ? productOf(*stored) : countComponents(word);
    if (!input.shape)
      return count == 1 ? Sizes{} : Sizes{count};
    Sizes shape;
    for (const Port::Size &size : *input.shape)
      shape.push_back(size.value < 0 ? 1 : size.value);
    auto open = llvm::find_if(*input.shape, [](const Port::Size &size) { return size.value < 0; });
    if (open != input.shape->end() && productOf(shape) > 0)
      shape[open - input.shape->begin()] = count / productOf(shape);
    bool isList = !stored || llvm::is_contained(*stored, count);
    return isList && productOf(shape) == count ? shape : stored.value_or(Sizes{count});
  }

  PortShape match(const Port &input, const Sizes &sizes) {
    PortShape given;
    for (int64_t size : sizes)
      given.push_back({size});
    if (!input.shape)
      return given;
    auto fits = [](const Port::Size &own, int64_t size) {
      return own.value < 0 || own.value == size;
    };
    require(std::ranges::equal(*input.shape, sizes, fits), "the input ", quote(input.name),
            " has the shape ", describe(*input.shape), ", not ", describe(given));
    for (auto [size, own] : llvm::zip(given, *input.shape)) {
      size.symbol = own.symbol;
      symbols.emplace(size.symbol, size.value);
    }
    return given;
  }

  PortShape byDefault(const Port &input) {
    require(input.shape.has_value(), "the input ", quote(input.name),
            " has no shape; give it with ", shapeOption, " ", quote(input.name + "=SIZE,SIZE,..."));
    PortShape shape = *input.shape;
    for (Port::Size &size : shape)
      if (size.value < 0 && !size.symbol.empty() && symbols.contains(size.symbol))
        size.value = symbols[size.symbol];
      else if (size.value < 0 && &size == shape.data())
        size.value = 1;
    return shape;
  }

  std::string_view shapeOption;
  std::map<std::string, int64_t> symbols;
};

std::string tuple(const Words &parts) {
  return parts.size() == 1 ? parts[0] : "(" + join(parts) + ")";
}

/// The type of a program's input or output.
std::string portType(const Value &value) {
  Words extents;
  for (const Size &size : value.shape)
    extents.push_back(size.isStatic() ? size.text() : "?");
  return typeName(value.scalar, extents);
}

/// The statements of a program that applies `predict` to its inputs.
Words programOf(Writer &writer, const Values &inputs, const Values &results, const Words &outputs) {
  Words lines, arguments, parts;
  for (const Value &input : inputs) {
    lines.push_back(cat("input ", portType(input), " ", input, ";"));
    arguments.push_back(input.text);
  }
  for (size_t at = 0; at < results.size(); ++at)
    parts.push_back(writer.newName("result"));
  lines.push_back(cat("auto ", tuple(parts), " = predict(", join(arguments), ");"));
  for (auto [result, output, part] : llvm::zip(results, outputs, parts))
    lines.push_back(cat("output ", portType(result), " ", output, " = ", part, ";"));
  return lines;
}

struct Job {
  const std::string &path;
  const ImportOptions &options;
  Model model;
  std::vector<PortShape> shapes = {};
  std::map<size_t, ir::Constant> fixed = {};

  Scalar scalarOf(size_t input) const {
    const Port &port = model.graph.inputs[input];
    return storedScalarOfCode(port.element, "the input " + quote(port.name));
  }

  /// Gives the parameters their shapes, and lists the size parameters in the order of their first
  /// use.
  Words setShapes(Writer &writer, Values &parameters) const {
    Words sizes;
    std::map<std::string, Size> symbols;
    for (auto [parameter, shape] : llvm::zip(parameters, shapes)) {
      for (const auto &[value, symbol] : shape) {
        if (value < 0 && (symbol.empty() || !symbols.contains(symbol))) {
          std::string nameless = cat(writer.wishOf(parameter.text), "_size", parameter.rank());
          symbols[symbol] = writer.parameter(symbol.empty() ? nameless : symbol);
          sizes.push_back(symbols[symbol].text());
        }
        parameter.shape.push_back(value < 0 ? symbols[symbol] : value);
      }
      if (parameter.count() == 0 && isStatic(parameter.shape))
        parameter.constant = ir::Constant::zeros({parameter.scalar, sizesOf(parameter.shape)});
    }
    return sizes;
  }

  ImportedModel translate() const {
    Writer writer;
    Words parameters, types, names, outputs;
    Values arguments;
    // The earliest names get their wishes.
    for (auto [at, input] : llvm::enumerate(model.graph.inputs))
      arguments.push_back({scalarOf(at), {}, writer.newName(input.name), std::nullopt, {at}});
    for (const std::string &name : model.graph.outputs)
      outputs.push_back(writer.newName(name));
    Words sizes = setShapes(writer, arguments);
    size_t namesOfPorts = writer.nameCount();
    std::set<size_t> fixable;
    for (auto [at, argument] : llvm::enumerate(arguments)) {
      parameters.push_back(cat(typeName(argument.scalar, argument.shape), " ", argument));
      if (fixed.contains(at))
        argument = writer.constant(fixed.at(at), model.graph.inputs[at].name);
      else if (options.arguments && argument.scalar != Scalar::Str &&
               !ir::isHalf(argument.scalar) && (argument.count() <= mostFixedElements).holds())
        fixable.insert(at);
    }

    require(!model.graph.outputs.empty(), "it has no outputs");
    Values inputs = arguments;
    for (Value &input : inputs)
      if (ir::isHalf(input.scalar))
        input = writer.define(Scalar::F32, input.shape, cat("float32(", input, ")"), "single");
    Values results = importGraph(model, inputs, fixable, writer);
    for (auto [result, output, name] : llvm::zip(results, model.graph.outputs, outputs)) {
      require(!result.elements, "the output ", quote(output),
              " is a sequence or optional; only tensors are supported");
      if (int code = model.graph.outputElements.at(output);
          code != 0 && result.scalar == Scalar::F32)
        if (Scalar stated = storedScalarOfCode(code, quote(output)); ir::isHalf(stated))
          result.scalar = stated;
      // The results of a function take the names of the variables that it returns.
      if (!options.isProgram && results.size() > 1) {
        writer.rename(result.text, "value", namesOfPorts);
        writer.add({cat("auto ", name, " = ", result, ";"), name});
        result.text = name;
      }
      Words extents;
      for (const Size &size : result.shape)
        extents.push_back(writer.formulaOf(size));
      types.push_back(typeName(result.scalar, extents));
      names.push_back(result.text);
    }
    return writer.finish(
        cat("Imported from ", stringLiteral(llvm::sys::path::filename(path)), "."),
        cat(options.isProgram ? "" : "export ", "function ", tuple(types), " predict",
            sizes.empty() ? "" : cat("<", join(sizes), ">"), "(", join(parameters), ")"),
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
      Shape shape;
      for (const Port::Size &size : shapes[input])
        shape.push_back(size.value < 0 ? Size::open() : size.value);
      fixed[input] = readArgument(word, scalarOf(input), sizesOf(shape));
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
    Job job{path, options, readModel(path, options.outputs, sources)};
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

// The border with C: functions that it calls, and functions that it supplies.
#include "frontend/check/syntax.h"
#include "ir/analysis.h"
#include "ir/rewriter.h"

namespace dslc::checker {
namespace {

bool canCross(Context &c, const Type &type, SourceRange range) {
  bool isValid = isPortType(type) && !type.holds(Kind::Unknown);
  if (!isValid && !type.is(Kind::Error))
    c.error(range, "an exported function cannot take or give " + c.text(type));
  return isValid;
}

std::vector<Value> resultsOf(const Value &value) {
  if (!value.is(Kind::Tuple))
    return value.is(Kind::Void) ? std::vector<Value>() : std::vector<Value>{value};
  std::vector<Value> results;
  for (size_t number = 0; number < value.type.parts.size(); ++number)
    results.push_back(value.member(number));
  return results;
}

/// Copies a function's body, with constants in the place of the globals that it reads.
class GlobalImporter : public ir::Rewriter {
public:
  GlobalImporter(Context &c, const Definition &function) : c_(c), function_(function) {}

  std::unique_ptr<ir::Block> run(const ir::Block &body) {
    return makeBlock(ir::typesOf(body.arguments), [&](ir::ValueRange arguments) {
      bool isValid =
          llvm::all_of(ir::freeValues(body), [&](ir::Value *value) { return import(value); });
      return isValid ? inlineBlock(body, arguments) : ir::Values();
    });
  }

private:
  bool import(ir::Value *value) {
    if (lookup(value) != value)
      return true;
    if (value->type.role != ir::Role::Data)
      return refuse(quoted(*value->name) + ", which the program assigns");
    ir::Evaluation result = c_.evaluator.evaluate({value});
    if (result) {
      bind(value, cast(constant(result.value()), value->type));
      return true;
    }
    const ir::Failure &failure = *result.failure;
    if (failure.kind == ir::Failure::Kind::UnfixedInput) {
      const ir::Port &port = c_.module.ports[failure.port];
      return refuse(port.role == ir::Port::Role::Load
                        ? "the file \"" + port.file + "\", which is not embedded"
                        : "the input " + quoted(port.name) + ", which -D does not fix");
    }
    if (failure.kind == ir::Failure::Kind::NotStatic && failure.value)
      return refuse(failure.value->name
                        ? quoted(*failure.value->name) + ", which the program assigns"
                        : "a value that is known only at run time");
    if (failure.kind != ir::Failure::Kind::Derivative)
      return require(c_, {value}, function_.range, "a global of " + quoted(function_.name))
          .has_value();
    // The evaluator cannot differentiate, so the function computes this value for itself.
    if (!llvm::all_of(ir::usedValues(*value->op), [&](ir::Value *used) { return import(used); }))
      return false;
    clone(*value->op);
    return true;
  }

  bool refuse(const std::string &what) {
    c_.error(function_.range, "the exported function " + quoted(function_.name) +
                                  " may read only static globals, but it reads " + what);
    return false;
  }

  Context &c_;
  const Definition &function_;
};

bool namesSizedTypes(const ast::Type &type) {
  if (type.kind == ast::TypeKind::Named)
    return !llvm::is_contained({"int", "real", "vec2", "vec3", "vec4", "mat2", "mat3", "mat4"},
                               type.name.text);
  if (type.kind == ast::TypeKind::Tuple)
    return llvm::all_of(type.members,
                        [](const ast::Type *member) { return namesSizedTypes(*member); });
  return type.element && namesSizedTypes(*type.element);
}

void checkExternType(Context &c, const ast::Type &syntax, const Type &type) {
  auto isPlain = [](const ir::Type &leaf) { return leaf.isStatic() && leaf.scalar != Scalar::Str; };
  if (!type.isData() || !llvm::all_of(c.aliases.leavesOf(type), isPlain))
    c.error(syntax.range, "an extern function cannot take or give " + c.text(type));
  else if (!namesSizedTypes(syntax))
    c.error(syntax.range, "an extern function must name sized types, such as float64 or int32, "
                          "since the sizes of real and int depend on options");
}

} // namespace

void exportFunction(Context &c, const Definition &function) {
  ir::Function entry{.name = function.name, .exported = true};
  size_t errors = c.diagnostics.errorCount();
  ir::Types leaves;
  std::vector<std::string> parameterOfLeaf;
  for (auto [parameter, type] : llvm::zip(function.parameters, function.parameterTypes)) {
    if (!canCross(c, type, parameter.type->range))
      return;
    entry.parameters.push_back({std::string(parameter.name.text), portText(type)});
    leaves.append(portLeafTypes(c, type));
    parameterOfLeaf.resize(leaves.size(), entry.parameters.back().name);
  }
  llvm::SaveAndRestore location(c.b.location);
  c.locate(function.range);
  entry.location = c.b.location;
  llvm::SaveAndRestore flow(c.flow, {});
  LocalScope scope(c);
  InnerLevel level(c);
  auto body = c.b.makeBlock(leaves, [&](ir::ValueRange arguments) {
    auto parameterBehind = [&](const Value &result, ImageLeaf leaf) -> std::string {
      if (!result.is(Kind::Image))
        return "";
      size_t number = llvm::find(arguments, withoutCasts(result.leaves[leaf])) - arguments.begin();
      return number < arguments.size() ? parameterOfLeaf[number] : "";
    };
    ir::ValueRange remaining = arguments;
    for (auto [parameter, type] : llvm::zip(function.parameters, function.parameterTypes)) {
      size_t count = portLeafTypes(c, type).size();
      Value value = fromPortLeaves(c, type, remaining.take_front(count));
      remaining = remaining.drop_front(count);
      value.level = c.level;
      declareParameter(c, parameter.name, value);
    }
    ir::Values yields;
    std::vector<Value> results = resultsOf(expandBody(c, function, {}));
    for (auto [number, result] : llvm::enumerate(results))
      if (canCross(c, result.type, function.result->range)) {
        entry.results.push_back({results.size() == 1 ? "result" : "result" + std::to_string(number),
                                 portText(result.type), parameterBehind(result, ImageOrigin),
                                 parameterBehind(result, ImageSamples)});
        yields.append(toPortLeaves(c, result));
      }
    return yields;
  });
  if (errors == c.diagnostics.errorCount()) {
    entry.body = GlobalImporter(c, function).run(*body);
    c.module.functions.push_back(std::move(entry));
  }
  c.b.discard(std::move(body));
}

void checkExternSignature(Context &c, const Definition &function) {
  for (auto [parameter, type] : llvm::zip(function.parameters, function.parameterTypes))
    checkExternType(c, *parameter.type, type);
  if (!function.resultType)
    c.error(function.result->range, "an extern function must name the type of its result");
  else
    checkExternType(c, *function.result, *function.resultType);
  bool isCName = llvm::all_of(function.name, [](unsigned char letter) {
    return letter == '_' || (letter < 128 && std::isalnum(letter));
  });
  if (!isCName)
    c.error(function.range, quoted(function.name) + " is not a name that C can spell");
}

Value callExtern(Context &c, const Definition &function, Arguments arguments) {
  ir::Values leaves;
  for (const Value &argument : arguments)
    leaves.append(argument.leaves);
  c.reads = 0;
  return {*function.resultType,
          c.b.create(ir::Opcode::Call, leaves, c.aliases.leavesOf(*function.resultType),
                     {.flags = ir::Extern, .text = function.name})};
}

} // namespace dslc::checker

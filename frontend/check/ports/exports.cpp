// The border with C: functions that it calls, and functions that it supplies.
#include "frontend/check/syntax.h"
#include "ir/analysis.h"
#include "ir/index/formulas.h"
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

/// The first of a function's `<…>` that the type uses for anything but the extent of a tensor.
const ast::Name *otherThanSize(const Definition &function, const ast::Type &type) {
  auto names = [](const ast::Expr *expr, ast::Name generic) {
    return expr && anyWithin(*expr, [&](const ast::Expr &part) {
             return part.kind == ast::ExprKind::Name && part.name.text == generic.text;
           });
  };
  for (const ast::Name &generic : function.generics)
    if ((type.kind == ast::TypeKind::Named && !type.module && type.name.text == generic.text) ||
        names(type.dimension, generic) || names(type.length, generic))
      return &generic;
  return type.element ? otherThanSize(function, *type.element) : nullptr;
}

/// Of one among several results: that of its variable, if the function ends with `return (a, b);`.
std::string nameOfResult(const Definition &function, size_t number) {
  const ast::Expr *value = function.value;
  if (function.body && !function.body->statements.empty() &&
      function.body->statements.back()->kind == ast::StmtKind::Return)
    value = function.body->statements.back()->value;
  auto isVariable = [](const ast::Expr *part) { return part->kind == ast::ExprKind::Name; };
  bool isNamed = value && value->kind == ast::ExprKind::Tuple && number < value->operands.size() &&
                 llvm::all_of(value->operands, isVariable);
  return isNamed ? std::string(value->operands[number]->name.text)
                 : "result" + std::to_string(number);
}

/// Writes the entry point of an exported function into the open block, which gains its arguments.
class EntryWriter {
public:
  EntryWriter(Context &c, const Definition &function, ir::Function &entry)
      : c_(c), function_(function), entry_(entry) {}

  ir::Values write() {
    for (ast::Name name : function_.generics)
      addSize(name);
    if (!llvm::all_of(function_.parameters, [&](auto &each) { return addParameter(each); }))
      return {};
    std::vector<Type> declared;
    if (!function_.result->isAuto()) {
      Type type = resolveType(c_, *function_.result);
      if (type.is(Kind::Error))
        return {};
      declared = type.is(Kind::Tuple) ? type.parts : std::vector{type};
    }
    std::vector<Value> results = resultsOf(expandBody(c_, function_, {}));
    for (auto [number, result] : llvm::enumerate(results))
      if (canCross(c_, result.type, function_.result->range))
        addResult(results.size() == 1 ? "result" : nameOfResult(function_, number), result,
                  declared.empty() ? typeOfAuto(result) : declared[number]);
    return yields_;
  }

private:
  void addSize(ast::Name name) {
    ir::Value *size = c_.b.block().addArgument(Scalar::I32);
    size->name = ir::intern(name.text);
    entry_.parameters.push_back({std::string(name.text), ir::sizeParameterType});
    formulas_.allow(size, std::string(name.text), /*isSize=*/true);
    c_.declare(name, Role::Constant, c_.asInt(c_.b.max(size, c_.b.i32(0))));
  }

  /// The text of a port's type, with formulas. `given` gets the sizes for which it has one, and
  /// null for each other axis of the innermost type.
  std::string textOf(const Type &type, ir::Values &given) {
    std::string text = portText(type);
    const Type &inner = type.innermost();
    size_t place = 0;
    for (auto [axis, extent] : llvm::enumerate(inner.shape)) {
      given.push_back(nullptr);
      if (extent != ir::dynamicExtent)
        continue;
      place = text.find('?', place + 1);
      ir::Value *size = inner.sizes[axis];
      if (std::optional<ir::Formula> formula = size ? formulas_.find(size) : std::nullopt) {
        text.replace(place, 1, formula->text());
        given.back() = size;
      }
    }
    return text;
  }

  bool addParameter(const ast::Parameter &parameter) {
    std::string name(parameter.name.text);
    if (const ast::Name *generic = otherThanSize(function_, *parameter.type)) {
      c_.error(parameter.type->range,
               "an exported function can be generic only in the extents of tensors, since C needs "
               "one signature, but " +
                   quoted(generic->text) + " is none here");
      return false;
    }
    Type type = resolveType(c_, *parameter.type);
    if (!canCross(c_, type, parameter.type->range))
      return false;
    ir::Values given, leaves;
    entry_.parameters.push_back({name, textOf(type, given)});
    for (const ir::Type &leaf : portLeafTypes(c_, type))
      parameterOf_[leaves.emplace_back(c_.b.block().addArgument(leaf))] = name;
    if (type.isInteger())
      formulas_.allow(leaves[0], name, /*isSize=*/false);
    // The caller computes these extents by the same formulas, so they need no test.
    if (llvm::any_of(given, [](const ir::Value *size) { return size; })) {
      ir::Values extents = c_.b.extents(leaves[0]);
      for (auto [extent, size] : llvm::zip(llvm::reverse(extents), llvm::reverse(given)))
        extent = size ? size : extent;
      leaves[0]->name = ir::intern(name);
      leaves[0] = c_.b.withExtents(leaves[0], extents);
    }
    Value value = fromPortLeaves(c_, type, leaves, "the parameter " + quoted(name));
    value.level = c_.level;
    declareParameter(c_, parameter.name, value);
    return true;
  }

  Type typeOfAuto(const Value &result) {
    Type type = sizedType(c_, result);
    for (ir::Value *&size : type.innermost().sizes.ofAxis)
      size = size ? simplest(c_, size) : nullptr;
    return type;
  }

  std::string parameterBehind(const Value &result, ImageLeaf leaf) const {
    return result.is(Kind::Image) ? parameterOf_.lookup(withoutCasts(result.leaves[leaf])) : "";
  }

  void addResult(const std::string &name, const Value &result, const Type &type) {
    ir::Values given, leaves = toPortLeaves(c_, result);
    entry_.results.push_back({name, textOf(type, given), parameterBehind(result, ImageOrigin),
                              parameterBehind(result, ImageSamples)});
    for (auto [leaf, leafType] : llvm::zip(leaves, portLeafTypes(c_, type)))
      leaf = c_.b.cast(leaf, leafType);
    auto known = llvm::count_if(given, [](const ir::Value *size) { return size; });
    if (known == 0 || known < llvm::count(leaves[0]->type.shape, ir::dynamicExtent)) {
      yields_.append(leaves);
      return;
    }
    ir::Value *room = c_.b.block().addArgument(Scalar::Ptr);
    room->name = ir::intern(name);
    c_.b.create(ir::Opcode::Store, {room, c_.b.i64(0), leaves[0]}, {}, {.flags = ir::Exclusive});
  }

  Context &c_;
  const Definition &function_;
  ir::Function &entry_;
  ir::FormulaFinder formulas_;
  llvm::DenseMap<const ir::Value *, std::string> parameterOf_;
  ir::Values yields_;
};

} // namespace

void exportFunction(Context &c, const Definition &function) {
  ir::Function entry{.name = function.name, .exported = true};
  size_t errors = c.diagnostics.errorCount();
  llvm::SaveAndRestore location(c.b.location);
  c.locate(function.range);
  entry.location = c.b.location;
  llvm::SaveAndRestore flow(c.flow, {});
  LocalScope scope(c);
  InnerLevel level(c);
  auto body =
      c.b.makeBlock({}, [&](ir::ValueRange) { return EntryWriter(c, function, entry).write(); });
  refuseReadsOfFiles(c, *body, function.range, "an exported function");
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

// Functions, closures and formulas. Each call writes the body anew, in place.
#include "frontend/check/syntax.h"
#include "frontend/names.h"

namespace dslc::checker {
namespace {

bool declaresResult(const Definition &function) {
  return function.result && !function.result->isAuto();
}

Value resultOf(Context &c, const ast::Expr &expr) {
  const Frame &frame = *c.frame;
  if (!frame.resultType)
    return expression(c, expr);
  return declaredValue(c, expr, *frame.resultType, "the result of " + quoted(frame.function->name));
}

/// The one type of all the `return` statements.
Type commonResult(Context &c, const Frame &frame) {
  std::vector<Value> values;
  for (const Frame::Return &exit : frame.returns)
    values.push_back(exit.value);
  if (!allValid(values))
    return {};
  if (!values[0].type.isData() && !values[0].is(Kind::Void)) {
    c.error(values[0].range,
            "a condition known only at run time cannot choose " + c.text(values[0]));
    return {};
  }
  std::optional<Type> type;
  c.b.scratch([&] {
    type = commonType(c, values);
    if (type &&
        !llvm::all_of(values, [&](const Value &value) { return tryCoerce(c, value, *type); }))
      type.reset();
  });
  if (type)
    return *type;
  auto other =
      llvm::find_if(values, [&](const Value &value) { return value.type != values[0].type; });
  c.error(other->range, quoted(frame.function->name) + " returns " + c.text(*other) +
                            " here, but " + c.text(values[0]) + " elsewhere")
      .note(values[0].range, "the other result is here");
  return {};
}

/// Notes the run-time extents that the results of all the `return` statements have.
void knowSharedExtents(Context &c, const Frame &frame, const ir::Block &block,
                       const Value &result) {
  if (frame.resultType)
    knowSizes(c, result.leaves, *frame.resultType);
  if (result.type.holds(Kind::Sequence))
    return;
  for (auto [number, leaf] : llvm::enumerate(result.leaves)) {
    std::vector<Emitter::Alternative> alternatives;
    for (const Frame::Return &exit : frame.returns)
      alternatives.push_back({exit.value.leaves[number], &block});
    c.b.knowSharedExtents(leaf, alternatives);
  }
}

/// Makes each early `return` leave its value in cells, which `block` declares first and reads last.
Value gatherReturns(Context &c, Frame &frame, ir::Block &block) {
  if (frame.returns.empty())
    return frame.resultType ? c.undefined(*frame.resultType) : Value::none();
  if (!frame.returns[0].jump)
    return frame.returns[0].value;
  Value result{commonResult(c, frame)};
  if (!result)
    return result;
  ir::Values cells;
  c.b.before(*block.ops.front(), [&] {
    for (ir::Value *initial : c.undefined(result.type).leaves)
      cells.push_back(c.b.variable(initial));
  });
  for (const Frame::Return &exit : frame.returns)
    c.b.before(*exit.jump, [&] {
      for (auto [cell, leaf] :
           llvm::zip(cells, c.canonical(*tryCoerce(c, exit.value, result.type))))
        c.b.set(cell, leaf);
    });
  c.b.within(block, [&] {
    for (ir::Value *cell : cells)
      result.leaves.push_back(c.b.get(cell));
  });
  knowSharedExtents(c, frame, block, result);
  frame.hasCells = true;
  return result;
}

Value expandStatements(Context &c, const Definition &function, Frame &frame) {
  auto block = c.b.detached([&] {
    c.b.labelled([&](Label &end) {
      frame.end = &end;
      statement(c, *function.body);
    });
  });
  auto givesValue = [](const Frame::Return &exit) { return !exit.value.is(Kind::Void); };
  bool needsValue = frame.resultType ? !frame.resultType->is(Kind::Void)
                                     : llvm::any_of(frame.returns, givesValue);
  if (c.flow.isReachable && needsValue)
    c.error(function.range, quoted(function.name) + " must return a value on every path")
        .note(function.body->focus, "a path reaches this point with no 'return'");
  Value result = gatherReturns(c, frame, *block);
  if (frame.hasCells && (result.type.isData() || result.is(Kind::Void))) {
    block->yields = result.leaves;
    return {result.type, c.b.enclose(std::move(block))};
  }
  c.b.splice(std::move(block));
  return result;
}

void requireStaticSizes(Context &c, const Type &type, SourceRange range) {
  for (ir::Value *size : type.sizes.ofAxis)
    if (size)
      require(c, {size}, range, "a size in a signature for C");
  for (const Type &member : type.is(Kind::Handle) ? llvm::ArrayRef<Type>() : type.members())
    requireStaticSizes(c, member, range);
}

/// Checks a body on parameters that stand for any values, so that its errors show even if nothing
/// calls it, and show once.
void checkOnItsOwn(Context &c, Definition &function, ast::Linkage linkage) {
  size_t errors = c.diagnostics.errorCount();
  llvm::SaveAndRestore reads(c.reads);
  llvm::SaveAndRestore flow(c.flow, {});
  LocalScope scope(c);
  InnerLevel level(c);
  Trial trial{c.level};
  llvm::SaveAndRestore tried(c.frame->setting.trial, &trial);
  int64_t visits = c.visits();
  auto declared = [&](const ast::Type &syntax) {
    Type type = resolveType(c, syntax);
    function.hasSizes |= type.hasSizes();
    if (linkage == ast::Linkage::Extern)
      requireStaticSizes(c, type, syntax.range);
    return type;
  };
  c.b.scratch([&] {
    for (const ast::Parameter &parameter : function.parameters) {
      Type type = declared(*parameter.type);
      if (type.is(Kind::Void) || type.is(Kind::Tuple))
        type = c.fail(parameter.type->range, "a parameter cannot be " + c.text(type)).type;
      function.parameterTypes.push_back(type.withoutSizes());
      if (parameter.defaultValue)
        coerce(c, expression(c, *parameter.defaultValue, &type), type,
               "the parameter " + quoted(parameter.name.text));
      declareParameter(c, parameter.name, c.unknown(type));
    }
    if (declaresResult(function))
      function.resultType = declared(*function.result).withoutSizes();
    if (linkage != ast::Linkage::Export && (function.value || function.body))
      expandBody(c, function, {});
  });
  function.hasErrors = errors != c.diagnostics.errorCount();
  function.visits = std::min<int64_t>(c.visits() - visits + trial.skippedVisits, INT32_MAX);
}

/// A generic body is checked where it is called, but a name that does not exist is wrong for any
/// call.
void checkNames(Context &c, Definition &function, const ast::Function &syntax) {
  size_t errors = c.diagnostics.errorCount();
  llvm::SaveAndRestore reads(c.reads);
  llvm::SaveAndRestore<const Definition *> inside(c.frame->function, &function);
  Names names = resolveNames(syntax);
  for (const Reference &each : names.references) {
    using enum Reference::Use;
    if (each.declaration || each.use == Argument || each.name.text == c.strand.state.name)
      continue;
    if (each.use == Member) {
      const Symbol *owner =
          each.owner && !each.owner->declaration ? c.find(each.owner->name) : nullptr;
      ast::Expr module{.kind = ast::ExprKind::Name,
                       .range = owner ? each.owner->name.range : SourceRange(),
                       .name = owner ? each.owner->name : ast::Name()};
      if (owner && owner->value.is(Kind::Module))
        expression(c, {.kind = ast::ExprKind::Member,
                       .range = each.name.range,
                       .operands = {&module},
                       .name = each.name});
    } else if (!c.find(each.name) && each.use == Type) {
      resolveType(c, {.kind = ast::TypeKind::Named, .range = each.name.range, .name = each.name});
    } else if (!c.find(each.name)) {
      undeclared(c, each.name, each.use == Call);
    }
  }
  function.hasErrors = errors != c.diagnostics.errorCount();
}

/// A trial needs only the type of a call that cannot be static. If it expanded long functions too,
/// a chain of them would take quadratic time.
std::optional<Value> skipCall(Context &c, const Definition &function, Arguments arguments) {
  constexpr int64_t mostVisitsExpanded = 200;
  const std::optional<Type> &type = function.resultType;
  Trial *trial = c.frame->setting.trial;
  if (!trial || function.visits <= mostVisitsExpanded || !type ||
      !(type->isData() || type->is(Kind::Void)) ||
      llvm::all_of(arguments, [&](const Value &value) { return value.level > trial->level; }))
    return std::nullopt;
  trial->skippedVisits += function.visits;
  c.reads = std::min(c.reads, trial->level);
  Value result = c.unknown(*type);
  result.level = trial->level;
  return result;
}

bool hasGenericParameter(llvm::ArrayRef<ast::Parameter> parameters) {
  return llvm::any_of(parameters, [](auto &each) { return each.isConst || each.type->isAuto(); });
}

Definition closureDefinition(Context &c, std::string name, SourceRange range,
                             const ast::Expr *value, const ast::Stmt *body = nullptr) {
  return {.name = std::move(name),
          .range = range,
          .value = value,
          .body = body,
          .environment = c.visibleNow(),
          .program = c.frame->program,
          .place = body ? Place::Function : c.frame->place,
          .snapshot = c.takeSnapshot(),
          .isGeneric = c.frame->isGeneric};
}

} // namespace

Value expandBody(Context &c, const Definition &function, Arguments arguments) {
  if (function.hasErrors)
    return function.resultType && function.resultType->isData() ? c.undefined(*function.resultType)
                                                                : Value();
  if (!function.value && !function.body)
    return callExtern(c, function, arguments);
  if (std::optional<Value> result = skipCall(c, function, arguments))
    return *result;
  if (!c.hasRoomFor(function.visits, c.calls.empty() ? function.range : c.calls[0].call->range))
    return {};
  Frame frame{.program = function.program,
              .place = function.place,
              .isGeneric = function.isGeneric,
              .setting = c.frame->setting,
              .function = &function,
              .resultType = function.hasSizes ? std::nullopt : function.resultType};
  llvm::SaveAndRestore inner(c.frame, &frame);
  llvm::SaveAndRestore flow(c.flow, {true, c.flow.unassigned});
  llvm::SaveAndRestore snapshot(c.snapshot, function.snapshot ? function.snapshot : c.snapshot);
  if (!frame.resultType && declaresResult(function))
    frame.resultType = resolveType(c, *function.result);
  size_t errors = c.diagnostics.errorCount(), oversized = c.oversizedLiterals.size();
  Value result =
      function.value ? resultOf(c, *function.value) : expandStatements(c, function, frame);
  reportOversizedLiterals(c, std::min(oversized, c.oversizedLiterals.size()));
  return errors == c.diagnostics.errorCount() ? settled(result) : Value();
}

void returnStatement(Context &c, const ast::Stmt &stmt) {
  Frame &frame = *c.frame;
  if (frame.place != Place::Function) {
    c.error(stmt.focus, "'return' is allowed only in a function");
    return;
  }
  Value value = Value::none();
  bool isVoid = frame.resultType && frame.resultType->is(Kind::Void);
  if (stmt.value && isVoid)
    c.error(stmt.value->range, quoted(frame.function->name) + " is void, so it returns no value");
  else if (stmt.value)
    value = resultOf(c, *stmt.value);
  else if (frame.resultType && !isVoid)
    value = c.fail(stmt.focus,
                   quoted(frame.function->name) + " must return " + c.text(*frame.resultType));
  value.range = stmt.value ? stmt.value->range : stmt.focus;
  // What follows a `return` that every path reaches is never written, so that needs no jump.
  bool isCertain = frame.branches == 0 && frame.returns.empty();
  if (c.flow.isReachable && frame.unwritten == 0)
    frame.returns.push_back({isCertain ? nullptr : &c.b.jumpTo(*frame.end), value});
  c.flow.isReachable = false;
}

void declareFunction(Context &c, const ast::Function &syntax) {
  auto function = std::make_shared<Definition>(
      Definition{.name = std::string(syntax.name.text),
                 .range = syntax.name.range,
                 .generics = syntax.generics,
                 .parameters = syntax.parameters,
                 .result = syntax.result,
                 .value = syntax.value,
                 .body = syntax.body,
                 .environment = c.visibleNow(),
                 .program = c.frame->program,
                 .isGeneric = !syntax.generics.empty() || hasGenericParameter(syntax.parameters)});
  bool isExtern = syntax.linkage == ast::Linkage::Extern;
  bool isExported = syntax.linkage == ast::Linkage::Export && c.frame->program == c.program;
  // An exported function's `<…>` are sizes that C passes.
  if (isExtern ? function->isGeneric : isExported && hasGenericParameter(syntax.parameters)) {
    c.error(syntax.name.range,
            isExtern ? "an extern function cannot be generic, since C needs one signature"
                     : "an exported function cannot have an 'auto' or a 'const' parameter, since C "
                       "needs one signature");
    function->hasErrors = true;
  } else {
    if (!function->isGeneric && (isExtern || !c.isStandard(syntax.name.range)))
      checkOnItsOwn(c, *function, isExported || isExtern ? syntax.linkage : ast::Linkage::Internal);
    else if (!c.isStandard(syntax.name.range))
      checkNames(c, *function, syntax);
    size_t errors = c.diagnostics.errorCount();
    if (isExtern && !function->hasErrors)
      checkExternSignature(c, *function);
    if (isExported && !function->hasErrors)
      exportFunction(c, *function);
    function->hasErrors |= errors != c.diagnostics.errorCount();
  }
  c.declare(syntax.name, Role::Definition, functionValue({function->name, function}));
}

Value closure(Context &c, const ast::Expr &expr) {
  auto function = std::make_shared<Definition>(closureDefinition(
      c, "function", expr.focus, expr.body ? nullptr : expr.operands[0], expr.body));
  function->parameters = expr.parameters;
  function->isGeneric |= hasGenericParameter(expr.parameters);
  if (!function->isGeneric && c.calls.empty())
    checkOnItsOwn(c, *function, ast::Linkage::Internal);
  else if (c.calls.empty() && !c.isStandard(expr.range))
    checkNames(c, *function,
               {.parameters = expr.parameters, .value = function->value, .body = expr.body});
  return function->hasErrors ? Value() : functionValue({function->name, function});
}

void declareFormula(Context &c, const ast::Stmt &stmt) {
  Value result{resolveType(c, *stmt.type)};
  if (result && !result.is(Kind::Field))
    result = c.fail(stmt.type->range, "a formula defines a field, not " + c.text(result));
  if (!result) {
    c.declare(stmt.name, Role::Definition, result);
    return;
  }
  Definition function =
      closureDefinition(c, std::string(stmt.name.text), stmt.name.range, stmt.value);
  function.resultType = result.type.element();
  auto field = std::make_shared<Field>();
  field->at = [function, name = stmt.names[0]](Context &c, Probe &, ir::Value *point) {
    LocalScope scope(c, function.environment);
    InnerLevel level(c);
    Value argument = Value::of(point);
    argument.level = c.level;
    declareParameter(c, name, argument);
    return expandBody(c, function, {});
  };
  result.field = field;
  if (c.calls.empty()) {
    llvm::SaveAndRestore reads(c.reads);
    ir::Types point = c.aliases.leavesOf(pointType(c, result.type.dimension));
    c.b.discard(c.b.makeBlock(point, [&](ir::ValueRange arguments) {
      Probe probe{stmt.name.range};
      if (!field->at(c, probe, arguments[0]))
        result = {};
      return ir::Values();
    }));
  }
  c.declare(stmt.name, Role::Definition, result);
}

} // namespace dslc::checker

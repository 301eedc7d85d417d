// Declarations of variables and constants, and assignments.
#include "frontend/check/syntax.h"

namespace dslc::checker {
namespace {

Value checkStorable(Context &c, const Value &value, SourceRange range) {
  if (value.is(Kind::Void))
    return c.fail(range, "a variable cannot be void");
  if (value.is(Kind::Tuple))
    return c.fail(range,
                  "a tuple is only a function's result; take it apart with auto (a, b) = ...");
  if (value.type.holds(Kind::Unknown))
    return c.fail(range, "{} has no element type; declare one, as in int[] x = {}");
  return value;
}

Value initialValue(Context &c, const ast::Stmt &stmt, const std::optional<Type> &type) {
  if (!type)
    return checkStorable(c, expression(c, *stmt.value), stmt.value->range);
  // After an error in the type, a load would only add another.
  if (type->is(Kind::Error) && isLoad(c, *stmt.value))
    return {};
  return declaredValue(c, *stmt.value, *type, quoted(stmt.name.text));
}

Value constantValue(Context &c, const ast::Stmt &stmt, std::optional<Type> type) {
  std::string subject = "the constant " + quoted(stmt.name.text);
  bool isGlobal = c.frame->program == c.program && c.environment.scope == c.frame->globals;
  if (isGlobal)
    c.definableNames.emplace_back(stmt.name.text);
  if (isGlobal && findDefinition(c, stmt.name.text)) {
    if (stmt.value)
      c.b.scratch([&] { type = initialValue(c, stmt, type).type; });
    if (type)
      return definedConstant(c, stmt, *type);
  }
  if (!stmt.value)
    return c.fail(stmt.name.range, subject + " has no value" +
                                       (isGlobal ? "; give it one here, or with -D " +
                                                       std::string(stmt.name.text) + "=..."
                                                 : ""));
  return evaluateNow(c, [&] { return initialValue(c, stmt, type); }, subject, Leeway::Derivatives);
}

std::string assignmentObstacle(const Context &c, const Symbol &symbol) {
  std::string name = quoted(symbol.name.text);
  Place place = c.frame->place;
  switch (symbol.role) {
  case Role::Constant: return "the constant " + name;
  case Role::Parameter: return "the parameter " + name + "; copy it to a variable first";
  case Role::Input:
    if (symbol.value && c.module.ports[symbol.port].fixed)
      return "the input " + name + ", which is fixed while compiling";
    [[fallthrough]];
  case Role::Global:
    if (place != Place::TopLevel && place != Place::GlobalBlock)
      return "the global " + name + (place == Place::Function ? " in a function" : " in a strand");
    break;
  default:
    if (c.snapshot && symbol.serial < c.snapshot->limit)
      return name + " in a closure, which keeps the values that it was formed with";
  }
  if (symbol.value && !symbol.value.type.isData())
    return name + ", which is " + c.text(symbol.value) + " and exists only while compiling";
  return {};
}

/// The variable that an assignment changes, or null after an error.
Symbol *assignedSymbol(Context &c, const ast::Expr &target) {
  ast::Name name = rootOf(target).name;
  Symbol *symbol = c.find(name);
  if (!symbol) {
    undeclared(c, name, false);
    return nullptr;
  }
  bool isPart = target.kind != ast::ExprKind::Name;
  if (isPart && symbol->value.is(Kind::Handle)) {
    c.error(target.range, "cannot assign to the state of another strand");
    return nullptr;
  }
  if (std::string obstacle = assignmentObstacle(c, *symbol); !obstacle.empty()) {
    Diagnostic &error = c.error(name.range, "cannot assign to " + obstacle);
    if (symbol->name.range && !c.isStandard(symbol->name.range))
      error.note(symbol->name.range, "it is declared here");
    return nullptr;
  }
  return symbol->hasCells ? symbol : nullptr;
}

void assignTo(Context &c, Symbol &symbol, const ast::Expr &target, Change change) {
  auto readWhole = [&] { return readSymbol(c, symbol, rootOf(target).range); };
  const Type &type = symbol.value.type;
  Value before, changed;
  if (target.kind == ast::ExprKind::Name) {
    std::string subject = quoted(target.range.text());
    changed = change(type, readWhole);
    c.locate(target.range);
    changed = coerce(c, changed, type,
                     type.hasSizes() ? subject + ", which is declared with no '?'" : subject);
  } else {
    before = readWhole();
    changed = replacePart(c, before, target, change);
  }
  std::erase(c.flow.unassigned, &symbol);
  if (!changed)
    return;
  for (auto [number, leaf] : llvm::enumerate(c.canonical(changed)))
    if (!before || leaf != before.leaves[number])
      c.b.set(symbol.value.leaves[number], leaf);
}

Value tupleOf(Context &c, const Value &value, size_t count) {
  if (!value || (value.is(Kind::Tuple) && value.type.parts.size() == count))
    return value;
  return c.fail(value.range,
                "expected a tuple of " + std::to_string(count) + " values, found " + c.text(value));
}

/// All the values are computed before any is assigned.
void assignEach(Context &c, const ast::Stmt &stmt) {
  llvm::ArrayRef<const ast::Expr *> targets = targetsOf(stmt);
  Value tuple = tupleOf(c, expression(c, *stmt.value), targets.size());
  for (auto [number, target] : llvm::enumerate(targets)) {
    Value member = !tuple           ? tuple
                   : tuple.operands ? (*tuple.operands)[number]
                                    : tuple.member(number);
    if (Symbol *symbol = assignedSymbol(c, *target))
      assignTo(c, *symbol, *target,
               [&](const Type &, llvm::function_ref<Value()>) { return member; });
  }
}

} // namespace

Symbol &declareVariable(Context &c, ast::Name name, Role role, Value value,
                        const std::optional<Type> &declared) {
  // A total is the same number in both its forms, so a name for it can keep the wider one.
  Wider total = value.isTotal() ? value.wide : Wider();
  value = settled(value);
  value.wide = total;
  bool hasCells = value.type.isData() && c.assignments.contains(name.text.data());
  if (hasCells) {
    if (declared)
      value.type = *declared;
    else if (!value.is(Kind::Sequence))
      value.type = sizedType(c, value);
    value.leaves = c.canonical(value);
    for (ir::Value *&leaf : value.leaves)
      leaf = c.b.variable(leaf);
    value.level = std::min(value.level, c.level);
    c.frame->hasCells = true;
  }
  for (ir::Value *leaf : ir::ValueRange(value.leaves).take_front(hasCells ? SIZE_MAX : 1))
    if (!leaf->name && !leaf->constant())
      leaf->name = ir::intern(name.text);
  Symbol &symbol = c.declare(name, role, std::move(value));
  symbol.hasCells = hasCells;
  return symbol;
}

Symbol &variableStatement(Context &c, const ast::Stmt &stmt, Role role) {
  llvm::SaveAndRestore reads(c.reads);
  std::optional<Type> type;
  if (!stmt.type->isAuto())
    type = checkStorable(c, {resolveType(c, *stmt.type)}, stmt.type->range).type;
  if (stmt.qualifier == ast::Qualifier::Const)
    return c.declare(stmt.name, Role::Constant, settled(constantValue(c, stmt, type)));
  if (stmt.value) {
    Value value = initialValue(c, stmt, type);
    // The declared type lets later errors show. An integer might be a size, and draw false ones.
    if (!value && type && (type->isData() || type->is(Kind::Field)) && !type->isInteger())
      value = c.undefined(*type);
    return declareVariable(c, stmt.name, role, value, type);
  }
  if (!type || (!type->isData() && !type->is(Kind::Error))) {
    c.error(stmt.name.range, quoted(stmt.name.text) + " needs a value, since it is declared " +
                                 std::string(stmt.type->range.text()));
    type = Type();
  }
  Value initial = c.undefined(*type);
  // Other strands can read state that its owner has not assigned yet.
  if (role == Role::State)
    initial.leaves = zerosOfType(c, *type);
  Symbol &symbol = declareVariable(c, stmt.name, role, initial, type);
  if (symbol.value)
    c.flow.unassigned.push_back(&symbol);
  return symbol;
}

void destructure(Context &c, const ast::Stmt &stmt, Role role) {
  llvm::SaveAndRestore reads(c.reads);
  bool isConst = stmt.qualifier == ast::Qualifier::Const;
  auto evaluate = [&] { return expression(c, *stmt.value); };
  Value tuple = isConst ? evaluateNow(c, evaluate, "a constant", Leeway::Derivatives) : evaluate();
  tuple = tupleOf(c, tuple, stmt.names.size());
  for (auto [number, name] : llvm::enumerate(stmt.names)) {
    Value member = tuple ? checkStorable(c, tuple.member(number), name.range) : tuple;
    // One must name every member, so there is no warning of one that is not read.
    Symbol &symbol =
        isConst ? c.declare(name, Role::Constant, member) : declareVariable(c, name, role, member);
    symbol.isUsed = true;
  }
}

void assign(Context &c, const ast::Stmt &stmt) {
  const ast::Expr &target = *stmt.target;
  if (target.kind == ast::ExprKind::Tuple)
    return assignEach(c, stmt);
  Symbol *symbol = assignedSymbol(c, target);
  if (!symbol) {
    if (!isLoad(c, *stmt.value))
      expression(c, *stmt.value);
    return;
  }
  assignTo(c, *symbol, target, [&](const Type &type, llvm::function_ref<Value()> read) {
    expectLoads(c, *stmt.value, type);
    if (stmt.op == ast::Operator::None)
      return expression(c, *stmt.value, &type);
    Value old = read();
    old.range = target.range;
    Value value = expression(c, *stmt.value);
    c.locate(stmt.focus);
    value = old && value ? binary(c, stmt.op, old, value, stmt.focus) : Value();
    value.range = stmt.focus.to(stmt.value->range);
    return value;
  });
}

} // namespace dslc::checker

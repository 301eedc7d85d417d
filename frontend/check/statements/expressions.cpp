// Names, constructors and operators, and the way to each other kind of expression.
#include "frontend/check/advice.h"
#include "frontend/check/syntax.h"
#include "frontend/names.h"

namespace dslc::checker {

using ast::ExprKind;

namespace {

/// The moment whose value of a variable counts here, or null for the present.
Snapshot *snapshotOf(const Context &c, const Symbol &symbol) {
  Snapshot *oldest = nullptr;
  for (Snapshot *at = c.snapshot; at && symbol.serial < at->limit; at = at->parent)
    oldest = at;
  return oldest;
}

ir::Values readCells(Context &c, const Symbol &symbol, Snapshot *oldest) {
  auto read = [&] {
    ir::Values leaves;
    for (ir::Value *cell : symbol.value.leaves)
      leaves.push_back(c.b.get(cell));
    return leaves;
  };
  if (!oldest)
    return read();
  if (!oldest->values.contains(&symbol))
    c.b.before(*oldest->anchor, [&] { oldest->values[&symbol] = read(); });
  return oldest->values[&symbol];
}

std::vector<Value> evaluateAll(Context &c, llvm::ArrayRef<const ast::Expr *> exprs,
                               const Type *expected = nullptr) {
  std::vector<Value> values;
  for (const ast::Expr *expr : exprs)
    values.push_back(expression(c, *expr, expected));
  return values;
}

/// Stacks the operands of `[…]` or `{…}`.
Value construct(Context &c, Kind kind, SourceRange range, std::vector<Value> operands) {
  std::vector<Value> parts = operands;
  std::optional<Type> element = commonType(c, parts);
  bool isPlainInt =
      element && element->isInteger() &&
      (*element == c.intType() || llvm::all_of(parts, [](auto &part) { return part.literal; }));
  if (kind == Kind::Tensor && isPlainInt)
    element = c.realType();
  for (Value &part : parts) {
    std::vector<Value> pair{operands[0], part};
    std::optional<Value> coerced = element ? tryCoerce(c, part, *element) : std::nullopt;
    if (element ? !coerced : !commonType(c, pair))
      return c.fail(
          part.range,
          "the elements differ in type: this one is " + c.text(part) + ", but " +
              (element ? "another is " + c.text(*element) : "the first is " + c.text(operands[0])),
          {operands[0]});
    part = coerced.value_or(part);
  }
  if (!element)
    return c.fail(range, "the elements have no type in common");
  if (kind == Kind::Tensor && !element->is(Kind::Tensor))
    return c.fail(operands[0].range, "a tensor cannot hold " + c.text(*element));
  if (kind == Kind::Sequence && !checkElementType(c, *element, range))
    return {};
  Value result = stack(c, kind, *element, parts);
  result.operands = std::make_shared<std::vector<Value>>(std::move(operands));
  return checkShape(c, result.type.shape, range) ? result : Value();
}

Value tensorConstructor(Context &c, const ast::Expr &expr) {
  std::vector<Value> operands = evaluateAll(c, expr.operands);
  if (!allValid(operands))
    return {};
  if (!anyField(operands))
    return construct(c, Kind::Tensor, expr.range, operands);
  return liftOverFields(c, {"[…]", expr.focus, operands}, [&expr](Context &c, Arguments values) {
    return construct(c, Kind::Tensor, expr.range, values);
  });
}

Value sequenceConstructor(Context &c, const ast::Expr &expr, const Type *expected) {
  if (expr.operands.empty())
    return {Type::sequence({Kind::Unknown}, 0)};
  bool hasHint = expected && expected->is(Kind::Sequence);
  std::vector<Value> operands =
      evaluateAll(c, expr.operands, hasHint ? &expected->element() : nullptr);
  return allValid(operands) ? construct(c, Kind::Sequence, expr.range, operands) : Value();
}

Value tuple(Context &c, const ast::Expr &expr) {
  std::vector<Value> operands = evaluateAll(c, expr.operands);
  if (!allValid(operands))
    return {};
  Value result{{Kind::Tuple}};
  for (const Value &operand : operands) {
    if (!operand.type.isData())
      return c.fail(operand.range, "a tuple cannot hold " + c.text(operand));
    result.type.parts.push_back(operand.type);
    result.leaves.append(operand.leaves);
  }
  if (result.leaves.size() > maxLeaves)
    return c.fail(expr.range, "a tuple holds at most " + std::to_string(maxLeaves) +
                                  " tensors, with those of its members");
  result.operands = std::make_shared<std::vector<Value>>(std::move(operands));
  return result;
}

/// `zeros`, `nan` and `identity`
Value constantTensor(Context &c, const ast::Expr &expr, const Type *expected) {
  std::optional<ir::Values> extents = resolveExtents(c, expr.operands, expr.range);
  if (!extents)
    return {};
  bool adapts = expected && expected->isNumericTensor() &&
                (expr.kind != ExprKind::Nan || expected->isFloatTensor());
  Scalar scalar = adapts ? expected->scalar : c.aliases.real;
  auto exact = [&](Value value) {
    if (value && scalar == Scalar::F32 && !adapts)
      value.wide = {value.leaf(), c.b.convertAll(value.leaf(), Scalar::F64)};
    return value;
  };
  if (expr.kind == ExprKind::Zeros)
    return exact(Value::of(c.b.zerosOf(scalar, *extents)));
  if (expr.kind == ExprKind::Nan) {
    static const ast::Expr nan{.kind = ExprKind::Real,
                               .real = std::numeric_limits<double>::quiet_NaN()};
    if (extents->empty())
      return literalValue(c, {&nan});
    return Value::of(c.b.filled(*extents, c.b.real(scalar, nan.real)));
  }
  return exact(
      tabulate(c, {extents->front(), extents->front()}, expr.range, [&](ir::ValueRange index) {
        return Value::of(c.b.convert(c.b.eq(index[0], index[1]), scalar));
      }));
}

Value moduleMember(Context &c, const Value &module, ast::Name name) {
  llvm::SaveAndRestore inside(c.environment, {module.module});
  auto isOwn = [&](const Symbol &symbol) {
    return module.module->symbols.lookup(symbol.name.text) == &symbol;
  };
  if (Symbol *symbol = c.find(name, isOwn))
    return readSymbol(c, *symbol, name.range);
  c.error(name.range, "the module " + quoted(module.range.text()) + " has no " + quoted(name.text))
      .suggest(name.text, c.visibleNames(isOwn));
  return {};
}

Value member(Context &c, const ast::Expr &expr) {
  if (isStrandSet(c, expr)) {
    strandSet(c, expr, Iteration::Loop);
    return {};
  }
  Value whole = expression(c, *expr.operands[0]);
  if (whole.is(Kind::Module))
    return moduleMember(c, whole, expr.name);
  auto number = findMember(c, whole.is(Kind::Field) ? whole.type.element() : whole.type, expr.name);
  if (!number)
    return {};
  if (whole.is(Kind::Field))
    return liftOverFields(c, {".", expr.focus, {whole}}, [number](Context &, Arguments values) {
      return values[0].member(*number);
    });
  return whole.is(Kind::Handle) ? strandMember(c, whole, *number) : whole.member(*number);
}

Value binaryExpression(Context &c, const ast::Expr &expr, const Type *expected) {
  if (expr.op == ast::Operator::And || expr.op == ast::Operator::Or)
    return shortCircuit(c, expr);
  if (isRange(expr))
    return collect(c, iterableOf(c, expr, Iteration::Loop));
  std::optional<Type> image;
  if (expr.op == ast::Operator::Convolve && expected && expected->is(Kind::Field))
    image = Type::image(c.aliases.real, expected->dimension, expected->element().shape);
  std::vector<Value> sides = evaluateAll(c, expr.operands, image ? &*image : nullptr);
  return allValid(sides) ? binary(c, expr.op, sides[0], sides[1], expr.focus) : Value();
}

Value kernelCast(Context &c, const ast::Expr &expr) {
  Value kernel = expression(c, *expr.operands[0]);
  if (kernel && !kernel.is(Kind::Kernel))
    return c.fail(expr.focus, "'#' applies to a kernel, not to " + c.text(kernel), {kernel});
  kernel.type.continuity = declaredContinuity(expr.integer);
  return kernel;
}

Value visit(Context &c, const ast::Expr &expr, const Type *expected) {
  switch (expr.kind) {
  case ExprKind::Name: {
    Symbol *symbol = c.find(expr.name);
    return symbol ? readSymbol(c, *symbol, expr.range) : undeclared(c, expr.name, false);
  }
  case ExprKind::Integer:
  case ExprKind::Real: return literalValue(c, {&expr});
  case ExprKind::String: return Value::of(c.b.constant(ir::Constant::string(expr.string)));
  case ExprKind::Bool: return Value::of(c.b.boolean(expr.integer != 0));
  case ExprKind::Unary: {
    Value operand = expression(c, *expr.operands[0]);
    return operand ? unary(c, expr.op, operand, expr.focus) : operand;
  }
  case ExprKind::Binary: return binaryExpression(c, expr, expected);
  case ExprKind::Conditional: return conditional(c, expr, expected);
  case ExprKind::Tensor: return tensorConstructor(c, expr);
  case ExprKind::Sequence: return sequenceConstructor(c, expr, expected);
  case ExprKind::Tuple: return tuple(c, expr);
  case ExprKind::TensorComprehension:
  case ExprKind::SequenceComprehension: return comprehension(c, expr);
  case ExprKind::Call: return callExpression(c, expr, expected);
  case ExprKind::Index: return indexExpression(c, expr);
  case ExprKind::WholeAxis: return c.fail(expr.range, "':' alone can only be an index");
  case ExprKind::Step: return c.fail(expr.range, "'::' can only be part of an index");
  case ExprKind::AnyExtent: return c.fail(expr.range, "'?' can only be an extent in a type");
  case ExprKind::Member: return member(c, expr);
  case ExprKind::Identity:
  case ExprKind::Zeros:
  case ExprKind::Nan: return constantTensor(c, expr, expected);
  case ExprKind::LoadImage:
  case ExprKind::LoadSequence: return load(c, expr, expected);
  case ExprKind::KernelCast: return kernelCast(c, expr);
  case ExprKind::Closure: return closure(c, expr);
  }
  return {};
}

} // namespace

Value expression(Context &c, const ast::Expr &expr, const Type *expected) {
  Context::Nesting nesting(c, expr.range);
  if (!nesting)
    return {};
  llvm::SaveAndRestore location(c.b.location);
  // Finding a column is slow on the long lines of tables, and these need none.
  bool isNumber = expr.kind == ExprKind::Integer || expr.kind == ExprKind::Real;
  if (!isNumber && expr.op != ast::Operator::Negate && expr.kind != ExprKind::Tensor)
    c.locate(expr.focus);
  int outerReads = std::exchange(c.reads, staticLevel);
  Value value = visit(c, expr, expected);
  c.noteType(expr.range, value);
  value.range = expr.range;
  value.level = c.reads;
  c.reads = std::min(c.reads, outerReads);
  return value;
}

Value condition(Context &c, const ast::Expr &expr) {
  Value value = expression(c, expr);
  if (!value || value.type.isScalar(Scalar::Bool))
    return value;
  Diagnostic &error = c.error(expr.range, "a condition must be a bool, not " + c.text(value));
  if (value.is(Kind::Tensor) && value.type.scalar == Scalar::Bool)
    error.note("all(...) or exists(...) gives one bool, and where(...) chooses element by element");
  return {};
}

Value readSymbol(Context &c, Symbol &symbol, SourceRange range) {
  symbol.isUsed = true;
  Value value = symbol.value;
  Snapshot *snapshot = snapshotOf(c, symbol);
  auto &unassigned = snapshot ? snapshot->unassigned : c.flow.unassigned;
  if (llvm::is_contained(unassigned, &symbol)) {
    c.error(range, quoted(symbol.name.text) + " may be read before it is assigned")
        .note(symbol.name.range, "it is declared here, with no value");
    std::erase(unassigned, &symbol);
  }
  if (symbol.role == Role::Input && value) {
    c.inputs[symbol.port].lastRead = range;
    value.level = c.module.ports[symbol.port].fixed ? staticLevel : 0;
  }
  c.reads = std::min(c.reads, value.level);
  if (symbol.hasCells) {
    value.leaves = readCells(c, symbol, snapshot);
    knowSizes(c, value.leaves, value.type);
    value.type = value.type.withoutSizes();
  }
  return value;
}

Value undeclared(Context &c, ast::Name name, bool isCalled) {
  auto isCallOfName = [&](const Context::ActiveCall &active) {
    return !active.isBuiltin && active.call->name == name.text;
  };
  if ((isCalled && llvm::any_of(c.calls, isCallOfName)) ||
      (c.frame->function && c.frame->function->name == name.text))
    return c.fail(name.range, quoted(name.text) + " cannot call itself: there is no recursion");
  if (c.strand.syntax && c.strand.state.name == name.text)
    return c.fail(name.range, "the strand " + quoted(name.text) +
                                  " is not a value; 'new' and the program's creation make strands");
  auto fits = [&](const Symbol &symbol) { return !isCalled || !symbol.value.type.isData(); };
  Diagnostic &error =
      c.error(name.range,
              std::string(isCalled ? "unknown function " : "unknown name ") + quoted(name.text));
  constexpr size_t mostSuggestions = 200; // each takes a look at every name
  if (c.diagnostics.errorCount() <= mostSuggestions)
    adviseOnUnknown(error, name.text, c.visibleNames(fits));
  if (c.diagnostics.errorCount() > mostSuggestions || name.range.file != c.program->file)
    return {};
  Names names = resolveNames(*c.program);
  for (const Declaration &later : names.declarations)
    if (later.name.text == name.text && later.name.range.begin > name.range.begin &&
        llvm::is_contained(c.program->globals, later.stmt) && later.scope.end > later.whole.end) {
      error.note(later.name.range, "a name is visible only after its declaration, which is here");
      break;
    }
  return {};
}

std::optional<size_t> findMember(Context &c, const Type &type, ast::Name member) {
  if (type.is(Kind::Error))
    return std::nullopt;
  if (!type.structure) {
    Diagnostic &error = c.error(member.range, c.text(type) + " has no members, so it has no " +
                                                  quoted(member.text));
    if (type.is(Kind::Tensor) && !type.isScalar())
      error.note("a component is written v[0], and the shape shape(v)");
    return std::nullopt;
  }
  auto number = type.structure->find(member.text);
  if (!number)
    c.error(member.range, c.text(type) + " has no " +
                              (type.is(Kind::Handle) ? "state variable " : "member ") +
                              quoted(member.text))
        .suggest(member.text, type.structure->names);
  return number;
}

} // namespace dslc::checker

// Statements, and the paths through them.
#include "frontend/check/syntax.h"

namespace dslc::checker {

using ast::StmtKind;

namespace {

void scoped(Context &c, const ast::Stmt *stmt) {
  if (!stmt)
    return;
  LocalScope scope(c);
  statement(c, *stmt);
}

/// Checks code that can never run, and writes none of it.
void checkUnwritten(Context &c, llvm::function_ref<void()> check) {
  llvm::SaveAndRestore dead(c.frame->setting.isDead, true);
  llvm::SaveAndRestore flow(c.flow);
  llvm::SaveAndRestore reads(c.reads);
  llvm::SaveAndRestore unwritten(c.frame->unwritten, c.frame->unwritten + 1);
  c.b.scratch(check);
}

void ifStatement(Context &c, const ast::Stmt &stmt) {
  Value test = condition(c, *stmt.value);
  if (std::optional<bool> known = decide(c, test)) {
    if (!c.frame->isGeneric)
      checkUnwritten(c, [&] { scoped(c, *known ? stmt.otherwise : stmt.body); });
    scoped(c, *known ? stmt.body : stmt.otherwise);
    return;
  }
  if (!test && c.frame->isGeneric) {
    c.flow.isReachable = false; // the condition might have ruled out either arm, and what follows
    return;
  }
  llvm::SaveAndRestore branches(c.frame->branches, c.frame->branches + 1);
  Flow other = c.flow;
  // Sizes see through a call to its arguments, so a test that guards them must do so too.
  std::optional<int64_t> inThisCall = test ? test.leaf()->integer() : std::nullopt;
  bool isRestDead = false;
  auto arm = [&](const ast::Stmt *body, bool when) {
    llvm::SaveAndRestore dead(c.frame->setting.isDead, c.isDead() || inThisCall == !when);
    scoped(c, body);
    isRestDead |= inThisCall == when && (c.isDead() || !c.flow.isReachable);
    std::swap(c.flow, other);
    return ir::Values();
  };
  c.b.ifElse(
      test ? test.leaf() : c.b.boolean(false), [&] { return arm(stmt.body, true); },
      [&] { return arm(stmt.otherwise, false); });
  c.flow.merge(other);
  c.frame->setting.isDead |= isRestDead;
}

/// Writes a loop. `repeat` gets a function that writes one turn of the body.
void loopStatement(Context &c, const ast::Stmt &stmt,
                   llvm::function_ref<bool(llvm::function_ref<void()>)> repeat) {
  Frame::Loop loop;
  llvm::SaveAndRestore inner(c.frame->loop, &loop);
  llvm::SaveAndRestore branches(c.frame->branches, c.frame->branches + 1);
  Flow before = c.flow;
  c.b.labelled([&](Label &end) {
    loop.end = &end;
    bool mayEnd = repeat([&] {
      c.b.labelled([&](Label &next) {
        loop.next = &next;
        scoped(c, stmt.body);
      });
    });
    before.isReachable &= mayEnd;
  });
  c.flow = before;
  c.flow.merge(loop.atBreaks);
}

void foreachStatement(Context &c, const ast::Stmt &stmt) {
  Iterable source = iterableOf(c, *stmt.value, Iteration::Loop);
  Type type = stmt.type->isAuto() ? source.element : resolveType(c, *stmt.type);
  bool isEmptyLiteral = stmt.value->kind == ast::ExprKind::Sequence && stmt.value->operands.empty();
  Type expected = source.element;
  if (canAgree(expected.shape, type.shape))
    expected.shape = type.shape;
  if (c.frame->program->dialect == ast::Dialect::Full && expected.is(Kind::Tensor) &&
      coercesTo(expected.scalar, type.scalar))
    expected.scalar = type.scalar;
  bool fits = source && type == expected;
  if (source && !fits && !type.is(Kind::Error) && !isEmptyLiteral)
    c.error(stmt.type->range, "the loop's variable is declared " + c.text(type) +
                                  ", but the elements are " + c.text(source.element))
        .mark(stmt.value->range);
  ir::Value *count = fits ? source.count : c.b.i32(0);
  llvm::SaveAndRestore dead(c.frame->setting.isDead, c.isDead() || count->integer() == 0);
  loopStatement(c, stmt, [&](llvm::function_ref<void()> body) {
    c.b.forLoop(count, {}, [&](ir::ValueRange index) {
      LocalScope scope(c);
      Value element = fits ? source.at(index[0]) : c.undefined(type.isData() ? type : Type());
      if (fits && element.is(Kind::Tensor) && element.type.scalar != type.scalar)
        element = withElements(c, element, type.scalar);
      element.level = std::min(c.level, source.level);
      if (stmt.type->isAuto())
        declareVariable(c, stmt.name, Role::Local, element);
      else
        declareVariable(c, stmt.name, Role::Local,
                        withShapeOf(c, element, type, quoted(stmt.name.text)), type);
      if (fits && source.keeps)
        c.b.ifThen(source.keeps(element), body);
      else
        body();
      return ir::Values();
    });
    return true;
  });
}

void whileStatement(Context &c, const ast::Stmt &stmt) {
  loopStatement(c, stmt, [&](llvm::function_ref<void()> body) {
    std::optional<bool> known;
    c.b.loop(c.b.boolean(true), {}, [&](ir::ValueRange) {
      Value test = condition(c, *stmt.value);
      known = decide(c, test);
      llvm::SaveAndRestore dead(c.frame->setting.isDead, c.isDead() || known == false);
      ir::Value *goes = test ? test.leaf() : c.b.boolean(false);
      if (known == true)
        body();
      else
        c.b.ifThen(goes, body);
      return ir::Values{goes};
    });
    return known != true;
  });
}

void jump(Context &c, Label &label) {
  if (c.frame->unwritten == 0)
    c.b.jumpTo(label);
  c.flow.isReachable = false;
}

void breakStatement(Context &c, const ast::Stmt &stmt) {
  if (!c.frame->loop) {
    c.error(stmt.focus, "'break' is allowed only in a loop");
    return;
  }
  c.frame->loop->atBreaks.merge(c.flow);
  jump(c, *c.frame->loop->end);
}

void continueStatement(Context &c, const ast::Stmt &stmt) {
  Frame &frame = *c.frame;
  bool isGlobal = frame.place == Place::GlobalBlock;
  bool endsAll = isGlobal || frame.place == Place::Method || frame.place == Place::StabilizeMethod;
  if (endsAll && frame.loop && frame.program->dialect == ast::Dialect::Full)
    c.error(stmt.focus, std::string("'continue' would end the whole ") +
                            (isGlobal ? "block" : "method") + " here, not the turn of the loop")
        .note("put the rest of the loop's body under an 'if', or move the loop to a function");
  else if (endsAll || frame.loop)
    jump(c, endsAll ? *frame.end : *frame.loop->next);
  else
    c.error(stmt.focus, "'continue' is allowed only in a loop, a method or a global block");
}

void stopStatement(Context &c, const ast::Stmt &stmt) {
  bool dies = stmt.kind == StmtKind::Die;
  auto status = static_cast<int>(dies ? ir::StrandStatus::Dead : ir::StrandStatus::Stable);
  Frame &frame = *c.frame;
  if (frame.place != Place::Method && frame.place != Place::GlobalBlock) {
    c.error(stmt.focus, quoted(stmt.focus.text()) +
                            " is allowed only in a 'start' or 'update' method or global block");
  } else if (dies && c.strand.isGrid) {
    c.error(stmt.focus, "'die' is not allowed in a grid, which has an output for every strand")
        .note(frame.program->creation->keyword, "the strands are created as a grid here");
  } else if (frame.place == Place::GlobalBlock) {
    c.b.create(ir::Opcode::StopStrands, {}, {}, {.status = status});
  } else {
    c.b.set(frame.status, c.b.i32(status));
    jump(c, *frame.end);
  }
}

void printStatement(Context &c, const ast::Stmt &stmt) {
  llvm::SaveAndRestore reads(c.reads);
  std::vector<Value> values;
  for (const ast::Expr *expr : stmt.values)
    values.push_back(expression(c, *expr));
  print(c, values);
}

Role variableRole(const Context &c) {
  return c.environment.scope == c.frame->globals ? Role::Global : Role::Local;
}

void visit(Context &c, const ast::Stmt &stmt) {
  switch (stmt.kind) {
  case StmtKind::Block: {
    LocalScope scope(c);
    statements(c, stmt.statements);
    warnOfUnusedVariables(c);
    return;
  }
  case StmtKind::Variable:
    if (stmt.qualifier == ast::Qualifier::Input)
      declareInput(c, stmt);
    else if (Symbol &symbol = variableStatement(c, stmt, variableRole(c));
             stmt.qualifier == ast::Qualifier::Output)
      declareOutput(c, symbol);
    return;
  case StmtKind::Destructure: return destructure(c, stmt, variableRole(c));
  case StmtKind::Formula: return declareFormula(c, stmt);
  case StmtKind::Assign: return assign(c, stmt);
  case StmtKind::Call: {
    llvm::SaveAndRestore reads(c.reads);
    expression(c, *stmt.value);
    return;
  }
  case StmtKind::If: return ifStatement(c, stmt);
  case StmtKind::Foreach: return foreachStatement(c, stmt);
  case StmtKind::While: return whileStatement(c, stmt);
  case StmtKind::Print: return printStatement(c, stmt);
  case StmtKind::New: return newStrand(c, stmt);
  case StmtKind::Return: return returnStatement(c, stmt);
  case StmtKind::Break: return breakStatement(c, stmt);
  case StmtKind::Continue: return continueStatement(c, stmt);
  case StmtKind::Stabilize:
  case StmtKind::Die: return stopStatement(c, stmt);
  case StmtKind::Function: return declareFunction(c, *stmt.function);
  case StmtKind::Struct: return declareStruct(c, stmt);
  case StmtKind::Import: return importModule(c, stmt);
  case StmtKind::Broken:
    // So nothing that depends on it is trusted. `check` drops the message.
    c.error(stmt.range, "this statement was skipped");
    if (c.frame->place == Place::Function && llvm::StringRef(stmt.range.text()).contains("return"))
      c.flow.isReachable = false;
    return;
  }
}

/// Whether a statement ends its block by its form alone, whatever any condition's value.
bool alwaysJumps(const ast::Stmt &stmt) {
  if (stmt.kind == StmtKind::If)
    return stmt.otherwise && alwaysJumps(*stmt.body) && alwaysJumps(*stmt.otherwise);
  if (stmt.kind == StmtKind::Block)
    return !stmt.statements.empty() && alwaysJumps(*stmt.statements.back());
  return stmt.kind >= StmtKind::Return && stmt.kind <= StmtKind::Die;
}

} // namespace

void statement(Context &c, const ast::Stmt &stmt) {
  Context::Nesting nesting(c, stmt.focus);
  if (!nesting)
    return;
  llvm::SaveAndRestore location(c.b.location);
  c.locate(stmt.focus);
  size_t oversized = c.oversizedLiterals.size();
  visit(c, stmt);
  reportOversizedLiterals(c, oversized);
}

void statements(Context &c, llvm::ArrayRef<const ast::Stmt *> list) {
  for (auto [number, stmt] : llvm::enumerate(list)) {
    // The top level has no jumps, but an endless loop must not cost it its declarations.
    if (c.environment.scope == c.frame->globals)
      c.flow.isReachable = true;
    if (c.flow.isReachable) {
      statement(c, *stmt);
      continue;
    }
    if (number > 0 && alwaysJumps(*list[number - 1]) && !c.isStandard(stmt->range))
      c.diagnostics.warning(stmt->focus, "this statement is never reached");
    if (!c.frame->isGeneric)
      checkUnwritten(c, [&, first = number] {
        c.flow = {};
        statements(c, list.drop_front(first));
      });
    return;
  }
}

void warnOfUnusedVariables(Context &c) {
  if (!c.calls.empty() || c.diagnostics.hasErrors())
    return;
  std::vector<const Symbol *> unused;
  for (const Symbol *symbol : llvm::make_second_range(c.environment.scope->symbols))
    if (!symbol->isUsed && symbol->role == Role::Local && !symbol->name.text.starts_with("_"))
      unused.push_back(symbol);
  llvm::sort(unused, [](const Symbol *a, const Symbol *b) { return a->serial < b->serial; });
  for (const Symbol *symbol : unused)
    c.warning(symbol->name.range, "the variable " + quoted(symbol->name.text) + " is never read");
}

} // namespace dslc::checker

#include "frontend/layout/roles.h"

namespace dslc::layout {
namespace {

using namespace ast;

class Finder {
public:
  explicit Finder(Roles &roles) : roles(roles) {}

  void program(const Program &program) {
    for (const Stmt *stmt : program.globals)
      statement(*stmt, {});
    for (const Method &block : {program.initialize, program.start, program.update})
      method(block, {});
    if (const Strand *strand = program.strand) {
      Roles::Anchor inside{strand->name.range.begin, 1};
      parameters(strand->parameters);
      for (const Stmt *stmt : strand->state)
        statement(*stmt, inside);
      for (const Method &own :
           {strand->initialize, strand->start, strand->update, strand->stabilize})
        method(own, inside);
    }
    if (const Creation *creation = program.creation) {
      roles.anchors[creation->keyword.begin] = {};
      roles.spacedAfter.insert(creation->keyword.end);
      roles.spacedBefore.insert(creation->call->range.begin);
      roles.spacedAfter.insert(creation->iterators.back().value->range.end);
      expression(creation->call);
      clauses(creation->iterators);
    }
  }

private:
  void pad(SourceRange brackets) {
    roles.spacedAfter.insert(brackets.begin + 1);
    roles.spacedBefore.insert(brackets.end - 1);
  }

  void tighten(SourceRange token) {
    roles.tightBefore.insert(token.begin);
    roles.tightAfter.insert(token.end);
  }

  void method(const Method &method, Roles::Anchor anchor) {
    if (!method)
      return;
    roles.anchors[method.keyword.begin] = anchor;
    body(method.body, method.keyword.begin);
  }

  void parameters(llvm::ArrayRef<Parameter> list) {
    for (const Parameter &parameter : list) {
      type(parameter.type);
      expression(parameter.defaultValue);
    }
  }

  void clauses(llvm::ArrayRef<Clause> list) {
    for (const Clause &clause : list)
      expression(clause.value);
  }

  void type(const Type *type) {
    if (!type)
      return;
    this->type(type->element);
    for (const Type *member : type->members)
      this->type(member);
    for (const Expr *part : {type->continuity, type->dimension, type->length})
      expression(part);
    for (const Expr *extent : type->shape)
      expression(extent);
    if (!type->shape.empty())
      roles.compact.push_back(type->shape.front()->range.to(type->shape.back()->range));
    if (type->element && type->kind != TypeKind::Sequence)
      angles(type->element->range);
  }

  /// Around `<…>`, whose inside is given.
  void angles(SourceRange inside) {
    std::string_view text = inside.file->text();
    size_t open = text.rfind('<', inside.begin), close = text.find('>', inside.end);
    tighten({inside.file, static_cast<uint32_t>(open), static_cast<uint32_t>(open + 1)});
    tighten({inside.file, static_cast<uint32_t>(close), static_cast<uint32_t>(close + 1)});
    roles.compact.push_back(inside);
  }

  void arguments(const Expr &call) {
    for (const Argument &argument : call.arguments) {
      if (argument.name) {
        roles.tightAfter.insert(argument.name.range.end);
        roles.tightBefore.insert(argument.value->range.begin);
      }
      expression(argument.value);
    }
  }

  void expression(const Expr *expr) {
    if (!expr)
      return;
    for (const Expr *operand : expr->operands)
      expression(operand);
    arguments(*expr);
    clauses(expr->clauses);
    parameters(expr->parameters);
    body(expr->body, expr->focus.begin);
    switch (expr->kind) {
    case ExprKind::Unary:
      roles.tightAfter.insert(expr->focus.end);
      if (expr->op == Operator::Norm)
        roles.tightAfter.insert(expr->operands[0]->range.end);
      break;
    case ExprKind::Binary:
      if (expr->op == Operator::Power || expr->op == Operator::Range ||
          expr->op == Operator::HalfOpenRange)
        tighten(expr->focus);
      break;
    case ExprKind::TensorComprehension:
    case ExprKind::SequenceComprehension:
      roles.spacedBefore.insert(expr->operands[0]->range.begin);
      roles.spacedAfter.insert(expr->clauses.back().value->range.end);
      break;
    case ExprKind::Call:
    case ExprKind::Index: roles.tightAfter.insert(expr->operands[0]->range.end); break;
    case ExprKind::Zeros:
    case ExprKind::Nan:
      if (!expr->operands.empty())
        roles.compact.push_back(expr->operands.front()->range.to(expr->operands.back()->range));
      break;
    case ExprKind::Closure: roles.tightAfter.insert(expr->focus.end); break;
    default: break;
    }
  }

  /// A block's braces line up with its owner, and a lone statement is indented from it.
  void body(const Stmt *stmt, uint32_t owner) {
    if (!stmt)
      return;
    if (stmt->kind != StmtKind::Block)
      return statement(*stmt, {owner, 1});
    roles.anchors[stmt->range.begin] = {owner, 0};
    block(*stmt, owner);
  }

  void block(const Stmt &stmt, uint32_t owner) {
    roles.spacedBefore.insert(stmt.range.begin);
    roles.anchors[stmt.range.end - 1] = {owner, 0};
    if (!stmt.statements.empty())
      pad(stmt.range);
    for (const Stmt *each : stmt.statements)
      statement(*each, {owner, 1});
  }

  /// `owner` is the start of the chain of `else if`.
  void branch(const Stmt &stmt, uint32_t owner) {
    expression(stmt.value);
    body(stmt.body, owner);
    if (!stmt.otherwise)
      return;
    roles.elseAfter[stmt.body->range.end] = owner;
    if (stmt.otherwise->kind != StmtKind::If)
      return body(stmt.otherwise, owner);
    roles.anchors[stmt.otherwise->range.begin] = {owner, 1};
    branch(*stmt.otherwise, owner);
  }

  void statement(const Stmt &stmt, Roles::Anchor anchor) {
    uint32_t start = stmt.range.begin;
    roles.anchors[start] = anchor;
    roles.spacedBefore.insert(start);
    if (stmt.kind == StmtKind::Block)
      return block(stmt, start);
    if (stmt.kind == StmtKind::If)
      return branch(stmt, start);
    type(stmt.type);
    expression(stmt.target);
    expression(stmt.value);
    for (const Expr *value : stmt.values)
      expression(value);
    body(stmt.body, start);
    // The executable's help shows a default as it is written.
    if (stmt.qualifier == Qualifier::Input && stmt.value)
      roles.verbatim.push_back(stmt.value->range);
    if (stmt.kind == StmtKind::Variable)
      roles.spacedAfter.insert(stmt.name.range.end);
    if (stmt.kind == StmtKind::Struct) {
      roles.spacedAfter.insert(stmt.name.range.end);
      roles.anchors[stmt.range.end - 1] = {start, 0};
      parameters(stmt.members);
      for (const Parameter &member : stmt.members) {
        roles.anchors[member.type->range.begin] = {start, 1};
        roles.spacedBefore.insert(member.type->range.begin);
        roles.spacedBefore.insert(stmt.range.end - 1);
      }
    }
    if (const Function *function = stmt.function) {
      type(function->result);
      if (!function->generics.empty())
        angles(function->generics.front().range.to(function->generics.back().range));
      parameters(function->parameters);
      expression(function->value);
      body(function->body, start);
    }
  }

  Roles &roles;
};

} // namespace

Roles::Roles(const Program &program) { Finder(*this).program(program); }

} // namespace dslc::layout

#include "frontend/syntax/stmt_builder.h"

#include "frontend/syntax/literals.h"

#include <llvm/ADT/StringExtras.h>

namespace dslc::syntax {

using namespace ast;

namespace {

SourceRange leadingKeyword(SourceRange range) {
  size_t length = llvm::StringRef(range.text()).take_while(llvm::isAlpha).size();
  return {range.file, range.begin, uint32_t(range.begin + length)};
}

/// The rule that keeps a statement out of blocks, if there is one.
const char *whyNotNested(const Stmt &stmt) {
  switch (stmt.kind) {
  case StmtKind::Function: return "a function can be declared only at the top level";
  case StmtKind::Struct: return "a struct can be declared only at the top level";
  case StmtKind::Import: return "an import can stand only at the top level";
  default: break;
  }
  if (stmt.qualifier == Qualifier::Input)
    return "an input can be declared only at the top level";
  if (stmt.qualifier == Qualifier::Output)
    return "an output can be declared only at the top level or in a strand's state";
  return nullptr;
}

} // namespace

Stmt *StmtBuilder::add(Stmt node) {
  nest(node, node.body);
  nest(node, node.otherwise);
  for (const Stmt *child : node.statements)
    nest(node, child);
  auto nestClosure = [&](const Expr &part) {
    nest(node, part.body);
    return false;
  };
  const Expr *own[] = {node.target, node.value};
  for (const Expr *expr : llvm::concat<const Expr *const>(own, node.values))
    if (expr)
      anyWithin(*expr, nestClosure);
  if (node.depth > maxDepth) {
    diagnostics.error(node.focus, "statements are nested deeper than the limit of " +
                                      llvm::Twine(maxDepth) + " levels");
    node.depth = 1;
  }
  return &storage.stmts.emplace_back(std::move(node));
}

void StmtBuilder::nest(Stmt &parent, const Stmt *child) {
  if (!child)
    return;
  parent.depth = std::max(parent.depth, child->depth + 1);
  if (const char *rule = whyNotNested(*child))
    diagnostics.error(leadingKeyword(child->range), rule);
  else if (child->qualifier == Qualifier::Const)
    needsFull(leadingKeyword(child->range), "a local constant");
  else if (child->kind == StmtKind::Formula)
    needsFull(child->focus, "a local formula");
}

Stmt *StmtBuilder::block(SourceRange range, SourceRange closingBrace,
                         std::vector<const Stmt *> statements) {
  return add({.kind = StmtKind::Block,
              .range = range,
              .focus = closingBrace,
              .statements = std::move(statements)});
}

/// The start of a statement takes suffixes that only a type can have.
void StmtBuilder::checkSuffixes(const Expr *place) {
  for (; place->kind != ExprKind::Name; place = place->operands[0]) {
    if (place->kind != ExprKind::Index)
      continue;
    if (place->operands.size() == 1)
      diagnostics.error(place->focus.to(place->range),
                        "expected an index, or a name after the type");
    else if (place->focus.text() == "{")
      needsVersion1(place->focus, "an index in braces");
  }
}

Stmt *StmtBuilder::assign(SourceRange range, const Expr *target, SourceRange symbol, Operator op,
                          const Expr *value) {
  Stmt *assignment = add({.kind = StmtKind::Assign,
                          .range = range,
                          .focus = symbol,
                          .op = op,
                          .target = target,
                          .value = value});
  for (const Expr *place : targetsOf(*assignment)) {
    const Expr *root = &rootOf(*place);
    checkSuffixes(place);
    if (root->kind != ExprKind::Name)
      diagnostics.error(symbol, "cannot assign to the result of a call").mark(root->range);
    else if (root != place)
      needsFull(place->range, "assignment to a part of a variable");
  }
  return assignment;
}

Stmt *StmtBuilder::call(SourceRange range, const Expr *place) {
  if (place->kind == ExprKind::Call) {
    checkSuffixes(place);
    needsFull(place->range, "a call as a statement");
  } else {
    diagnostics.error(place->range,
                      "this is not a statement: expected a declaration, an assignment or a call");
  }
  return add({.kind = StmtKind::Call, .range = range, .focus = place->focus, .value = place});
}

Stmt *StmtBuilder::branch(SourceRange range, const Expr *test, const Stmt *body,
                          const Stmt *otherwise) {
  if (!test) // what the head would have declared is unknown
    return simple(StmtKind::Broken, range);
  return add({.kind = StmtKind::If,
              .range = range,
              .focus = leadingKeyword(range),
              .value = test,
              .body = body,
              .otherwise = otherwise});
}

Stmt *StmtBuilder::whileLoop(SourceRange range, const Expr *test, const Stmt *body) {
  return add({.kind = StmtKind::While,
              .range = range,
              .focus = leadingKeyword(range),
              .value = test,
              .body = body});
}

Stmt *StmtBuilder::foreachLoop(SourceRange range, const Type *type, Name name, const Expr *source,
                               const Stmt *body) {
  if (body->kind != StmtKind::Block)
    needsVersion1(body->range, "a 'foreach' without braces");
  return add({.kind = StmtKind::Foreach,
              .range = range,
              .focus = leadingKeyword(range),
              .type = type,
              .name = name,
              .value = source,
              .body = body});
}

Stmt *StmtBuilder::print(SourceRange range, Exprs values) {
  if (values.empty())
    needsVersion2(range, "'print' without arguments");
  return add({.kind = StmtKind::Print,
              .range = range,
              .focus = leadingKeyword(range),
              .values = std::move(values)});
}

Stmt *StmtBuilder::simple(StmtKind kind, SourceRange range, const Expr *value) {
  return add({.kind = kind, .range = range, .focus = leadingKeyword(range), .value = value});
}

Stmt *StmtBuilder::variable(const Type *type, Name name, SourceRange helpText, const Expr *value) {
  Stmt *node = add({.kind = StmtKind::Variable,
                    .focus = name.range,
                    .type = type,
                    .name = name,
                    .value = value});
  if (helpText)
    node->text = stringValue(helpText, dialect, diagnostics);
  return node;
}

Stmt *StmtBuilder::formula(const Type *type, Name name, Name point, const Expr *value) {
  needsVersion2(name.range, "a field given by a formula");
  return add({.kind = StmtKind::Formula,
              .focus = name.range,
              .type = type,
              .name = name,
              .names = {point},
              .value = value});
}

Stmt *StmtBuilder::destructure(SourceRange equals, std::vector<Name> names, const Expr *value) {
  return add(
      {.kind = StmtKind::Destructure, .focus = equals, .names = std::move(names), .value = value});
}

Stmt *StmtBuilder::qualify(SourceRange range, Qualifier qualifier, Stmt *declaration) {
  declaration->range = range;
  declaration->qualifier = qualifier;
  bool isInput = qualifier == Qualifier::Input;
  bool takesQualifier =
      declaration->kind == StmtKind::Variable ||
      (declaration->kind == StmtKind::Destructure && qualifier == Qualifier::Const);
  if (qualifier != Qualifier::None && !takesQualifier)
    diagnostics.error(leadingKeyword(range), "'" + std::string(leadingKeyword(range).text()) +
                                                 "' needs a plain variable after it");
  if (!isInput && !declaration->text.empty())
    diagnostics.error(declaration->focus, "only an input can have a help text");
  if (!isInput && !declaration->value)
    needsVersion2(declaration->focus, "a variable without an initial value");
  return declaration;
}

Stmt *StmtBuilder::function(SourceRange range, Function signature, const Expr *value,
                            const Stmt *body) {
  bool isExtern = signature.linkage == Linkage::Extern, isDefined = value || body;
  SourceRange focus = signature.name.range;
  if (isExtern && isDefined)
    diagnostics.error(focus, "an 'extern' function is written in C, and cannot have a body here");
  if (!isExtern && !isDefined)
    diagnostics.error(focus, "this function needs a body, in braces or after '='");
  signature.value = value;
  signature.body = body;
  return add({.kind = StmtKind::Function,
              .range = range,
              .focus = focus,
              .function = &storage.functions.emplace_back(std::move(signature))});
}

Stmt *StmtBuilder::structure(SourceRange range, Name name, std::vector<Parameter> members) {
  return add({.kind = StmtKind::Struct,
              .range = range,
              .focus = name.range,
              .name = name,
              .members = std::move(members)});
}

Stmt *StmtBuilder::importModule(SourceRange range, Name name) {
  return add({.kind = StmtKind::Import, .range = range, .focus = name.range, .name = name});
}

Stmt *StmtBuilder::importFile(SourceRange range, SourceRange path) {
  return add({.kind = StmtKind::Import,
              .range = range,
              .focus = path,
              .text = stringValue(path, dialect, diagnostics)});
}

} // namespace dslc::syntax

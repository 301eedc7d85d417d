#include "frontend/syntax/expr_builder.h"

#include "frontend/syntax/literals.h"

namespace dslc::syntax {

using namespace ast;

namespace {

SourceRange firstByte(SourceRange range) { return {range.file, range.begin, range.begin + 1}; }

template <class Node> unsigned depthOf(const Node *node) { return node ? node->depth : 0; }

unsigned deepestChild(const Expr &node) {
  unsigned depth = 0;
  for (const Expr *operand : node.operands)
    depth = std::max(depth, operand->depth);
  for (const Argument &argument : node.arguments)
    depth = std::max(depth, argument.value->depth);
  // Each clause is a loop or a branch around those after it.
  for (const Clause &clause : node.clauses)
    depth = std::max(depth, clause.value->depth) + 1;
  for (const Parameter &parameter : node.parameters)
    depth = std::max({depth, parameter.type->depth, depthOf(parameter.defaultValue)});
  return depth;
}

unsigned deepestChild(const Type &node) {
  unsigned depth = std::max({depthOf(node.element), depthOf(node.dimension), depthOf(node.length)});
  for (const Expr *size : node.shape)
    depth = std::max(depth, size->depth);
  for (const Type *member : node.members)
    depth = std::max(depth, member->depth);
  return depth;
}

template <class Node> void measure(Node &node, SourceRange focus, Diagnostics &diagnostics) {
  unsigned below = deepestChild(node);
  node.depth = below + 1;
  if (node.depth <= ExprBuilder::maxDepth)
    return;
  diagnostics.error(focus, "this is nested or chained deeper than the limit of " +
                               llvm::Twine(ExprBuilder::maxDepth) + " levels");
  node.depth = 1;
}

} // namespace

Expr *ExprBuilder::add(Expr node) {
  measure(node, node.focus, diagnostics);
  return &storage.exprs.emplace_back(std::move(node));
}

Expr *ExprBuilder::name(SourceRange token) {
  return add(
      {.kind = ExprKind::Name, .range = token, .focus = token, .name = {token.text(), token}});
}

Expr *ExprBuilder::integer(SourceRange token) {
  Expr *node = add({ExprKind::Integer, token, token});
  node->integer = integerValue(token, diagnostics);
  return node;
}

Expr *ExprBuilder::real(SourceRange token) {
  Expr *node = add({ExprKind::Real, token, token});
  node->real = realValue(token, diagnostics);
  return node;
}

Expr *ExprBuilder::string(SourceRange token) {
  Expr *node = add({ExprKind::String, token, token});
  node->string = stringValue(token, dialect, diagnostics);
  return node;
}

Expr *ExprBuilder::boolean(SourceRange token, bool value) {
  return add({.kind = ExprKind::Bool, .range = token, .focus = token, .integer = value});
}

Expr *ExprBuilder::unary(SourceRange range, SourceRange symbol, Operator op, const Expr *operand) {
  return add({ExprKind::Unary, range, symbol, op, {operand}});
}

Expr *ExprBuilder::binary(const Expr *left, SourceRange symbol, Operator op, const Expr *right) {
  return add({ExprKind::Binary, left->range.to(right->range), symbol, op, {left, right}});
}

Expr *ExprBuilder::conditional(const Expr *chosen, SourceRange keyword, const Expr *test,
                               const Expr *other) {
  return add(
      {ExprKind::Conditional, chosen->range.to(other->range), keyword, {}, {chosen, test, other}});
}

Expr *ExprBuilder::parenthesized(SourceRange range, Exprs contents) {
  if (contents.size() > 1) {
    needsFull(range, "a tuple");
    return list(ExprKind::Tuple, range, std::move(contents));
  }
  // The node is this builder's own, and no other refers to it yet.
  Expr *inner = const_cast<Expr *>(contents[0]);
  inner->range = range;
  return inner;
}

Expr *ExprBuilder::list(ExprKind kind, SourceRange range, Exprs elements) {
  return add({kind, range, firstByte(range), {}, std::move(elements)});
}

Expr *ExprBuilder::shaped(ExprKind kind, SourceRange range, SourceRange keyword, Exprs shape) {
  for (const Expr *size : shape)
    checkSize(size);
  return add({kind, range, keyword, {}, std::move(shape)});
}

Expr *ExprBuilder::comprehension(ExprKind kind, SourceRange range, const Expr *element,
                                 Clauses clauses) {
  if (!clauses[0].variable)
    diagnostics.error(clauses[0].value->range, "expected an iterator, such as 'i in 0..9'");
  if (dialect == Dialect::Diderot1 && clauses[0].value->op == Operator::Range)
    needsVersion2(clauses[0].value->focus, "a range outside 'initially'");
  return add({.kind = kind,
              .range = range,
              .focus = firstByte(range),
              .operands = {element},
              .clauses = std::move(clauses)});
}

Expr *ExprBuilder::tensorComprehension(SourceRange range, const Expr *element, Clauses clauses) {
  needsFull(firstByte(range), "a tensor comprehension");
  for (size_t at = 1; at < clauses.size(); ++at)
    if (!clauses[at].variable)
      diagnostics
          .error(clauses[at].value->range,
                 "a tensor comprehension cannot have a condition, since its shape is static")
          .note("a sequence comprehension, in braces, can have one");
  return comprehension(ExprKind::TensorComprehension, range, element, std::move(clauses));
}

Expr *ExprBuilder::sequenceComprehension(SourceRange range, const Expr *element, Clauses clauses) {
  if (clauses.size() > 1)
    needsFull(clauses[1].value->range, "a second iterator or a condition");
  return comprehension(ExprKind::SequenceComprehension, range, element, std::move(clauses));
}

Expr *ExprBuilder::reduction(const Expr *callee, SourceRange braces, const Expr *element,
                             Clauses clauses) {
  const Expr *source = sequenceComprehension(braces, element, std::move(clauses));
  return call(callee->range.to(braces), callee, {{{}, source}});
}

void ExprBuilder::checkArguments(const Arguments &arguments) {
  for (size_t at = 1; at < arguments.size(); ++at)
    if (arguments[at - 1].name && !arguments[at].name)
      diagnostics
          .error(arguments[at].value->range, "an argument without a name cannot follow a named one")
          .mark(arguments[at - 1].name.range);
}

Expr *ExprBuilder::call(SourceRange range, const Expr *callee, Arguments arguments) {
  checkArguments(arguments);
  return add({.kind = ExprKind::Call,
              .range = range,
              .focus = callee->focus,
              .operands = {callee},
              .arguments = std::move(arguments)});
}

Expr *ExprBuilder::load(ExprKind kind, SourceRange range, SourceRange keyword,
                        Arguments arguments) {
  checkArguments(arguments);
  if (arguments.empty())
    diagnostics.error(range, "'" + std::string(keyword.text()) + "' needs the name of a file");
  else if (arguments[0].value->kind != ExprKind::String)
    needsVersion2(arguments[0].value->range, "a file name that is not a string literal");
  return add({.kind = kind, .range = range, .focus = keyword, .arguments = std::move(arguments)});
}

Expr *ExprBuilder::index(SourceRange range, const Expr *base, SourceRange bracket, Exprs indices) {
  indices.insert(indices.begin(), base);
  return add({ExprKind::Index, range, bracket, {}, std::move(indices)});
}

Expr *ExprBuilder::member(SourceRange range, const Expr *base, Name name) {
  return add({ExprKind::Member, range, name.range, {}, {base}, name});
}

Expr *ExprBuilder::kernelCast(SourceRange kernel, SourceRange hash, SourceRange continuity) {
  needsVersion2(hash, "a kernel with a declared continuity");
  Expr *node = add({ExprKind::KernelCast, kernel.to(continuity), hash, {}, {name(kernel)}});
  node->integer = integerValue(continuity, diagnostics);
  return node;
}

Expr *ExprBuilder::closure(SourceRange range, SourceRange keyword,
                           std::vector<Parameter> parameters, const Expr *value, const Stmt *body) {
  needsFull(keyword, "a closure");
  return add({.kind = ExprKind::Closure,
              .range = range,
              .focus = keyword,
              .operands = value ? std::vector{value} : std::vector<const Expr *>(),
              .parameters = std::move(parameters),
              .body = body});
}

Parameter ExprBuilder::parameter(SourceRange constKeyword, const Type *type, Name name,
                                 const Expr *defaultValue) {
  if (constKeyword)
    needsFull(constKeyword, "a 'const' parameter");
  if (defaultValue)
    needsFull(defaultValue->range, "a default for a parameter");
  return {type, name, bool(constKeyword), defaultValue};
}

void ExprBuilder::checkSize(const Expr *size) {
  if (size && size->kind != ExprKind::Integer)
    needsVersion2(size->range, "a size that is not an integer literal");
}

Type *ExprBuilder::type(Type node) {
  checkSize(node.dimension);
  checkSize(node.length);
  for (const Expr *size : node.shape)
    checkSize(size);
  measure(node, node.range, diagnostics);
  return &storage.types.emplace_back(std::move(node));
}

Type *ExprBuilder::placeAsType(const Expr *place) {
  Exprs suffixes;
  for (; place->kind == ExprKind::Index && place->operands.size() <= 2; place = place->operands[0])
    suffixes.push_back(place);

  Type *result = type({.kind = TypeKind::Named, .range = place->range, .name = place->name});
  if (place->kind == ExprKind::Member && place->operands[0]->kind == ExprKind::Name) {
    needsFull(place->range, "a type from a module");
    result->module = place->operands[0]->name;
  } else if (place->kind == ExprKind::Index) {
    diagnostics.error(place->range, "a sequence type has one length")
        .note("a tensor type has several sizes, as in 'tensor[2,3]'");
  } else if (place->kind != ExprKind::Name) {
    diagnostics.error(endOf(place->range), "expected ';' after the call").mark(place->range);
  }

  for (; !suffixes.empty(); suffixes.pop_back()) {
    const Expr *suffix = suffixes.back();
    const Expr *length = suffix->operands.size() == 2 ? suffix->operands[1] : nullptr;
    result = sequenceType(suffix->range, result, suffix->focus, length);
  }
  return result;
}

Type *ExprBuilder::tensorType(SourceRange range, const Type *element, Exprs shape) {
  return type(
      {.kind = TypeKind::Tensor, .range = range, .element = element, .shape = std::move(shape)});
}

Type *ExprBuilder::imageType(SourceRange range, SourceRange adjective, const Type *element,
                             const Expr *dimension, Exprs shape) {
  if (adjective)
    needsFull(adjective, "a word before 'image'");
  return type({.kind = TypeKind::Image,
               .range = range,
               .name = adjective ? ast::Name{adjective.text(), adjective} : ast::Name{},
               .element = element,
               .dimension = dimension,
               .shape = std::move(shape)});
}

Type *ExprBuilder::fieldType(SourceRange range, SourceRange continuity, const Expr *dimension,
                             Exprs shape) {
  if (!continuity)
    needsVersion2(range, "a field type without a continuity");
  return type({.kind = TypeKind::Field,
               .range = range,
               .continuity = continuity ? integer(continuity) : nullptr,
               .dimension = dimension,
               .shape = std::move(shape)});
}

Type *ExprBuilder::kernelType(SourceRange range, SourceRange continuity) {
  return type({.kind = TypeKind::Kernel, .range = range, .continuity = integer(continuity)});
}

Type *ExprBuilder::sequenceType(SourceRange range, const Type *element, SourceRange bracket,
                                const Expr *length) {
  if (length && (length->kind == ExprKind::WholeAxis || length->kind == ExprKind::AnyExtent))
    diagnostics.error(length->range, "expected a length; a dynamic sequence has empty brackets");
  if (bracket.text() == "{")
    needsVersion1(bracket.to(range), "a sequence type with braces");
  else
    needsVersion2(bracket.to(range), "a sequence type with square brackets");
  return type({.kind = TypeKind::Sequence, .range = range, .element = element, .length = length});
}

Type *ExprBuilder::tupleType(SourceRange range, std::vector<const Type *> members) {
  needsFull(range, "a tuple");
  return type({.kind = TypeKind::Tuple, .range = range, .members = std::move(members)});
}

} // namespace dslc::syntax

// From types as they are written to types.
#include "frontend/check/advice.h"
#include "frontend/check/images/lists.h"
#include "frontend/check/syntax.h"
#include "frontend/check/values/wider.h"

namespace dslc::checker {
namespace {

bool isTypeName(const Symbol &symbol) { return symbol.value.is(Kind::TypeName); }

Leeway sizeLeeway(const Context &c) {
  return c.frame->program->dialect == ast::Dialect::Full ? Leeway::RunTime : Leeway::None;
}

std::optional<int64_t> sizeOf(Context &c, const ast::Expr &expr, const char *subject) {
  return staticInteger(c, evaluateNow(c, [&] { return expression(c, expr); }, subject), subject);
}

/// Null after an error.
ir::Value *extentOf(Context &c, const ast::Expr &expr, Leeway leeway) {
  Value size = evaluateNow(c, [&] { return expression(c, expr); }, "a size", leeway);
  if (size.type.isInteger())
    return asExtent(c, wholeTotal(size).leaf(), expr.range);
  coerce(c, size, c.intType(), "a size");
  return nullptr;
}

/// Gives a tensor type the shape that was written, with its run-time sizes.
std::optional<Type> writtenShape(Context &c, const ast::Type &syntax) {
  Type type = c.realType();
  bool isValid = true;
  for (const ast::Expr *expr : syntax.shape) {
    bool isOpen = expr->kind == ast::ExprKind::AnyExtent;
    ir::Value *size = isOpen ? nullptr : extentOf(c, *expr, sizeLeeway(c));
    isValid &= isOpen || size;
    std::optional<int64_t> known = size ? size->integer() : std::nullopt;
    type.shape.push_back(known.value_or(ir::dynamicExtent));
    type.sizes.ofAxis.push_back(known ? nullptr : size);
  }
  return isValid && checkShape(c, type.shape, syntax.range) ? std::optional(type) : std::nullopt;
}

Type namedInModule(Context &c, const ast::Type &syntax) {
  ast::Expr module{
      .kind = ast::ExprKind::Name, .range = syntax.module.range, .name = syntax.module};
  ast::Expr member{.kind = ast::ExprKind::Member,
                   .range = syntax.range,
                   .operands = {&module},
                   .name = syntax.name};
  Value value = expression(c, member);
  if (value && !value.is(Kind::TypeName))
    c.error(syntax.range, quoted(syntax.range.text()) + " is not a type");
  return value.is(Kind::TypeName) ? value.type.element() : Type();
}

Type named(Context &c, const ast::Type &syntax) {
  ast::Name name = syntax.name;
  if (syntax.module)
    return namedInModule(c, syntax);
  if (c.strand.isVisible && name.text == c.strand.state.name && !c.isStandard(name.range))
    return c.strand.handle();
  if (Symbol *symbol = c.find(name, isTypeName)) {
    symbol->isUsed = true;
    return symbol->value.type.element();
  }
  if (Symbol *other = c.find(name)) {
    if (other->value)
      c.error(name.range, quoted(name.text) + " is not a type");
    return {};
  }
  std::vector<std::string> names = c.visibleNames(isTypeName);
  if (c.strand.isVisible)
    names.push_back(c.strand.state.name);
  adviseOnUnknown(c.error(name.range, "unknown type " + quoted(name.text)), name.text, names);
  return {};
}

std::optional<Scalar> elementsOf(Context &c, const ast::Type &syntax) {
  if (!syntax.element)
    return c.aliases.real;
  Type element = resolveType(c, *syntax.element);
  if (element.isScalar() && (element.scalar != Scalar::Str || syntax.kind == ast::TypeKind::Tensor))
    return element.scalar;
  if (!element.is(Kind::Error))
    c.error(syntax.element->range,
            std::string(syntax.kind == ast::TypeKind::Tensor ? "a tensor" : "an image") +
                " cannot have elements of type " + c.text(element));
  return std::nullopt;
}

std::optional<int> dimensionOf(Context &c, const ast::Type &syntax) {
  auto dimension = sizeOf(c, *syntax.dimension, "a dimension");
  if (dimension && (*dimension < 1 || *dimension > maxDimension)) {
    c.error(syntax.dimension->range,
            "the dimension must be 1, 2, 3 or 4, not " + std::to_string(*dimension));
    return std::nullopt;
  }
  return dimension;
}

int continuityOf(const ast::Type &syntax) {
  return syntax.continuity ? declaredContinuity(syntax.continuity->integer) : infiniteContinuity;
}

Type withAdjective(Context &c, const ast::Type &syntax, Type image) {
  auto [word, range] = syntax.name;
  if (syntax.name && word != "spatial" && word != "multichannel")
    return c.fail(range, "an image can be 'spatial' or 'multichannel', not " + quoted(word)).type;
  bool holdsVectors =
      ir::isFloat(image.scalar) && image.dimension > 1 && !image.shape.empty() &&
      (image.shape.back() == std::min(image.dimension, 3) || image.shape.back() == 3);
  if (word == "spatial" && !holdsVectors)
    return c
        .fail(syntax.range, "a spatial image holds real vectors or matrices with one component for "
                            "each of its 2 or 3 axes in space, which " +
                                c.text(image) + " does not")
        .type;
  image.adjective = {word};
  return image;
}

Type sequence(Context &c, const ast::Type &syntax) {
  Type element = resolveType(c, *syntax.element);
  if (element.is(Kind::Image) && !syntax.length && c.frame->program->dialect == ast::Dialect::Full)
    return imageListType(c, element);
  bool isValid = checkElementType(c, element, syntax.range);
  if (!syntax.length)
    return isValid ? Type::sequence(element) : Type();
  ir::Value *length = extentOf(c, *syntax.length, Leeway::None);
  if (!isValid || !length)
    return {};
  Type type = Type::sequence(element, *length->integer());
  auto fits = [&](const ir::Type &leaf) { return checkShape(c, leaf.shape, syntax.range); };
  return llvm::all_of(c.aliases.leavesOf(type), fits) ? type : Type();
}

Type tuple(Context &c, const ast::Type &syntax) {
  Type type{Kind::Tuple};
  for (const ast::Type *member : syntax.members) {
    type.parts.push_back(resolveType(c, *member));
    if (!type.parts.back().is(Kind::Error) && !type.parts.back().isData())
      type.parts.back() =
          c.fail(member->range, "a tuple cannot hold " + c.text(type.parts.back())).type;
  }
  return type.holds(Kind::Error) ? Type() : type;
}

} // namespace

std::optional<ir::Values> resolveExtents(Context &c, llvm::ArrayRef<const ast::Expr *> sizes,
                                         SourceRange range) {
  ir::Values extents;
  for (const ast::Expr *expr : sizes)
    extents.push_back(extentOf(c, *expr, sizeLeeway(c)));
  if (llvm::is_contained(extents, nullptr) || !checkNewShape(c, extents, range))
    return std::nullopt;
  return extents;
}

Type resolveType(Context &c, const ast::Type &syntax) {
  switch (syntax.kind) {
  case ast::TypeKind::Named: return named(c, syntax);
  case ast::TypeKind::Auto: return c.fail(syntax.range, "'auto' cannot stand here").type;
  case ast::TypeKind::Kernel: return {.kind = Kind::Kernel, .continuity = continuityOf(syntax)};
  case ast::TypeKind::Sequence: return sequence(c, syntax);
  case ast::TypeKind::Tuple: return tuple(c, syntax);
  default: break;
  }
  auto scalar = elementsOf(c, syntax);
  auto dimension = syntax.dimension ? dimensionOf(c, syntax) : 0;
  std::optional<Type> type = writtenShape(c, syntax);
  if (!scalar || !dimension || !type)
    return {};
  type->scalar = *scalar;
  if (syntax.kind == ast::TypeKind::Tensor)
    return *type;
  if (syntax.kind == ast::TypeKind::Field)
    return Type::field(continuityOf(syntax), *dimension, *type);
  type->kind = Kind::Image;
  type->dimension = *dimension;
  return withAdjective(c, syntax, *type);
}

void declareStruct(Context &c, const ast::Stmt &stmt) {
  Structure &structure = c.structures.emplace_back();
  structure.name = stmt.name.text;
  size_t errors = c.diagnostics.errorCount();
  for (const ast::Parameter &member : stmt.members) {
    Type type = resolveType(c, *member.type);
    if (!type.is(Kind::Error) && (!type.isData() || type.is(Kind::Tuple)))
      c.error(member.type->range, "a struct cannot hold " + c.text(type));
    if (auto earlier = structure.find(member.name.text))
      c.error(member.name.range, quoted(member.name.text) + " is already a member of this struct")
          .note(stmt.members[*earlier].name.range, "the earlier declaration is here");
    structure.names.emplace_back(member.name.text);
    structure.members.push_back(type);
  }
  Type type{.kind = Kind::Struct, .structure = &structure};
  if (stmt.members.empty())
    c.error(stmt.name.range, "a struct needs at least one member");
  if (type.leafCount() > maxLeaves)
    c.error(stmt.name.range, "a struct holds at most " + std::to_string(maxLeaves) +
                                 " tensors, with those of its members");
  bool isValid = errors == c.diagnostics.errorCount() && !type.holds(Kind::Error);
  c.declare(stmt.name, Role::Definition, isValid ? Value::naming(type) : Value());
}

} // namespace dslc::checker

#include "frontend/names.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Path.h>

namespace dslc {
namespace {

using namespace ast;
using Kind = Declaration::Kind;
using Use = Reference::Use;

class Resolver {
public:
  void program(const Program &program) {
    Scope globals(*this, {program.file, 0, static_cast<uint32_t>(program.file->text().size())});
    for (const Stmt *stmt : program.globals)
      statement(stmt);
    statement(program.initialize.body);
    if (program.strand)
      strand(*program.strand);
    statement(program.start.body);
    statement(program.update.body);
    if (const Creation *creation = program.creation) {
      Scope own(*this, creation->keyword.to(creation->iterators.back().value->range));
      clauses(creation->iterators, end_);
      expression(creation->call);
    }
    resolveMembers();
  }

  void function(const Function &function, SourceRange whole) {
    Scope own(*this, whole);
    for (Name name : function.generics)
      declare(Kind::Generic, name, name.range, whole.begin);
    parameters(function.parameters);
    type(function.result);
    expression(function.value);
    statement(function.body);
  }

  Names names;

private:
  class Scope {
  public:
    Scope(Resolver &resolver, SourceRange range)
        : resolver(resolver), outer(std::exchange(resolver.end_, range)),
          size(resolver.open_.size()) {}
    Scope(const Scope &) = delete;
    ~Scope() {
      for (; resolver.open_.size() > size; resolver.open_.pop_back())
        resolver.visible_[resolver.open_.back()->name.text].pop_back();
      resolver.end_ = outer;
    }

  private:
    Resolver &resolver;
    SourceRange outer;
    size_t size;
  };

  Declaration &declare(Kind kind, Name name, SourceRange whole, uint32_t from,
                       const Stmt *stmt = nullptr) {
    Declaration &declaration = names.declarations.emplace_back(
        Declaration{kind, name, whole, {name.range.file, from, end_.end}, stmt});
    if (kind != Kind::Member) {
      visible_[name.text].push_back(&declaration);
      open_.push_back(&declaration);
    }
    return declaration;
  }

  /// A variable hides neither a type nor the reduction `sum{…}`.
  Reference &refer(Use use, Name name, bool skipsVariables = false) {
    Reference &reference = names.references.emplace_back(Reference{use, name});
    for (const Declaration *each : visible_[name.text]) {
      bool isData =
          each->kind == Kind::Variable &&
          (!each->stmt || !each->stmt->type || !each->stmt->type->isAuto() || use != Use::Type);
      if (!skipsVariables || !isData)
        reference.declaration = each;
    }
    return reference;
  }

  void parameters(llvm::ArrayRef<Parameter> list, Kind kind = Kind::Parameter) {
    for (const Parameter &parameter : list) {
      type(parameter.type);
      expression(parameter.defaultValue);
      declare(kind, parameter.name, parameter.type->range.to(parameter.name.range),
              parameter.name.range.end);
    }
  }

  void strand(const Strand &strand) {
    declare(Kind::Strand, strand.name, strand.name.range, strand.name.range.begin);
    SourceRange whole = strand.name.range;
    std::array methods{strand.initialize, strand.start, strand.update, strand.stabilize};
    for (const Method &method : methods)
      whole.end = std::max(whole.end, method ? method.body->range.end : 0);
    Scope own(*this, whole);
    size_t first = open_.size();
    parameters(strand.parameters);
    for (const Stmt *stmt : strand.state)
      statement(stmt);
    state_.assign(open_.begin() + static_cast<ptrdiff_t>(first), open_.end());
    for (const Method &method : methods)
      statement(method.body);
  }

  void resolveMembers() {
    llvm::StringMap<std::vector<const Declaration *>> members;
    for (const Declaration &each : names.declarations)
      if (each.kind == Kind::Member || llvm::is_contained(state_, &each))
        members[each.name.text].push_back(&each);
    for (Reference &each : names.references) {
      const Declaration *owner = each.owner ? each.owner->declaration : nullptr;
      bool isOfValue = !owner || (owner->kind != Kind::Module && owner->kind != Kind::Strand);
      if (each.use == Use::Member && isOfValue && members[each.name.text].size() == 1)
        each.declaration = members[each.name.text][0];
    }
  }

  void type(const Type *type) {
    if (!type)
      return;
    if (type->kind == TypeKind::Named && type->module)
      member(&refer(Use::Value, type->module), type->name);
    else if (type->kind == TypeKind::Named)
      refer(Use::Type, type->name, true);
    this->type(type->element);
    for (const Expr *part : {type->continuity, type->dimension, type->length})
      expression(part);
    for (const Expr *extent : type->shape)
      expression(extent);
    for (const Type *each : type->members)
      this->type(each);
  }

  void member(const Reference *owner, Name name) {
    names.references.push_back({Use::Member, name, nullptr, owner});
  }

  void clauses(llvm::ArrayRef<Clause> list, SourceRange whole) {
    for (const Clause &clause : list) {
      expression(clause.value);
      if (clause.variable)
        declare(Kind::Variable, clause.variable, clause.variable.range.to(clause.value->range),
                whole.begin);
    }
  }

  /// The parameter or the member that a named argument stands for.
  const Declaration *parameterOf(const Declaration *callee, Name name) const {
    const Stmt *stmt = callee ? callee->stmt : nullptr;
    if (!stmt)
      return nullptr;
    for (const Parameter &each : stmt->function ? stmt->function->parameters
                                 : stmt->value  ? stmt->value->parameters
                                                : stmt->members)
      if (each.name.text == name.text)
        return &*llvm::find_if(names.declarations, [&](const Declaration &d) {
          return d.name.range == each.name.range;
        });
    return nullptr;
  }

  void call(const Expr &expr) {
    const Declaration *callee = nullptr;
    bool reduces = expr.arguments.size() == 1 &&
                   expr.arguments[0].value->kind == ExprKind::SequenceComprehension;
    if (!expr.operands.empty() && expr.operands[0]->kind == ExprKind::Name)
      callee = refer(Use::Call, expr.operands[0]->name, reduces).declaration;
    else if (!expr.operands.empty())
      expression(expr.operands[0]);
    for (const Argument &argument : expr.arguments) {
      if (argument.name)
        names.references.push_back(
            {Use::Argument, argument.name, parameterOf(callee, argument.name)});
      expression(argument.value);
    }
  }

  void expression(const Expr *expr) {
    if (!expr)
      return;
    switch (expr->kind) {
    case ExprKind::Name: refer(Use::Value, expr->name); return;
    case ExprKind::Member: {
      const Expr &whole = *expr->operands[0];
      if (whole.kind != ExprKind::Name)
        expression(&whole);
      return member(whole.kind == ExprKind::Name ? &refer(Use::Value, whole.name) : nullptr,
                    expr->name);
    }
    case ExprKind::Call:
    case ExprKind::LoadImage:
    case ExprKind::LoadSequence: return call(*expr);
    default: break;
    }
    Scope own(*this, expr->range);
    clauses(expr->clauses, expr->range);
    parameters(expr->parameters);
    for (const Expr *operand : expr->operands)
      expression(operand);
    statement(expr->body);
  }

  void statement(const Stmt *stmt) {
    if (!stmt)
      return;
    auto declareHere = [&](Kind kind, Name name) {
      declare(kind, name, stmt->range, stmt->range.end, stmt);
    };
    Kind ofVariable = stmt->qualifier == Qualifier::Const ? Kind::Constant : Kind::Variable;
    type(stmt->type);
    switch (stmt->kind) {
    case StmtKind::Function:
      function(*stmt->function, stmt->range);
      return declareHere(Kind::Function, stmt->function->name);
    case StmtKind::Struct:
      parameters(stmt->members, Kind::Member);
      return declareHere(Kind::Struct, stmt->name);
    case StmtKind::Import: return declareHere(Kind::Module, moduleNameOf(*stmt));
    case StmtKind::Variable: expression(stmt->value); return declareHere(ofVariable, stmt->name);
    case StmtKind::Destructure:
      expression(stmt->value);
      for (Name name : stmt->names)
        declareHere(ofVariable, name);
      return;
    case StmtKind::Formula: {
      {
        Scope own(*this, stmt->range);
        declare(Kind::Parameter, stmt->names[0], stmt->names[0].range, stmt->names[0].range.end);
        expression(stmt->value);
      }
      return declareHere(Kind::Variable, stmt->name);
    }
    default: break;
    }
    Scope own(*this, stmt->range);
    expression(stmt->target);
    expression(stmt->value);
    for (const Expr *value : stmt->values)
      expression(value);
    if (stmt->kind == StmtKind::Foreach)
      declare(Kind::Variable, stmt->name, stmt->type->range.to(stmt->value->range),
              stmt->value->range.end);
    for (const Stmt *each : stmt->statements)
      statement(each);
    for (const Stmt *arm : {stmt->body, stmt->otherwise}) {
      Scope ofArm(*this, arm ? arm->range : end_);
      statement(arm);
    }
  }

  /// A file is known by its stem, which is found in the text of the statement.
  static Name moduleNameOf(const Stmt &import) {
    if (import.name)
      return import.name;
    llvm::StringRef text = import.range.text();
    llvm::StringRef stem = llvm::sys::path::stem(text.rsplit('"').first.split('"').second);
    auto begin =
        static_cast<uint32_t>(import.range.begin + (stem.empty() ? 0 : stem.data() - text.data()));
    return {stem, {import.range.file, begin, static_cast<uint32_t>(begin + stem.size())}};
  }

  llvm::StringMap<std::vector<const Declaration *>> visible_;
  std::vector<const Declaration *> open_, state_;
  SourceRange end_; ///< the innermost scope
};

/// The length of the character that starts with this byte, or 0 if no name can hold it.
size_t bytesOfLetter(char first) {
  switch (first) {
  case '\xce':
  case '\xcf': return 2; // Greek
  case '\xe1': return 3; // Greek with accents
  default: return llvm::isAlnum(first) || first == '_' || first == '\'' ? 1 : 0;
  }
}

} // namespace

Names resolveNames(const Program &program) {
  Resolver resolver;
  resolver.program(program);
  return std::move(resolver.names);
}

Names resolveNames(const Function &function) {
  Resolver resolver;
  resolver.function(function, {});
  return std::move(resolver.names);
}

void collectWords(std::string_view text, llvm::StringSet<> &words) {
  for (size_t begin = 0, end = 0; begin < text.size(); begin = ++end) {
    while (end < text.size() && bytesOfLetter(text[end]) > 0)
      end += bytesOfLetter(text[end]);
    if (end > begin)
      words.insert(text.substr(begin, end - begin));
  }
}

} // namespace dslc

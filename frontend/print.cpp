#include "frontend/print.h"

#include "frontend/syntax/lexer.h"

#include <llvm/Support/Format.h>
#include <llvm/Support/raw_ostream.h>

namespace dslc {
namespace {

using namespace ast;
using syntax::Token;

std::string_view category(syntax::TokenKind kind) {
  switch (kind) {
  case Token::Identifier:
  case Token::Word: return "name";
  case Token::Integer: return "integer";
  case Token::Real: return "real";
  case Token::String: return "string";
  case Token::Invalid: return "invalid";
  default: return kind < Token::LeftParen ? "keyword" : "symbol";
  }
}

class TreePrinter {
public:
  explicit TreePrinter(llvm::raw_ostream &out) : out(out) {}

  void print(const Program &program) {
    out << "program in " << syntax::dialectName(program.dialect) << "\n";
    for (const Stmt *global : program.globals)
      print(global, 1);
    print("initialize", program.initialize, 1);
    if (program.strand)
      print(*program.strand);
    print("start", program.start, 1);
    print("update", program.update, 1);
    if (const Creation *creation = program.creation)
      line(1, creation->isGrid ? "grid" : "collection", creation->call, creation->iterators);
  }

private:
  // Each `put` writes a space and then a part, or nothing if the part is absent.
  void put(std::string_view word) { out << (word.empty() ? "" : " ") << word; }
  void put(Name name) { put(name.text); }
  void put(const Argument &argument) {
    if (argument.name)
      form("named", argument.name, argument.value);
    else
      put(argument.value);
  }
  void put(const Clause &clause) {
    form(clause.variable ? "in" : "where", clause.variable, clause.value);
  }
  void put(const Parameter &parameter) {
    form(parameter.isConst ? "const" : "parameter", parameter.type, parameter.name,
         parameter.defaultValue);
  }
  template <class Part> void put(const std::vector<Part> &parts) {
    for (const Part &part : parts)
      put(part);
  }
  void put(const Stmt *body) {
    if (!body)
      return;
    out << "\n";
    print(body, bodyLevel += 2);
    out.indent(2 * (bodyLevel -= 2) + 2);
  }
  void put(const Type *type);
  void put(const Expr *expr);

  template <class... Parts> void form(std::string_view head, const Parts &...parts) {
    out << " (" << head;
    (put(parts), ...);
    out << ")";
  }
  template <class... Parts>
  void line(unsigned level, std::string_view head, const Parts &...parts) {
    out.indent(2 * level) << head;
    (put(parts), ...);
    out << "\n";
  }

  static std::string stringLiteral(std::string_view text) {
    std::string result;
    llvm::raw_string_ostream(result).write_escaped(text);
    return '"' + result + '"';
  }

  void print(const Stmt *stmt, unsigned level);
  void printHead(const Stmt &stmt, unsigned level);
  void print(const Function &function, unsigned level);
  void print(const Strand &strand);
  void print(std::string_view name, Method method, unsigned level);

  llvm::raw_ostream &out;
  unsigned bodyLevel = 0; ///< of the closure that is being printed
};

void TreePrinter::put(const Type *type) {
  if (!type)
    return;
  switch (type->kind) {
  case TypeKind::Named: return type->module ? form(".", type->module, type->name) : put(type->name);
  case TypeKind::Auto: return put("auto");
  case TypeKind::Tensor: return form("tensor", type->element, type->shape);
  case TypeKind::Image:
    return form("image", type->name, type->element, type->dimension, type->shape);
  case TypeKind::Field:
    return form(type->continuity ? "field#" : "field", type->continuity, type->dimension,
                type->shape);
  case TypeKind::Kernel: return form("kernel#", type->continuity);
  case TypeKind::Sequence: return form("sequence", type->element, type->length);
  case TypeKind::Tuple: return form("tuple", type->members);
  }
}

void TreePrinter::put(const Expr *expr) {
  if (!expr)
    return;
  switch (expr->kind) {
  case ExprKind::Name: return put(expr->name);
  case ExprKind::Integer: return put(std::to_string(expr->integer));
  case ExprKind::Real: out << llvm::format(" %#g", expr->real); return;
  case ExprKind::String: return put(stringLiteral(expr->string));
  case ExprKind::Bool: return put(expr->integer ? "true" : "false");
  case ExprKind::Unary:
  case ExprKind::Binary: return form(spelling(expr->op), expr->operands);
  case ExprKind::Conditional:
    return form("if", expr->operands[1], expr->operands[0], expr->operands[2]);
  case ExprKind::Tensor:
  case ExprKind::TensorComprehension: return form("tensor", expr->operands, expr->clauses);
  case ExprKind::Sequence:
  case ExprKind::SequenceComprehension: return form("sequence", expr->operands, expr->clauses);
  case ExprKind::Tuple: return form("tuple", expr->operands);
  case ExprKind::Call: return form("call", expr->operands, expr->arguments);
  case ExprKind::Index: return form("index", expr->operands);
  case ExprKind::WholeAxis: return put(":");
  case ExprKind::Step: return form("step", expr->operands);
  case ExprKind::AnyExtent: return put("?");
  case ExprKind::Member: return form(".", expr->operands, expr->name);
  case ExprKind::Identity: return form("identity", expr->operands);
  case ExprKind::Zeros: return form("zeros", expr->operands);
  case ExprKind::Nan: return form("nan", expr->operands);
  case ExprKind::LoadImage: return form("load_image", expr->arguments);
  case ExprKind::LoadSequence: return form("load_sequence", expr->arguments);
  case ExprKind::KernelCast: return form("#", expr->operands, std::to_string(expr->integer));
  case ExprKind::Closure: return form("function", expr->parameters, expr->operands, expr->body);
  }
}

void TreePrinter::printHead(const Stmt &stmt, unsigned level) {
  constexpr std::string_view qualifiers[] = {"variable", "const", "input", "output"};
  std::string_view qualifier = qualifiers[size_t(stmt.qualifier)];
  std::string text = stmt.text.empty() ? "" : stringLiteral(stmt.text);
  switch (stmt.kind) {
  case StmtKind::Block: return line(level, "block");
  case StmtKind::Variable: return line(level, qualifier, stmt.type, stmt.name, text, stmt.value);
  case StmtKind::Destructure: return line(level, "destructure", qualifier, stmt.names, stmt.value);
  case StmtKind::Formula:
    return line(level, "formula", stmt.type, stmt.name, stmt.names, stmt.value);
  case StmtKind::Assign: return line(level, "assign", stmt.target, spelling(stmt.op), stmt.value);
  case StmtKind::Call: return line(level, "do", stmt.value);
  case StmtKind::If: return line(level, "if", stmt.value);
  case StmtKind::Foreach: return line(level, "foreach", stmt.type, stmt.name, stmt.value);
  case StmtKind::While: return line(level, "while", stmt.value);
  case StmtKind::Print: return line(level, "print", stmt.values);
  case StmtKind::New: return line(level, "new", stmt.value);
  case StmtKind::Return: return line(level, "return", stmt.value);
  case StmtKind::Break: return line(level, "break");
  case StmtKind::Continue: return line(level, "continue");
  case StmtKind::Stabilize: return line(level, "stabilize");
  case StmtKind::Die: return line(level, "die");
  case StmtKind::Function: return print(*stmt.function, level);
  case StmtKind::Struct: return line(level, "struct", stmt.name, stmt.members);
  case StmtKind::Broken: return line(level, "broken");
  case StmtKind::Import: return line(level, "import", stmt.name, text);
  }
}

void TreePrinter::print(const Stmt *stmt, unsigned level) {
  if (!stmt)
    return;
  printHead(*stmt, level);
  for (const Stmt *child : stmt->statements)
    print(child, level + 1);
  print(stmt->body, level + 1);
  if (stmt->otherwise)
    line(level, "else");
  print(stmt->otherwise, level + 1);
}

void TreePrinter::print(const Function &function, unsigned level) {
  constexpr std::string_view heads[] = {"function", "export function", "extern function"};
  line(level, heads[size_t(function.linkage)], function.result, function.name, function.generics,
       function.parameters, function.value);
  print(function.body, level + 1);
}

void TreePrinter::print(const Strand &strand) {
  line(1, "strand", strand.name, strand.parameters);
  for (const Stmt *variable : strand.state)
    print(variable, 2);
  print("initialize", strand.initialize, 2);
  print("start", strand.start, 2);
  print("update", strand.update, 2);
  print("stabilize", strand.stabilize, 2);
}

void TreePrinter::print(std::string_view name, Method method, unsigned level) {
  if (!method)
    return;
  line(level, name);
  for (const Stmt *stmt : method.body->statements)
    print(stmt, level + 1);
}

} // namespace

void printTokens(const SourceFile &file, Diagnostics &diagnostics, llvm::raw_ostream &out) {
  syntax::TokenList list = syntax::lex(file, diagnostics);
  list.tokens.pop_back();
  // Counted along the way, since asking for each position would be quadratic in a long line.
  LineColumn position = {1, 1};
  uint32_t offset = 0;
  for (Token token : list.tokens) {
    for (; offset < token.begin; ++offset) {
      char byte = file.text()[offset];
      position.line += byte == '\n';
      position.column = byte == '\n' ? 1 : position.column + ((byte & 0xC0) != 0x80);
    }
    out << position.line << ":" << position.column << " " << category(token.kind) << " "
        << list.rangeOf(token).text() << "\n";
  }
}

void printTree(const Program &program, llvm::raw_ostream &out) { TreePrinter(out).print(program); }

} // namespace dslc

#include "frontend/comments.h"

#include <llvm/ADT/StringExtras.h>

namespace dslc {

using llvm::StringRef;

std::string commentOf(SourceRange declaration) {
  StringRef text = declaration.file->text();
  std::string comment;
  bool startsLine = text.take_front(declaration.begin).rtrim(" \t").ends_with("\n");
  for (unsigned line = declaration.position().line - 1; startsLine && line > 0; --line) {
    StringRef own = StringRef(declaration.file->line(line)).trim();
    if (!own.consume_front("//"))
      break;
    comment.insert(0, own.trim().str() + "\n");
  }
  StringRef rest = text.drop_front(declaration.end).split('\n').first.ltrim(" \t,;");
  if (comment.empty() && rest.consume_front("//"))
    comment = rest;
  return StringRef(comment).trim().str();
}

std::string onOneLine(std::string_view text) {
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(text, words);
  return llvm::join(words, " ");
}

std::string signatureOf(const ast::Stmt &declaration) {
  SourceRange head = declaration.range;
  const ast::Function *function = declaration.function;
  const ast::Expr *value = function ? function->value : declaration.value;
  bool showsValue = declaration.qualifier == ast::Qualifier::Input ||
                    declaration.qualifier == ast::Qualifier::Const;
  if (function && function->body)
    head.end = function->body->range.begin;
  else if (value && value->kind == ast::ExprKind::Closure && !function)
    head.end = value->body ? value->body->range.begin : value->operands[0]->range.begin;
  else if (value && !(showsValue && value->range.text().size() <= 40))
    head.end = value->range.begin;
  return StringRef(onOneLine(head.text())).rtrim(" =;").str();
}

} // namespace dslc

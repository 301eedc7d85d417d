// Which dialect a file is in, and the refusal of forms that it lacks.
#pragma once

#include "frontend/ast.h"
#include "ir/diagnostics.h"

namespace dslc::syntax {

/// `directive` is the `#version` line before the first token, if there is one.
ast::Dialect selectDialect(const SourceFile &file, SourceRange directive, Diagnostics &diagnostics);

/// "Diderot 1.0", "Diderot 2.0" or "the full language".
std::string dialectName(ast::Dialect dialect);

/// How to put a file into the dialect, as the end of a sentence.
std::string howToSelect(ast::Dialect dialect);

/// Each check reports the form at `range`, described by `what`, unless the dialect has it.
class DialectCheck {
public:
  DialectCheck(ast::Dialect dialect, Diagnostics &diagnostics)
      : dialect(dialect), diagnostics(diagnostics) {}

  void needsVersion1(SourceRange range, const llvm::Twine &what);
  /// The full language has all of 2.0.
  void needsVersion2(SourceRange range, const llvm::Twine &what);
  void needsFull(SourceRange range, const llvm::Twine &what);

protected:
  ast::Dialect dialect;
  Diagnostics &diagnostics;

private:
  void refuse(SourceRange range, const llvm::Twine &what, ast::Dialect home);
};

} // namespace dslc::syntax

// The text forms of `--emit=tokens` and `--emit=ast`.
#pragma once

#include "frontend/ast.h"
#include "ir/diagnostics.h"

namespace dslc {

/// One token a line: its position, its kind and its text.
void printTokens(const SourceFile &file, Diagnostics &diagnostics, llvm::raw_ostream &out);

/// One statement a line, with its expressions in prefix form: `(+ a (* b c))`.
void printTree(const ast::Program &program, llvm::raw_ostream &out);

} // namespace dslc

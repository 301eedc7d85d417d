// Which declaration each name of a file refers to, by its syntax alone. So it serves for code that
// the checker never expands, and for a file with errors.
#pragma once

#include "frontend/ast.h"

#include <llvm/ADT/StringSet.h>

namespace dslc {

struct Declaration {
  enum class Kind : uint8_t {
    Variable,
    Constant,
    Parameter,
    Generic,
    Function,
    Struct,
    Strand,
    Module,
    Member
  };
  Kind kind;
  ast::Name name;
  SourceRange whole; ///< the statement, or the parameter with its type
  SourceRange scope; ///< where it is visible
  const ast::Stmt *stmt = nullptr;
};

struct Reference {
  enum class Use : uint8_t { Value, Call, Type, Member, Argument };
  Use use;
  ast::Name name;
  /// Null if the file has none; or for a member, several.
  const Declaration *declaration = nullptr;
  /// For a member, the reference to the name before the dot, if it is one.
  const Reference *owner = nullptr;
};

struct Names {
  std::deque<Declaration> declarations;
  std::deque<Reference> references;
};

Names resolveNames(const ast::Program &program);
/// Within one function or closure alone.
Names resolveNames(const ast::Function &function);

/// Adds everything in the text that could be a name.
void collectWords(std::string_view text, llvm::StringSet<> &words);

} // namespace dslc

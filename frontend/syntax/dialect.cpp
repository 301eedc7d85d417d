#include "frontend/syntax/dialect.h"

namespace dslc::syntax {

using ast::Dialect;

Dialect selectDialect(const SourceFile &file, SourceRange directive, Diagnostics &diagnostics) {
  if (!directive) {
    if (!file.name().ends_with(".diderot") && !file.name().ends_with(".ddro"))
      return Dialect::Full;
    diagnostics.warning({&file}, "the file has no '#version' line, so it is read as Diderot 1.0");
    return Dialect::Diderot1;
  }
  if (directive.begin != 0) {
    diagnostics.warning(directive, "'#version' counts only at the very start of the file, so this "
                                   "file is read as Diderot 1.0");
    return Dialect::Diderot1;
  }
  llvm::StringRef number = llvm::StringRef(directive.text()).substr(sizeof "#version" - 1);
  number = number.split("//").first.trim();
  if (number == "1" || number == "1.0")
    return Dialect::Diderot1;
  if (number != "2" && number != "2.0")
    diagnostics.error(directive, "unknown version: expected '#version 1.0' or '#version 2.0'");
  return Dialect::Diderot2;
}

std::string dialectName(Dialect dialect) {
  switch (dialect) {
  case Dialect::Diderot1: return "Diderot 1.0";
  case Dialect::Diderot2: return "Diderot 2.0";
  case Dialect::Full: return "the full language";
  }
  return {};
}

std::string howToSelect(Dialect dialect) {
  switch (dialect) {
  case Dialect::Diderot1: return "a file that starts with '#version 1.0'";
  case Dialect::Diderot2: return "a file that starts with '#version 2.0'";
  case Dialect::Full: return "a .dsl file with no '#version' line";
  }
  return {};
}

void DialectCheck::needsVersion1(SourceRange range, const llvm::Twine &what) {
  if (dialect != Dialect::Diderot1)
    refuse(range, what, Dialect::Diderot1);
}

void DialectCheck::needsVersion2(SourceRange range, const llvm::Twine &what) {
  if (dialect == Dialect::Diderot1)
    refuse(range, what, Dialect::Diderot2);
}

void DialectCheck::needsFull(SourceRange range, const llvm::Twine &what) {
  if (dialect != Dialect::Full)
    refuse(range, what, Dialect::Full);
}

void DialectCheck::refuse(SourceRange range, const llvm::Twine &what, Dialect home) {
  diagnostics.error(range, what + " is not part of " + dialectName(dialect))
      .note("it belongs to " + dialectName(home) + ": " + howToSelect(home));
}

} // namespace dslc::syntax

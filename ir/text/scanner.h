// Reads the small parts of IR text: words, numbers, strings, types and constants.
#pragma once

#include "ir/constant.h"
#include "ir/source.h"

#include <llvm/ADT/Twine.h>

#include <span>

namespace dslc::ir {

/// Thrown at the first error, and caught by `parseModule`.
struct SyntaxError {
  SourceRange range;
  std::string message;
};

/// Every method skips spaces and comments first, but only `skipLines` passes a line's end.
class Scanner {
public:
  explicit Scanner(const SourceFile &file) : file_(file), text_(file.text()) {}

  void skipLines();
  char peek(); ///< '\0' at the end of the file
  bool atEnd() { return position() == text_.size(); }
  uint32_t position();
  void moveTo(uint32_t position) { at_ = position; }

  bool accept(char punctuation);
  void expect(char punctuation);
  bool acceptWord(std::string_view word);
  /// Letters, digits, `_` and `.`; empty if none follows.
  std::string_view word();
  /// Reads one of the words, and gives its place in the list.
  int oneOf(std::span<const std::string_view> choices, const char *what);
  int integer();
  std::string string();
  Type type();
  Constant constant(const Type &type);
  /// Passes a constant whose type is not known yet.
  void skipConstant();

  /// The last thing read.
  SourceRange last() const { return {&file_, start_, at_}; }
  [[noreturn]] void fail(const llvm::Twine &message) const;
  [[noreturn]] void expected(const llvm::Twine &what);

private:
  std::string_view take(std::string_view extraCharacters);
  Type dataType(std::string_view name);
  Constant scalar(Scalar type);
  Constant bytes(const Type &type);
  void elements(Constant &array, int axis, int64_t &next);

  const SourceFile &file_;
  std::string_view text_;
  uint32_t start_ = 0;
  uint32_t at_ = 0;
};

} // namespace dslc::ir

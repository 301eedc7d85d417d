// Messages about the user's program, and the separate way out for faults of the compiler.
#pragma once

#include "ir/source.h"

#include <llvm/ADT/Twine.h>

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace dslc {

enum class Severity { Note, Warning, Error };

struct Diagnostic {
  Severity severity = Severity::Error;
  SourceRange range; ///< The caret stands at its start. It may be nowhere.
  std::string message;
  std::vector<SourceRange> marks;
  std::vector<Diagnostic> notes;

  /// Underlines another range, such as an operand, where it lies on the caret's line.
  Diagnostic &mark(SourceRange other);
  /// Adds a note, and gives back the main diagnostic.
  Diagnostic &note(SourceRange where, const llvm::Twine &text);
  Diagnostic &note(const llvm::Twine &text) { return note({}, text); }
  /// Appends "; did you mean 'x'?" if one of the candidates is close to `misspelt`.
  Diagnostic &suggest(std::string_view misspelt, std::span<const std::string> candidates);

  bool operator==(const Diagnostic &) const = default;
};

/// Collects the messages of one compilation. The references that it gives out stay valid.
///
///     diagnostics.error(op, "cannot add " + a + " and " + b).mark(left).mark(right);
class Diagnostics {
public:
  Diagnostic &error(SourceRange range, const llvm::Twine &message);
  Diagnostic &warning(SourceRange range, const llvm::Twine &message);
  Diagnostic &note(SourceRange range, const llvm::Twine &message);

  size_t errorCount() const { return errors; }
  bool hasErrors() const { return errors != 0; }
  std::deque<Diagnostic> &all() { return messages; }

  /// Prints the messages that are not printed yet. Of those with one place and text it prints the
  /// first alone, so a generic function may be checked many times.
  void flush(llvm::raw_ostream &out);

private:
  Diagnostic &add(Severity severity, SourceRange range, const llvm::Twine &message);

  std::deque<Diagnostic> messages;
  size_t errors = 0;
  size_t flushed = 0;
};

/// The candidate that `misspelt` was probably meant to be.
std::optional<std::string> closestSpelling(std::string_view misspelt,
                                           std::span<const std::string> candidates);

/// Reports a fault of the compiler itself, never one of the program, and exits with status 70.
[[noreturn]] void internalError(const llvm::Twine &message, SourceRange range = {});

inline constexpr int internalErrorStatus = 70;

} // namespace dslc

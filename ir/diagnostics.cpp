#include "ir/diagnostics.h"

#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/Unicode.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>
#include <cstdlib>
#include <set>

namespace dslc {
namespace {

using Colour = llvm::raw_ostream::Colors;

/// More than this many messages in one run help nobody.
constexpr size_t maxPrintedMessages = 200;
/// Of a longer line, only this many bytes around the caret are shown.
constexpr size_t maxExcerptBytes = 200;

/// One character of a source line, as it appears on a terminal.
struct Glyph {
  std::string_view text;
  size_t bytes = 1;
  size_t width = 1;
};

Glyph firstGlyph(std::string_view text) {
  if (text[0] == '\t')
    return {"    ", 1, 4};
  std::string_view character = text.substr(0, llvm::getNumBytesForUTF8(text[0]));
  int width = llvm::sys::unicode::columnWidthUTF8(character);
  if (width == llvm::sys::unicode::ErrorInvalidUTF8)
    return {"?"};
  // Control characters must not reach the terminal.
  if (width < 0)
    return {"?", character.size()};
  return {character, character.size(), size_t(width)};
}

std::string_view windowAround(std::string_view line, const char *caret) {
  if (line.size() <= maxExcerptBytes)
    return line;
  size_t begin = std::max<ptrdiff_t>(0, caret - line.data() - ptrdiff_t(maxExcerptBytes / 2));
  size_t end = std::min(line.size(), begin + maxExcerptBytes);
  auto startOfCharacter = [&](size_t at) {
    while (at < line.size() && (line[at] & 0xC0) == 0x80)
      ++at;
    return at;
  };
  begin = startOfCharacter(begin);
  return line.substr(begin, startOfCharacter(end) - begin);
}

bool isUnderlined(const Diagnostic &diagnostic, size_t offset) {
  auto covers = [&](SourceRange range) {
    return range.file == diagnostic.range.file && range.begin <= offset && offset < range.end;
  };
  return covers(diagnostic.range) || std::ranges::any_of(diagnostic.marks, covers);
}

void printExcerpt(llvm::raw_ostream &out, const Diagnostic &diagnostic) {
  const SourceFile &file = *diagnostic.range.file;
  unsigned number = diagnostic.range.position().line;
  const char *caret = file.text().data() + diagnostic.range.begin;
  std::string_view line = file.line(number);
  std::string_view window = windowAround(line, caret);

  std::string shown = window.begin() == line.begin() ? "" : "...";
  std::string underline(shown.size(), ' ');
  bool hasCaret = false;
  for (std::string_view rest = window; !rest.empty();) {
    Glyph glyph = firstGlyph(rest);
    size_t column = underline.size();
    shown += glyph.text;
    underline.append(glyph.width,
                     isUnderlined(diagnostic, rest.data() - file.text().data()) ? '~' : ' ');
    rest.remove_prefix(glyph.bytes);
    if (!hasCaret && rest.data() > caret && glyph.width > 0) {
      underline[column] = '^';
      hasCaret = true;
    }
  }
  if (!hasCaret)
    underline += '^';
  if (window.end() != line.end())
    shown += "...";

  std::string label = std::to_string(number);
  size_t gutter = std::max<size_t>(5, label.size());
  out.indent(gutter - label.size()) << label << " | " << shown << "\n";
  out.indent(gutter) << " | ";
  out.changeColor(Colour::GREEN, true) << llvm::StringRef(underline).rtrim();
  out.resetColor() << "\n";
}

void print(llvm::raw_ostream &out, const Diagnostic &diagnostic) {
  out.changeColor(Colour::SAVEDCOLOR, true);
  out << (diagnostic.range ? diagnostic.range.describe() : "dslc") << ": ";
  switch (diagnostic.severity) {
  case Severity::Note: out.changeColor(Colour::CYAN, true) << "note: "; break;
  case Severity::Warning: out.changeColor(Colour::MAGENTA, true) << "warning: "; break;
  case Severity::Error: out.changeColor(Colour::RED, true) << "error: "; break;
  }
  out.resetColor().changeColor(Colour::SAVEDCOLOR, true) << diagnostic.message;
  out.resetColor() << "\n";
  if (diagnostic.range)
    printExcerpt(out, diagnostic);
  for (const Diagnostic &note : diagnostic.notes)
    print(out, note);
}

bool differsBySwap(std::string_view a, std::string_view b) {
  if (a.size() != b.size())
    return false;
  size_t at = std::ranges::mismatch(a, b).in1 - a.begin();
  return at + 1 < a.size() && a[at] == b[at + 1] && a[at + 1] == b[at] &&
         a.substr(at + 2) == b.substr(at + 2);
}

} // namespace

Diagnostic &Diagnostic::mark(SourceRange other) {
  marks.push_back(other);
  return *this;
}

Diagnostic &Diagnostic::note(SourceRange where, const llvm::Twine &text) {
  notes.push_back({Severity::Note, where, text.str()});
  return *this;
}

Diagnostic &Diagnostic::suggest(std::string_view misspelt,
                                std::span<const std::string> candidates) {
  if (std::optional<std::string> meant = closestSpelling(misspelt, candidates))
    message += "; did you mean '" + *meant + "'?";
  return *this;
}

Diagnostic &Diagnostics::add(Severity severity, SourceRange range, const llvm::Twine &message) {
  return messages.emplace_back(Diagnostic{severity, range, message.str()});
}

Diagnostic &Diagnostics::error(SourceRange range, const llvm::Twine &message) {
  ++errors;
  return add(Severity::Error, range, message);
}

Diagnostic &Diagnostics::warning(SourceRange range, const llvm::Twine &message) {
  return add(Severity::Warning, range, message);
}

Diagnostic &Diagnostics::note(SourceRange range, const llvm::Twine &message) {
  return add(Severity::Note, range, message);
}

void Diagnostics::flush(llvm::raw_ostream &out) {
  std::set<std::tuple<const SourceFile *, uint32_t, std::string_view>> seen;
  // Errors are counted apart, so that a flood of warnings cannot hide them.
  size_t errorsSeen = 0, othersSeen = 0, omitted = 0;
  for (size_t index = 0; index < messages.size(); ++index) {
    const Diagnostic &diagnostic = messages[index];
    if (!seen.emplace(diagnostic.range.file, diagnostic.range.begin, diagnostic.message).second)
      continue;
    size_t count = ++(diagnostic.severity == Severity::Error ? errorsSeen : othersSeen);
    if (index < flushed)
      continue;
    if (count <= maxPrintedMessages)
      print(out, diagnostic);
    else
      ++omitted;
  }
  if (omitted != 0)
    print(out, {Severity::Note, {}, std::to_string(omitted) + " more messages are not shown"});
  flushed = messages.size();
}

std::optional<std::string> closestSpelling(std::string_view misspelt,
                                           std::span<const std::string> candidates) {
  constexpr size_t longestMisspelling = 100;
  if (misspelt.size() > longestMisspelling)
    return std::nullopt;
  std::optional<std::string> best;
  // Every name of one or two letters is near every other, so only their case may differ.
  unsigned limit = misspelt.size() <= 2 ? 1 : (misspelt.size() + 1) / 3 + 1;
  for (const std::string &candidate : candidates) {
    if (candidate == misspelt)
      continue;
    unsigned distance =
        differsBySwap(misspelt, candidate)
            ? 1
            : llvm::StringRef(misspelt).edit_distance_insensitive(candidate, true, limit);
    if (distance < limit) {
      best = candidate;
      limit = distance;
    }
    if (limit == 0)
      break;
  }
  return best;
}

void internalError(const llvm::Twine &message, SourceRange range) {
  llvm::outs().flush();
  llvm::errs() << (range ? range.describe() : "dslc") << ": internal error: " << message << "\n"
               << "This is a fault of the compiler, not of your program. Please report it.\n";
  std::_Exit(internalErrorStatus);
}

} // namespace dslc

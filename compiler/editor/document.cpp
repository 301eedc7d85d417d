#include "compiler/editor/document.h"

#include "frontend/parse.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

namespace dslc::editor {
namespace {

using llvm::StringRef;

/// The code units of the character that starts with this byte, or 0 if none does.
int unitsOf(char byte) { return (byte & 0xC0) == 0x80 ? 0 : (byte & 0xF8) == 0xF0 ? 2 : 1; }

json::Value positionOf(const SourceFile &file, uint32_t offset) {
  StringRef before = StringRef(file.text()).take_front(offset);
  int column = 0;
  for (char byte : before.drop_front(before.rfind('\n') + 1))
    column += unitsOf(byte);
  return json::Object{{"line", file.position(before.size()).line - 1}, {"character", column}};
}

bool touches(SourceRange range, uint32_t offset) {
  return range.begin <= offset && offset <= range.end;
}

} // namespace

std::string pathOf(StringRef uri) {
  if (!uri.consume_front("file://"))
    return uri.str();
  std::string path;
  for (uri = uri.drop_until([](char c) { return c == '/'; }); !uri.empty();
       uri = uri.drop_front()) {
    uint8_t byte = uri[0];
    if (byte == '%' && uri.size() > 2 && llvm::tryGetHexFromNibbles(uri[1], uri[2], byte))
      uri = uri.drop_front(2);
    path += static_cast<char>(byte);
  }
  return path;
}

std::string uriOf(StringRef path) {
  llvm::SmallString<128> absolute(path);
  std::ignore = llvm::sys::fs::make_absolute(absolute);
  std::string uri = "file://";
  for (char byte : absolute)
    uri += llvm::isAlnum(byte) || StringRef("/-._~").contains(byte)
               ? std::string(1, byte)
               : "%" + llvm::toHex(StringRef(&byte, 1));
  return uri;
}

json::Value rangeOf(SourceRange range) {
  return json::Object{{"start", positionOf(*range.file, range.begin)},
                      {"end", positionOf(*range.file, range.end)}};
}

Document::Document(const std::string &path, std::string text) : file(path, std::move(text)) {
  if (!file.text().empty())
    program = parseDespiteErrors(file, syntaxErrors);
  if (program)
    names = resolveNames(*program);
}

uint32_t Document::offsetOf(const json::Object *position) const {
  auto number = [&](const char *name) {
    return position ? position->getInteger(name).value_or(0) : 0;
  };
  StringRef rest = text();
  for (int64_t line = number("line"); line > 0 && !rest.empty(); --line)
    rest = rest.split('\n').second;
  size_t offset = text().size() - rest.size();
  for (int64_t left = number("character");
       offset < text().size() && !StringRef("\r\n").contains(text()[offset]); ++offset) {
    if (unitsOf(text()[offset]) > 0 && left <= 0)
      break;
    left -= unitsOf(text()[offset]);
  }
  return offset;
}

const Reference *Document::referenceAt(uint32_t offset) const {
  auto found = llvm::find_if(
      names.references, [&](const Reference &each) { return touches(each.name.range, offset); });
  return found == names.references.end() ? nullptr : &*found;
}

const Declaration *Document::declarationAt(uint32_t offset) const {
  for (const Declaration &each : names.declarations)
    if (touches(each.name.range, offset))
      return &each;
  const Reference *reference = referenceAt(offset);
  return reference ? reference->declaration : nullptr;
}

std::vector<const Declaration *> Document::visibleAt(uint32_t offset) const {
  std::vector<const Declaration *> visible;
  for (const Declaration &each : llvm::reverse(names.declarations))
    if (each.kind != Declaration::Kind::Member && touches(each.scope, offset))
      visible.push_back(&each);
  return visible;
}

const Declaration *Document::find(StringRef name, uint32_t offset) const {
  for (const Declaration *each : visibleAt(offset))
    if (name == StringRef(each->name.text))
      return each;
  return nullptr;
}

std::vector<const Declaration *> Document::offered() const {
  std::vector<const Declaration *> own;
  for (const Declaration &each : names.declarations)
    if (each.stmt && llvm::is_contained(program->globals, each.stmt) &&
        each.kind != Declaration::Kind::Module && !(isStandard && each.name.text.starts_with('_')))
      own.push_back(&each);
  return own;
}

uint32_t Document::startOfName(uint32_t end) const {
  StringRef before = text().take_front(end);
  while (!before.empty()) {
    size_t last = before.size() - 1;
    while (last > 0 && unitsOf(before[last]) == 0)
      --last;
    llvm::StringSet<> words;
    collectWords(before.drop_front(last), words);
    if (words.empty())
      break;
    before = before.take_front(last);
  }
  return before.size();
}

} // namespace dslc::editor

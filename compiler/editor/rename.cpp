#include "compiler/editor/answers.h"

#include "frontend/wording.h"

#include <llvm/ADT/DenseMap.h>

namespace dslc::editor {
namespace {

/// For each reference, the number of its declaration, or 0.
std::vector<size_t> bindingsOf(const Names &names) {
  llvm::DenseMap<const Declaration *, size_t> numbers;
  for (const Declaration &each : names.declarations)
    numbers.try_emplace(&each, numbers.size() + 1);
  std::vector<size_t> bindings;
  bindings.reserve(names.references.size());
  for (const Reference &each : names.references)
    bindings.push_back(numbers.lookup(each.declaration));
  return bindings;
}

} // namespace

llvm::Expected<json::Value> rename(const Document &document, uint32_t offset,
                                   llvm::StringRef name) {
  const Declaration *target = document.declarationAt(offset);
  if (document.syntaxErrors.hasErrors())
    return llvm::createStringError("the file has a syntax error, which may hide a use of the name");
  if (!target || target->kind == Declaration::Kind::Module)
    return llvm::createStringError("only a name that this file declares can be renamed");
  std::vector<SourceRange> places{target->name.range};
  for (const Reference &each : document.names.references) {
    bool isOpen = each.use == Reference::Use::Member || each.use == Reference::Use::Argument;
    bool mayBeIt = target->kind == Declaration::Kind::Member &&
                   !(each.owner && each.owner->declaration &&
                     each.owner->declaration->kind == Declaration::Kind::Module);
    if (each.declaration == target)
      places.push_back(each.name.range);
    else if (!each.declaration && isOpen && mayBeIt && each.name.text == target->name.text)
      return llvm::createStringError("several structs have a member " + quoted(each.name.text));
  }
  for (const Declaration &each : document.names.declarations)
    if (&each != target && llvm::StringRef(each.name.text) == name &&
        each.scope.end == target->scope.end &&
        (each.kind == Declaration::Kind::Member) == (target->kind == Declaration::Kind::Member))
      return llvm::createStringError(quoted(name) + " is already declared there");

  std::ranges::sort(places, std::greater(), &SourceRange::begin);
  std::string text = document.file.text();
  json::Array edits;
  for (SourceRange place : places) {
    text.replace(place.begin, place.end - place.begin, name);
    edits.push_back(json::Object{{"range", rangeOf(place)}, {"newText", name.str()}});
  }
  Document renamed(document.file.name(), text);
  const Declaration *same = renamed.declarationAt(static_cast<uint32_t>(
      target->name.range.begin +
      (name.size() - target->name.text.size()) * llvm::count_if(places, [&](SourceRange place) {
        return place.begin < target->name.range.begin;
      })));
  if (renamed.syntaxErrors.hasErrors() || !same || llvm::StringRef(same->name.text) != name)
    return llvm::createStringError(quoted(name) + " cannot be a name");
  if (bindingsOf(renamed.names) != bindingsOf(document.names))
    return llvm::createStringError(quoted(name) + " would hide another name, or be hidden by one");
  return edits;
}

} // namespace dslc::editor

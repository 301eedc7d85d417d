#include "compiler/editor/symbols.h"

#include "compiler/editor/manual.h"
#include "frontend/check.h"
#include "frontend/comments.h"
#include "frontend/stdlib.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace dslc::editor {
namespace {

using llvm::StringRef;
namespace fs = llvm::sys::fs;

constexpr StringRef folderOfCopies = "standard-modules";

Symbol offeredBy(const Document *module, StringRef name) {
  for (const Declaration *each : module ? module->offered() : std::vector<const Declaration *>())
    if (name == StringRef(each->name.text))
      return {module, each, name.str()};
  return {};
}

} // namespace

std::vector<std::string> Symbol::signatures() const {
  if (!declaration)
    return lookUp(name).forms;
  return {declaration->stmt ? signatureOf(*declaration->stmt)
                            : onOneLine(declaration->whole.text())};
}

std::string Symbol::documentation() const {
  std::string comment = declaration ? commentOf(declaration->whole) : "";
  bool isBuiltIn = !declaration || (document->isStandard && document->file.name() == "prelude");
  return isBuiltIn ? lookUp(name).text + comment : comment;
}

const Document *Symbols::standardModule(StringRef name) {
  std::optional<std::string_view> text = findStdlibFile(name);
  if (!text)
    return nullptr;
  std::unique_ptr<Document> &module = modules["standard " + name.str()];
  if (!module) {
    module = std::make_unique<Document>(name.str(), std::string(*text));
    module->isStandard = true;
  }
  return module.get();
}

const Document *Symbols::moduleOf(const Document &importer, const Declaration &import) {
  if (import.stmt->name)
    return standardModule(import.name.text);
  llvm::SmallString<128> path(import.stmt->text);
  if (llvm::sys::path::is_relative(path))
    fs::make_absolute(llvm::sys::path::parent_path(importer.file.name()), path);
  SourceManager sources;
  std::string cause;
  const SourceFile *file = fs::is_regular_file(path) && !path.ends_with(".onnx")
                               ? sources.read(path.str().str(), cause)
                               : nullptr;
  return file ? (modules[file->name()] = std::make_unique<Document>(file->name(), file->text()))
                    .get()
              : nullptr;
}

const std::vector<std::string> &Symbols::predefined() {
  if (predefinedNames.empty())
    predefinedNames = dslc::predefinedNames();
  return predefinedNames;
}

Symbol Symbols::find(const Document &document, StringRef owner, StringRef name, uint32_t offset) {
  const Declaration *own = document.find(owner.empty() ? name : owner, offset);
  if (!owner.empty())
    return own && own->kind == Declaration::Kind::Module ? offeredBy(moduleOf(document, *own), name)
                                                         : Symbol();
  if (own)
    return {&document, own, name.str()};
  if (Symbol inPrelude = offeredBy(standardModule("prelude"), name))
    return inPrelude;
  return llvm::is_contained(predefined(), name) ? Symbol{.name = name.str()} : Symbol();
}

Symbol Symbols::at(const Document &document, uint32_t offset) {
  if (const Declaration *own = document.declarationAt(offset))
    return {&document, own, std::string(own->name.text)};
  const Reference *reference = document.referenceAt(offset);
  if (!reference || reference->use == Reference::Use::Argument ||
      (reference->use == Reference::Use::Member && !reference->owner))
    return {};
  return find(document, reference->owner ? reference->owner->name.text : "", reference->name.text,
              offset);
}

json::Value Symbols::locationOf(const Symbol &symbol, const std::string &cache) {
  if (!symbol.declaration)
    return nullptr;
  const Document *document = symbol.document;
  SourceRange range = symbol.declaration->name.range;
  if (symbol.declaration->kind == Declaration::Kind::Module) {
    if (!(document = moduleOf(*document, *symbol.declaration)))
      return nullptr;
    range = {&document->file};
  }
  std::string path = document->file.name();
  if (document->isStandard && !isCopyOfStandardModule(path)) {
    std::string folder = cache + "/" + folderOfCopies.str();
    path = folder + "/" + path + ".dsl";
    auto write = [&](llvm::raw_ostream &out) {
      out << document->text();
      return llvm::Error::success();
    };
    if (cache.empty() || fs::create_directory(folder) ||
        llvm::errorToBool(llvm::writeToOutput(path, write)))
      return nullptr;
  }
  return json::Object{{"uri", uriOf(path)}, {"range", rangeOf(range)}};
}

bool Symbols::isCopyOfStandardModule(StringRef path) {
  return llvm::sys::path::filename(llvm::sys::path::parent_path(path)) == folderOfCopies;
}

} // namespace dslc::editor

// Finds what a name stands for, in its own file, in a module or among those that are built in.
#pragma once

#include "compiler/editor/document.h"

#include <map>

namespace dslc::editor {

struct Symbol {
  const Document *document = nullptr;
  const Declaration *declaration = nullptr; ///< null for a name that only the manual describes
  std::string name;

  explicit operator bool() const { return !name.empty(); }
  /// One for each way to call it; or its declaration.
  std::vector<std::string> signatures() const;
  std::string documentation() const;
};

class Symbols {
public:
  /// Null if it cannot be read. A file's lasts until that is asked for again.
  const Document *moduleOf(const Document &importer, const Declaration &import);
  const Document *standardModule(llvm::StringRef name);
  const std::vector<std::string> &predefined();

  /// `owner.name`, or `name` alone, as code at the offset sees it.
  Symbol find(const Document &document, llvm::StringRef owner, llvm::StringRef name,
              uint32_t offset);
  Symbol at(const Document &document, uint32_t offset);
  /// A standard module is first written to the `cache` folder, for the editor to open.
  json::Value locationOf(const Symbol &symbol, const std::string &cache);
  static bool isCopyOfStandardModule(llvm::StringRef path);

private:
  std::map<std::string, std::unique_ptr<Document>> modules;
  std::vector<std::string> predefinedNames;
};

} // namespace dslc::editor

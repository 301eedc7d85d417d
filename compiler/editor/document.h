// One version of a file, with what its syntax alone says.
#pragma once

#include "compiler/editor/channel.h"
#include "frontend/names.h"
#include "ir/diagnostics.h"

namespace dslc::editor {

std::string pathOf(llvm::StringRef uri);
std::string uriOf(llvm::StringRef path);

/// The protocol counts lines from 0, and columns in UTF-16 code units.
json::Value rangeOf(SourceRange range);

class Document {
public:
  Document(const std::string &path, std::string text);
  Document(const Document &) = delete;

  /// A position past the end of its line, or of the file, stands for that end.
  uint32_t offsetOf(const json::Object *position) const;
  const Reference *referenceAt(uint32_t offset) const;
  /// The one whose name is there, or that the name there refers to.
  const Declaration *declarationAt(uint32_t offset) const;
  /// Those that code at the offset can name, innermost first. Any may be hidden by an earlier one.
  std::vector<const Declaration *> visibleAt(uint32_t offset) const;
  const Declaration *find(llvm::StringRef name, uint32_t offset) const;
  /// What the file offers as a module.
  std::vector<const Declaration *> offered() const;
  /// The start of the name that ends at the offset, which may be empty.
  uint32_t startOfName(uint32_t end) const;
  llvm::StringRef text() const { return file.text(); }

  SourceFile file;
  Diagnostics syntaxErrors;
  std::unique_ptr<ast::Program> program; ///< null if nothing could be made of the text
  Names names;
  bool isStandard = false;
};

} // namespace dslc::editor

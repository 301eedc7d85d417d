// Turns the user's names and texts into C that means nothing but what it says.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringSet.h>

#include <string>

namespace dslc::backend {

/// ASCII letters, digits and underscores, with Greek letters spelt out. It may be a reserved word.
std::string cIdentifier(llvm::StringRef name);

/// Hands out distinct identifiers that neither C, C++, their libraries nor the runtime reserve.
class CNames {
public:
  enum Scope : uint8_t { File, Function };
  explicit CNames(Scope scope, llvm::ArrayRef<llvm::StringRef> taken = {});

  /// The name itself if it is free; otherwise with underscores after it.
  std::string claim(llvm::StringRef name);

private:
  Scope scope;
  llvm::StringSet<> taken;
};

/// With its quotes. It holds only ASCII.
std::string cString(llvm::StringRef text);
/// A comment of these paragraphs, wrapped, with a line end. Leading spaces indent a paragraph.
std::string cComment(llvm::ArrayRef<std::string> paragraphs);
/// `head(item, ...)`, wrapped as if it began a line.
std::string cCall(llvm::StringRef head, llvm::ArrayRef<std::string> items);

/// The pattern with $0 to $9 replaced by the parts.
std::string fill(llvm::StringRef pattern, llvm::ArrayRef<std::string> parts);

} // namespace dslc::backend

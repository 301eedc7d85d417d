// What the manual says of the names that are built in.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

namespace dslc::editor {

/// The build embeds it.
extern const char *const manualText;

struct ManualEntry {
  std::vector<std::string> forms; ///< such as "clamp(lo, hi, x)"
  std::string text;               ///< in Markdown
};

ManualEntry lookUp(llvm::StringRef name);

} // namespace dslc::editor

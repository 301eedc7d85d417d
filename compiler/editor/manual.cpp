#include "compiler/editor/manual.h"

#include <llvm/ADT/StringExtras.h>

namespace dslc::editor {

using llvm::StringRef;

/// The rows of the manual's tables that have the name in their first cell.
ManualEntry lookUp(StringRef name) {
  ManualEntry entry;
  for (StringRef line : llvm::split(manualText, '\n')) {
    if (!line.consume_front("| `"))
      continue;
    auto [first, rest] = line.split(" | ");
    bool isNamed = false, isCode = true;
    for (StringRef piece : llvm::split(first, '`')) {
      StringRef after = piece;
      if (std::exchange(isCode, !isCode) && after.consume_front(name) &&
          (after.empty() || after[0] == '(')) {
        isNamed = true;
        if (!after.empty())
          entry.forms.push_back(piece.take_front(piece.find(')') + 1).str());
      }
    }
    if (isNamed && !rest.rtrim(" |").empty())
      entry.text += ("`" + first + ": " + rest.rtrim(" |") + "\n\n").str();
  }
  return entry;
}

} // namespace dslc::editor

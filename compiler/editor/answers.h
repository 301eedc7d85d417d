// The answers to an editor's questions about a place in a file.
#pragma once

#include "compiler/editor/analysis.h"
#include "compiler/editor/symbols.h"

namespace dslc::editor {

json::Value markdown(const std::string &text);

// hover.cpp
json::Value hover(Symbols &, const Document &, const Analysis &, uint32_t offset);
json::Value signatureHelp(Symbols &, const Document &, uint32_t offset);
// completion.cpp
json::Value completions(Symbols &, const Document &, uint32_t offset);
// rename.cpp
/// The edits, unless the new name would make any name refer to something else.
llvm::Expected<json::Value> rename(const Document &, uint32_t offset, llvm::StringRef name);

} // namespace dslc::editor

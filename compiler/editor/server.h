#pragma once

#include "frontend/check.h"

namespace dslc::editor {

/// `dslc lsp`. It returns when the editor says so, or closes standard input. False if no
/// 'shutdown' came first.
bool serve(const CheckOptions &options, const std::string &cacheFolder);

} // namespace dslc::editor

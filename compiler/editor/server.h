#pragma once

#include "compiler/compilation.h"

namespace dslc::editor {

/// `dslc lsp`. It returns when the editor says so, or closes standard input.
void serve(Compilation &);

} // namespace dslc::editor

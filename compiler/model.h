// ONNX models as the driver's input.
#pragma once

#include "compiler/compilation.h"

namespace dslc {

/// Imports the command's model. Its source takes the model's name, and its weights are scratch.
const SourceFile *readModel(Compilation &);

/// `dslc import`.
void writeModelSource(Compilation &);

} // namespace dslc

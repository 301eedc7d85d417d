// An argument of `dslc call`, and the type that it gives to its parameter.
#pragma once

#include "compiler/compilation.h"

namespace dslc {

struct CallArgument {
  std::string type;   ///< in source; of one row, in a batch
  std::string text;   ///< as an executable's option takes it
  std::string module; ///< the standard one that declares the type, if it must be imported
  /// In a batch: the parameter has a first axis of length 1, which the rows lack.
  bool needsFirstAxis = false;
};

/// `word` is a literal or a file. Gives nothing after an error.
std::optional<CallArgument> readArgument(Compilation &, const ast::Function &,
                                         const ast::Parameter &, const std::string &word,
                                         bool isBatch);

/// Whether the type is a tensor whose first size is the literal 1.
bool startsWithUnitAxis(const ast::Type &);

} // namespace dslc

// The checker: it types a program, and writes its IR as it goes.
#pragma once

#include "frontend/ast.h"
#include "ir/diagnostics.h"
#include "ir/ir.h"
#include "ir/machine.h"

#include <functional>
#include <optional>

namespace dslc {

struct CheckOptions {
  bool doubleReals = false; ///< --double
  bool longInts = false;    ///< --long-int
  /// The name and the text of each -D, in order. The last one for a name counts.
  std::vector<std::pair<std::string, std::string>> definitions;
  /// Unless this is set, only the full dialect embeds its loads.
  std::optional<bool> embedLoads;
  int64_t staticSteps = 0;  ///< --static-steps; 0 stands for the default
  ir::MachineModel machine; ///< by which the standard modules choose their algorithms
  /// For an editor: hears the type of each declared name and each expression of the program's own.
  std::function<void(SourceRange, const std::string &type)> noteType;
};

/// Gives the module, named after the file's stem, or nothing after errors. `sources` gets the
/// imported modules, and every data file that was read or looked for.
std::optional<ir::Module> check(const ast::Program &program, const CheckOptions &options,
                                SourceManager &sources, Diagnostics &diagnostics);

/// The names that every program sees.
std::vector<std::string> predefinedNames();

} // namespace dslc

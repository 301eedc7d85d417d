// What the two back ends share. Both take a module after `memory`, and define:
//
//   int32_t ENTRY(dsl_context *)                                    for `main`
//   const dsl_program PREFIXthis_program                            with it
//   int32_t ENTRY(dsl_context *, void *workspace, argument...)      for each exported function
//
// They return 0, or 1 after writing "file:line:column: error: text" to DSL_FAULT. A workspace is
// 64-byte aligned. The symbols are hidden; a library reaches them through its C wrappers.
#pragma once

#include "ir/ops/views.h"

#include <string>
#include <vector>

namespace dslc::backend {

struct Options {
  bool optimize = true;              ///< false with -O0
  bool debugInfo = false;            ///< -g
  std::string cpu;                   ///< empty for this machine, or the triple's baseline
  std::string triple;                ///< empty for this machine
  std::string symbolPrefix = "dsl_"; ///< a C identifier, which keeps two libraries apart
  std::string sources;               ///< as in `dsl_program`
};

/// The symbol of one of the module's functions: a C identifier.
std::string entrySymbol(const ir::Module &, const ir::Function &, const Options &);
std::string programSymbol(const Options &);

/// Stops the compiler at an operation that the passes should have removed.
[[noreturn]] void notLowered(ir::Opcode);

/// The size of the workspace that a function's or a `parallel`'s body needs. It may be 0.
int64_t workspaceBytes(const ir::Block &body);

/// The texts before, between and after the scalars of a `print` or a `check`. A check's first text
/// starts with its position. A check with no text has no pieces: its message is already written.
std::vector<std::string> textPieces(const ir::Op &);

/// A port as `dsl_port` describes it.
struct PortDescription {
  int32_t role;
  std::vector<std::string> texts; ///< the fields from `name` to `where`
};
PortDescription describe(const ir::Port &);

} // namespace dslc::backend

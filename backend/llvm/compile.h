// The LLVM back end. backend/backend.h says what it takes and defines.
#pragma once

#include "backend/backend.h"
#include "ir/machine.h"

#include <llvm/Support/Error.h>

namespace dslc::backend {

/// Fails, with a message for the user, if the CPU or the triple is unknown or unsupported.
llvm::Expected<ir::MachineModel> machineModelOf(const Options &);
/// The features that the code may use, as `dsl_program` lists them. Empty for a bad target.
std::string featuresOf(const Options &);
/// The triple and the CPU with all its features, as a key for caches. Empty for a bad target.
std::string describeTarget(const Options &);

enum class LlvmText : uint8_t { Ir, Assembly };
llvm::Error writeLlvmText(const ir::Module &, const Options &, LlvmText,
                          llvm::raw_pwrite_stream &out);
llvm::Error writeObject(const ir::Module &, const Options &, const std::string &path);

} // namespace dslc::backend

#pragma once

#include "ir/type.h"

#include <llvm/ADT/StringRef.h>

#include <string>

namespace dslc::backend::opencl {

/// What makes the C back end's text valid OpenCL C.
extern const char *const dialectOfC;

/// The definition of a function `dsl_STEM_SCALAR` that a kernel calls; empty if the dialect or
/// another such function brings it along.
std::string helperNamed(llvm::StringRef name);

} // namespace dslc::backend::opencl

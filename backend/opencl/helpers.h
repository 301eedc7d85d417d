#pragma once

#include "ir/type.h"

#include <string>

namespace dslc::backend::opencl {

/// What makes the C back end's text valid OpenCL C.
extern const char *const dialectOfC;

/// The definition of a function that a kernel calls: `dsl_fused_T`, `dsl_scatter_T`, or
/// `dsl_search_T` and with it `dsl_found_T`.
std::string helperNamed(const std::string &name, ir::Scalar scalar);

} // namespace dslc::backend::opencl

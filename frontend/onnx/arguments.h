// Reads the arguments of `dslc call`, with the readers that the executable will use.
#pragma once

#include "frontend/onnx/text.h"

namespace dslc::onnx {

/// The shape of a file's tensor. A literal has none.
std::optional<Sizes> shapeOfArgument(const std::string &word);
/// How many components a literal has.
int64_t countComponents(const std::string &word);
ir::Constant readArgument(const std::string &word, Scalar, const Sizes &shape);

} // namespace dslc::onnx

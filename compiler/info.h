// `dslc info`: what a file holds, and the declaration that reads it.
#pragma once

#include "compiler/compilation.h"

namespace dslc {

void describeFiles(Compilation &compilation);

/// A program whose only input takes a file.
struct DataReader {
  std::string source, input;
};

std::optional<DataReader> readerOf(Compilation &compilation, const std::string &path);

} // namespace dslc

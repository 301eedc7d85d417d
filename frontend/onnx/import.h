// Turns an ONNX model into source and weights. docs/onnx.md says what it covers.
#pragma once

#include "ir/constant.h"
#include "ir/diagnostics.h"

#include <map>

namespace dslc::onnx {

struct ImportOptions {
  std::string weightsPath;                            ///< as the source will spell it
  std::map<std::string, std::vector<int64_t>> shapes; ///< --shape, by the input's name
  /// For `dslc call`: a file or a literal for each input. It gives the input's shape, and also its
  /// value if some shape depends on that.
  std::optional<std::vector<std::string>> arguments;
};

struct ImportedModel {
  std::string source; ///< it exports `predict`
  std::vector<std::pair<std::string, ir::Constant>> weights;
};

/// Gives nothing after reporting why the model is refused. `sources` gets every file read.
std::optional<ImportedModel> importModel(const std::string &path, const ImportOptions &,
                                         SourceManager &sources, Diagnostics &);

/// Writes the .npz file, if the model has weights.
bool writeWeights(const ImportedModel &, const std::string &path, Diagnostics &);

} // namespace dslc::onnx

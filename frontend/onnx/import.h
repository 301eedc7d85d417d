// Turns an ONNX model into source and weights. docs/onnx.md says what it covers.
#pragma once

#include "ir/constant.h"
#include "ir/diagnostics.h"

#include <map>

namespace dslc::onnx {

struct ImportOptions {
  /// As the source will spell it. With none, the source leaves the weights to be declared for it.
  std::string weightsPath;
  /// --shape, by the input's name. A negative size is known at run time.
  std::map<std::string, std::vector<int64_t>> shapes;
  /// --outputs: the values at which the model is cut, if any.
  std::vector<std::string> outputs;
  /// For `dslc call`: a file or a literal for each input. It gives the input's shape, and also its
  /// value if it is short and some shape depends on it.
  std::optional<std::vector<std::string>> arguments;
  bool isProgram = false; ///< whether the model's inputs and outputs are also the source's own
  SourceRange place = {}; ///< of the statement that imports the model, if one does
};

struct ImportedModel {
  std::string source; ///< it defines `predict`
  std::vector<std::pair<std::string, ir::Constant>> weights;
};

bool isModelPath(llvm::StringRef path);

/// Gives nothing after reporting why the model is refused. `sources` gets every file read.
std::optional<ImportedModel> importModel(const std::string &path, const ImportOptions &,
                                         SourceManager &sources, Diagnostics &);

/// Writes the .npz file, if the model has weights.
bool writeWeights(const ImportedModel &, const std::string &path, Diagnostics &);

} // namespace dslc::onnx

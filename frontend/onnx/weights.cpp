// Writes an imported model's weights, for its source to load.
#include "frontend/onnx/import.h"
#include "frontend/onnx/text.h"
#include "stdlib/runtime/formats/formats.h"

namespace dslc::onnx {

bool writeWeights(const ImportedModel &model, const std::string &path, Diagnostics &diagnostics) {
  if (model.weights.empty())
    return true;
  Words members;
  for (const auto &[name, value] : model.weights) {
    const ir::Type &type = value.type();
    members.push_back(cat(name, ":", typeName(type.scalar, shapeOf(type.shape))));
  }
  formats::Type type;
  if (!type.parse(cat("Weights{", join(members, ","), "}")))
    internalError("the weights of a model have a malformed type");
  std::vector<formats::Leaf> leaves;
  for (size_t at = 0; at < members.size(); ++at)
    leaves.push_back(
        {type.leaves[at].scalar, type.leaves[at].shape, model.weights[at].second.data()});

  formats::Files files;
  if (formats::writeFile(files, type, leaves, path.c_str()))
    return true;
  diagnostics.error({}, files.error.view());
  return false;
}

} // namespace dslc::onnx

#include "frontend/onnx/files.h"

#include "frontend/onnx/import.h"
#include "stdlib/runtime/formats/formats.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

#include <cstring>

namespace dslc::onnx {

std::optional<Sizes> shapeOfArgument(const std::string &word) {
  if (!llvm::sys::fs::exists(word))
    return std::nullopt;
  formats::Files files;
  formats::FileInfo info;
  if (!formats::inspectFile(files, word.c_str(), info))
    refuse(files.error.view());
  return Sizes(info.shape.extents, info.shape.extents + info.shape.rank);
}

int64_t countComponents(const std::string &word) {
  llvm::SmallVector<llvm::StringRef> components;
  llvm::SplitString(word, components, ", []");
  return int64_t(components.size());
}

ir::Constant readArgument(const std::string &word, Scalar scalar, const Sizes &shape) {
  require(scalar != Scalar::Str, "a shape depends on the strings ", quote(word));
  formats::Files files;
  formats::Type type;
  formats::Value value;
  const char *words[] = {word.c_str()};
  if (!type.parse(typeName(scalar, shape)) || !formats::readWords(files, type, words, value))
    refuse(files.error.view());
  ir::Constant flat = ir::Constant::zeros({scalar, {countOf(shape)}});
  if (flat.byteCount() != 0)
    std::memcpy(flat.mutableData(), value.leaves[0].data, flat.byteCount());
  return reshaped(flat, shape);
}

bool writeWeights(const ImportedModel &model, const std::string &path, Diagnostics &diagnostics) {
  if (model.weights.empty())
    return true;
  Words members;
  for (const auto &[name, value] : model.weights) {
    const ir::Type &type = value.type();
    members.push_back(
        cat(name, ":", typeName(type.scalar, {type.shape.begin(), type.shape.end()})));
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

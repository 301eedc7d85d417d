#include "frontend/onnx/arguments.h"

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
  if (!type.parse(typeName(scalar, shapeOf(shape))) ||
      !formats::readWords(files, type, words, value))
    refuse(files.error.view());
  ir::Constant flat = ir::Constant::zeros({scalar, {productOf(shape)}});
  if (flat.byteCount() != 0)
    std::memcpy(flat.mutableData(), value.leaves[0].data, flat.byteCount());
  return reshaped(flat, shape);
}

} // namespace dslc::onnx

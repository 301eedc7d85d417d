#include "ir/ports.h"

#include "ir/formula.h"
#include "stdlib/runtime/abi.h"
#include "stdlib/runtime/formats/formats.h"

#include <cstdio>

namespace dslc::ir {
namespace {

Scalar scalarOf(formats::Scalar scalar) {
  static constexpr Scalar scalars[] = {
      Scalar::Bool, Scalar::Str, Scalar::I8,  Scalar::I16, Scalar::I32, Scalar::I64, Scalar::U8,
      Scalar::U16,  Scalar::U32, Scalar::U64, Scalar::F32, Scalar::F64, Scalar::F16, Scalar::BF16};
  return scalars[static_cast<int>(scalar)];
}

Type typeOf(formats::Scalar scalar, const formats::Shape &shape) {
  return {scalarOf(scalar), llvm::ArrayRef(shape.extents, shape.rank)};
}

/// The constant shares the memory that was read, so a large volume is never copied.
Constant constantOf(const formats::Leaf &leaf, const std::shared_ptr<formats::Value> &owner) {
  Type type = typeOf(leaf.scalar, leaf.shape);
  Type flat(type.scalar, {type.count()});
  if (type.scalar != Scalar::Str) {
    auto *data = static_cast<std::byte *>(const_cast<void *>(leaf.data));
    return Constant::array(flat, {owner, data}).view(0, type);
  }
  Constant strings = Constant::zeros(flat);
  for (int64_t i = 0; i < type.count(); ++i) {
    const dsl_string *text = static_cast<const dsl_string *const *>(leaf.data)[i];
    strings.set(i, Constant::string({text->bytes, static_cast<size_t>(text->length)}));
  }
  return strings.view(0, type);
}

/// Reads a file, or else the words of an option. An image that is embedded may set the module's
/// space.
PortReading read(const Module &module, const Port &port, const std::string &source, bool isPath,
                 formats::Value &value, bool isEmbedded) {
  formats::Type type;
  if (!type.parse(port.type))
    return {.error = "values of type " + port.type + " cannot be read"};
  type.setPort(port.name);
  // Only the run knows its space, and whether --displacement is given.
  for (formats::LeafType &leaf : type.leaves)
    if (!isEmbedded && leaf.port.declared == formats::Declared::Nothing)
      leaf.port.declared = formats::Declared::Multichannel;
  formats::Files files;
  files.readsAsDiderot = !module.fullDialect;
  files.images = formats::parseKnownImages(module.images);
  std::snprintf(files.space, sizeof files.space, "%s", module.space.c_str());
  const char *word = source.c_str();
  bool namesOwnFile = isPath || source == port.file;
  formats::ReadOptions options{.member = namesOwnFile ? port.member.c_str() : ""};
  bool isRead = isPath ? formats::readFile(files, type, word, value, options)
                       : formats::readWords(files, type, {&word, 1}, value, options);

  PortReading reading;
  if (!isRead)
    reading.error = files.error.view();
  if (isRead && isEmbedded) {
    module.space = files.space;
    module.images = formats::printKnownImages(files.images).view();
  }
  for (const formats::Text &warning : files.warnings)
    reading.warnings.emplace_back(warning.view());
  for (const formats::Text &path : files.opened)
    reading.opened.emplace_back(path.view());
  return reading;
}

} // namespace

PortReading readFixedPort(const Module &module, const Port &port) {
  if (port.leaves)
    return {};
  if (!port.fixed)
    return {.error = "'" + port.name + "' is not fixed"};
  auto value = std::make_shared<formats::Value>();
  PortReading reading =
      read(module, port, *port.fixed, port.role == Port::Role::Load, *value, /*isEmbedded=*/true);
  if (!reading)
    return reading;
  std::vector<Constant> leaves;
  for (const formats::Leaf &leaf : value->leaves)
    leaves.push_back(constantOf(leaf, value));
  port.leaves = std::move(leaves);
  return reading;
}

PortReading checkPortFile(const Module &module, const Port &port, const std::string &path) {
  formats::Value value;
  return read(module, port, path, /*isPath=*/true, value, /*isEmbedded=*/false);
}

size_t sizeParameterCount(const Function &function) {
  return llvm::count_if(function.parameters,
                        [](const Parameter &each) { return each.type == sizeParameterType; });
}

} // namespace dslc::ir

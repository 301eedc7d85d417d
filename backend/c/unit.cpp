#include "backend/c/unit.h"

#include "backend/library/c_text.h"

namespace dslc::backend::c {
namespace {

constexpr size_t lineWidth = 100;
/// C99 promises string literals of 4095 bytes.
constexpr size_t longestLiteral = 4000;
/// A C compiler takes a microsecond and a hundred bytes for each number in an initialiser, so
/// longer arrays are written as strings or left in files.
constexpr int64_t mostNumbers = 1 << 18;

std::string initializer(int64_t count, llvm::function_ref<std::string(int64_t)> item) {
  std::string text = "{";
  size_t column = lineWidth;
  for (int64_t i = 0; i < count; ++i) {
    std::string next = " " + item(i) + ",";
    if (column + next.size() > lineWidth) {
      text += "\n ";
      column = 1;
    }
    text += next;
    column += next.size();
  }
  return text + "\n};\n";
}

} // namespace

void Unit::define(const std::string &name, const std::string &text) {
  if (defined_.insert(name).second)
    definitions += text;
}

std::string Unit::uniqueName(const std::string &stem) {
  return stem + std::to_string(stems_[stem]++);
}

std::string Unit::text(const std::string &bytes) {
  if (bytes.size() <= longestLiteral)
    return cString(bytes);
  std::string name = uniqueName("dsl_text");
  define(name, "static const unsigned char " + name +
                   "[] = " + initializer(std::ssize(bytes) + 1, [&](int64_t i) {
                     return std::to_string(static_cast<unsigned char>(bytes.c_str()[i]));
                   }));
  return "(const char *)" + name;
}

Expression Unit::scalar(const ir::Constant &constant) {
  if (constant.type().scalar != ir::Scalar::Str)
    return literal(constant);
  const std::string &bytes = constant.asString();
  std::string &name = strings_[bytes];
  if (name.empty()) {
    name = uniqueName("dsl_string");
    define(name, "static const dsl_string " + name + " = {" + std::to_string(bytes.size()) + ", " +
                     text(bytes) + "};\n");
  }
  return {"&" + name, Precedence::Unary};
}

std::string Unit::defineArray(const ir::Constant &array) {
  const ir::Type &type = array.type();
  std::string name = uniqueName("dsl_data");
  std::string element = typeName(type.scalar);
  std::string values = initializer(std::max<int64_t>(type.count(), 1), [&](int64_t i) {
    return scalar(type.count() == 0 ? ir::Constant::zeros(type.scalar) : array.at(i)).text;
  });
  element = type.scalar == ir::Scalar::Str ? element + "const " : "const " + element + " ";
  define(name, "static " + element + name + "[] = " + values);
  return name;
}

void Unit::requireLittleEndian() {
  define("byte order", R"(#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the constants are stored for a little-endian machine"
#endif
)");
}

std::string Unit::defineAsBytes(const ir::Constant &array) {
  requireLittleEndian();
  define("long strings", R"(#if __GNUC__ >= 15
#pragma GCC diagnostic ignored "-Wunterminated-string-initialization"
#endif
)");
  std::string name = uniqueName("dsl_data");
  std::string_view bytes(reinterpret_cast<const char *>(array.data()), array.byteCount());
  definitions += "static const union {\n  char bytes[" +
                 std::to_string(bytes.size() / longestLiteral + 1) + "][" +
                 std::to_string(longestLiteral) + "];\n  " + typeName(array.type().scalar) +
                 " values[" + std::to_string(array.type().count()) + "];\n} " + name + " = {{\n";
  for (size_t at = 0; at < bytes.size(); at += longestLiteral)
    definitions += "  " + cString(bytes.substr(at, longestLiteral)) + ",\n";
  definitions += "}};\n";
  return name + ".values";
}

std::string Unit::defineAsFile(const ir::Constant &array) {
  std::string name = uniqueName("dsl_data");
  std::string path = dataPath_ + name;
  dataFiles.emplace_back(
      path, llvm::StringRef(reinterpret_cast<const char *>(array.data()), array.byteCount()));
  std::string assembly =
      ".pushsection .rodata\n.balign 64\n" + name + ": .incbin " + cString(path) + "\n.popsection";
  definitions += "__asm__(" + cString(assembly) + ");\nextern const " +
                 typeName(array.type().scalar) + " " + name +
                 "[] __attribute__((visibility(\"hidden\")));\n";
  return name;
}

Expression Unit::data(const ir::Constant &array) {
  const ir::Type &type = array.type();
  std::string &name = arrays_[{array.data(), type.scalar, type.count()}];
  if (name.empty()) {
    if (type.count() <= mostNumbers || type.scalar == ir::Scalar::Str)
      name = defineArray(array);
    else
      name = dataPath_.empty() ? defineAsBytes(array) : defineAsFile(array);
  }
  return {name, Precedence::Postfix, type.scalar, true};
}

} // namespace dslc::backend::c

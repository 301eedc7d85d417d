// Reads and writes values in a temporary folder, for the tests of stdlib/runtime/formats.
#pragma once

#include "stdlib/runtime/formats/formats.h"
#include "stdlib/runtime/formats/spelling.h"
#include "stdlib/runtime/formats/string_leaves.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <sstream>

namespace dslc::formats {

using testing::HasSubstr;

class FormatsTest : public testing::Test {
protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "formats-XXXXXX";
    ASSERT_TRUE(mkdtemp(pattern.data()));
    folder = pattern;
    std::filesystem::current_path(folder);
  }
  void TearDown() override {
    std::filesystem::current_path(before);
    std::filesystem::remove_all(folder);
  }

  static void put(const std::string &path, std::string_view bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
  }
  static std::string contentsOf(const std::string &path) {
    std::stringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
  }

  /// Each leaf as its shape and its elements, or else the error.
  std::string show(bool succeeded) const {
    if (!succeeded)
      return files.error.str();
    Text text;
    for (const Leaf &leaf : value.leaves) {
      text.append(text.empty() ? "" : " ").append(leaf.shape.text().view());
      for (int64_t index = 0; index < leaf.shape.count(); ++index) {
        text.append(' ');
        if (leaf.scalar == Scalar::String)
          text.append(stringAt(leaf.data, index));
        else
          printScalar(text, leaf.scalar,
                      static_cast<const char *>(leaf.data) + index * sizeOf(leaf.scalar));
      }
    }
    return text.str();
  }

  void expectType(const char *text) {
    EXPECT_TRUE(type.parse(text)) << text;
    files.warnings.clear();
  }
  std::string read(const char *typeText, const std::string &path, const ReadOptions &options = {}) {
    expectType(typeText);
    return show(readFile(files, type, path.c_str(), value, options));
  }
  std::string parse(const char *typeText, std::string_view bytes, const ReadOptions &options = {}) {
    put("in", bytes);
    return read(typeText, "in", options);
  }
  std::string words(const char *typeText, std::vector<const char *> given) {
    expectType(typeText);
    return show(readWords(files, type, given, value));
  }

  /// Writes the value that was read last. Gives the error, if there is one.
  std::string write(const std::string &path, const WriteOptions &options = {}) {
    return writeFile(files, type, value.leaves, path.c_str(), options) ? "" : files.error.str();
  }
  std::string warning() const { return files.warnings.empty() ? "" : files.warnings[0].str(); }

  Files files;
  Type type;
  Value value;

private:
  std::filesystem::path before = std::filesystem::current_path(), folder;
};

} // namespace dslc::formats

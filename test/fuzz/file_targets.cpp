#include "stdlib/runtime/formats/dicom/records.h"
#include "stdlib/runtime/formats/formats.h"
#include "test/fuzz/targets.h"

#include <algorithm>
#include <fstream>
#include <string>
#include <unistd.h>
#include <vector>

namespace dslc::fuzz {
namespace {

using namespace formats;

/// Holds the input, and a data file for detached headers to name.
class Folder {
public:
  Folder() {
    require(mkdtemp(path.data()), "a temporary folder can be made");
    put("/data0", std::string(256, '\1'));
  }
  ~Folder() {
    for (const char *name : {"/input", "/data0", ""})
      std::remove((path + name).c_str());
  }

  std::string put(const char *name, std::string_view bytes) const {
    std::remove((path + name).c_str()); // some file systems flush a file that is overwritten
    std::ofstream(path + name, std::ios::binary) << bytes;
    return path + name;
  }

private:
  std::string path = P_tmpdir "/dslc-fuzz-XXXXXX";
};

void checkLeaves(const Type &type, const Value &value) {
  require(value.leaves.size() == type.leaves.size(), "a value has its type's leaves");
  for (size_t index = 0; index < type.leaves.size(); ++index) {
    const Leaf &leaf = value.leaves[index];
    const Shape &wanted = type.leaves[index].shape;
    require(leaf.shape.rank == wanted.rank && leaf.shape.count() >= 0,
            "a leaf has its type's rank");
    for (int axis = 0; axis < wanted.rank; ++axis)
      require(wanted[axis] == dynamicExtent || wanted[axis] == leaf.shape[axis],
              "a leaf has its type's extents");
    if (size_t bytes = leaf.shape.count() * sizeOf(leaf.scalar)) // for the sanitizer to check
      static_cast<void>(+static_cast<const volatile char *>(leaf.data)[bytes - 1]);
  }
}

bool readAs(const std::string &text, const std::string &path) {
  Type type;
  if (!type.parse(text))
    return false;
  Files files = {.space = "LPS"};
  Value value;
  bool succeeded = readFile(files, type, path.c_str(), value);
  if (succeeded)
    checkLeaves(type, value);
  require(succeeded == files.error.empty(), "there is a message if and only if reading fails");
  require(succeeded || files.error.view().find(path) != std::string::npos,
          "a message names the file");
  require(files.error.view().find('\n') == std::string::npos, "a message is one line");
  return succeeded;
}

std::string fileOf(std::string_view bytes) {
  static const Folder folder;
  return folder.put("/input", bytes);
}

/// Reads the file as what it says it is, and as each of `types`.
bool readEveryWay(std::string_view bytes, std::initializer_list<const char *> types) {
  std::string path = fileOf(bytes);
  bool accepted = false;
  Files files;
  if (FileInfo info; inspectFile(files, path.c_str(), info)) {
    if (info.shape.count() > 1 << 20)
      return false; // honest, but slow
    std::string range = info.shape.from(info.imageDim).text().str();
    accepted |=
        readAs("tensor<" + std::string(nameOf(info.scalar)) + ">" + info.shape.text().str(), path);
    std::string image = "image<float32>(" + std::to_string(info.imageDim) + ")" + range;
    accepted |= readAs(image, path);
    accepted |= readAs("spatial " + image, path);
    for (const char *open : {"tensor<float32>[?,?,?]", "image<float32>(3)[?]",
                             "image<float32>(4)[]", "image<float32>(4)[?,?]"})
      accepted |= readAs(open, path);
  }
  for (const char *type : types)
    accepted |= readAs(type, path);
  return accepted;
}

} // namespace

bool withDataFiles(std::string_view bytes) {
  std::string confined(bytes); // so that a header names no file outside the folder
  std::ranges::replace(confined, '/', '_');
  return readEveryWay(confined,
                      {"image<int16>(2)[]", "tensor<float64>[3][]",
                       "Gradients{b:tensor<float32>[?],directions:tensor<float32>[?,3]}"});
}

bool image(std::string_view bytes) { return readEveryWay(bytes, {"image<uint8>(2)[]"}); }

/// Each read starts a process, so one has to do. Other formats would draw the fuzzer away, as only
/// they show it new code.
bool dicom(std::string_view bytes) {
  return formats::dicom::isDicom(bytes) && readAs("image<float32>(3)[?]", fileOf(bytes));
}

bool transform(std::string_view bytes) {
  return readAs("Affine{matrix:tensor<float32>[?,?],offset:tensor<float32>[?]}", fileOf(bytes));
}

bool numpy(std::string_view bytes) {
  return readEveryWay(bytes, {"S{a:int32,b:tensor<float32>[2]}[]", "image<bool>(2)[]", "string[]"});
}

bool csv(std::string_view bytes) {
  return readEveryWay(bytes, {"float32[]", "tensor<int32>[2][]", "string[]",
                              "S{name:string,x:float64}[]", "S{w:tensor<float32>[?]}[]"});
}

/// The lines are a type and then the words of an option. A second word is never a file's name.
bool optionWords(std::string_view bytes) {
  std::string text(bytes);
  std::ranges::replace(text, '\n', '\0');
  std::vector<const char *> words;
  for (size_t at = 0; at < text.size(); at = std::min(text.find('\0', at), text.size()) + 1)
    words.push_back(&text[at]);
  Type type;
  if (words.size() < 3 || !type.parse(words[0]) || type.isImageList())
    return false;
  std::span following = std::span(words).subspan(1);
  require(countWords(type, following) <= following.size(), "an option takes words that are there");
  Files files;
  Value value;
  bool succeeded = readWords(files, type, following, value);
  require(succeeded == files.error.empty(), "there is a message if and only if reading fails");
  if (succeeded)
    checkLeaves(type, value);
  return succeeded;
}

} // namespace dslc::fuzz

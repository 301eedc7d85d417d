// Reads the files of a list of images into the leaves that stdlib/runtime/abi.h describes.
#include "stdlib/runtime/formats/readers.h"
#include "stdlib/runtime/formats/string_leaves.h"
#include "stdlib/runtime/formats/structs.h"

#include <algorithm>
#include <cstring>
#include <glob.h>
#include <unistd.h>

namespace dslc::formats {
namespace {

enum Member { Samples, Starts, Sizes, Origins, Directions, Names };

/// Matches come in the order of their numbers, so scan2 is before scan10.
bool addPaths(Files &files, const char *word, List<Text> &paths) {
  if (!std::strpbrk(word, "*?[") || access(word, F_OK) == 0 || !dicomFolderOf(word).empty()) {
    paths.add(Text(word));
    return true;
  }
  glob_t found = {};
  bool hasMatches = glob(word, GLOB_NOSORT | GLOB_TILDE, nullptr, &found) == 0;
  std::span<char *> matches(found.gl_pathv, hasMatches ? found.gl_pathc : 0);
  std::ranges::sort(matches, [](const char *a, const char *b) { return strverscmp(a, b) < 0; });
  for (const char *match : matches)
    paths.add(Text(match));
  globfree(&found);
  return hasMatches || Report(files, "the pattern", word).fail("matches no file");
}

Text typeOfOneImage(const Type &list) {
  string_view name = list.name.view();
  const LeafType &samples = list.leaves[Samples];
  Text type;
  type.print("%simage<%s>(%" PRId64 ")%s",
             name.starts_with("spatial")        ? "spatial "
             : name.starts_with("multichannel") ? "multichannel "
                                                : "",
             nameOf(samples.scalar), list.leaves[Origins].shape[1],
             samples.shape.from(1).text().str());
  return type;
}

/// Sets aside the next leaf, with this many rows.
uint8_t *addLeaf(Value &value, Scalar scalar, int64_t rows, const Shape &row) {
  Shape shape = Shape{1, {rows}}.then(row);
  Block &block = value.storage.add();
  if (!block.allocate(shape.count() * sizeOf(scalar)))
    return nullptr;
  value.leaves.add({scalar, shape, block.data()});
  return block.data();
}

uint8_t *append(uint8_t *end, const Leaf &leaf) {
  size_t bytes = leaf.shape.count() * sizeOf(leaf.scalar);
  return static_cast<uint8_t *>(std::memcpy(end, leaf.data, bytes)) + bytes;
}

} // namespace

bool readImageList(Files &files, const Type &type, std::span<const char *const> words,
                   Value &value) {
  files.error.clear();
  value = Value();
  List<Text> paths;
  for (string_view lines : words)
    while (!lines.empty())
      if (!addPaths(files, Text(nextWord(lines, "\n")).str(), paths))
        return false;
  if (paths.empty()) {
    files.error.append("expected the names of files, or a pattern");
    return false;
  }

  Type one;
  if (!one.parse(typeOfOneImage(type).view()))
    return false;
  int dim = one.leaves[0].outerRank;
  List<Value> images;
  int64_t total = 0;
  for (const Text &path : paths) {
    one.setPort(path.view());
    if (!readFile(files, one, path.str(), images.add()))
      return false;
    Report report(files, "image file", path.str());
    Shape shape = images.back().leaves[0].shape, first = images[0].leaves[0].shape;
    if (shape.from(dim) != first.from(dim))
      return report.fail("has samples of shape %s, but those of \"%s\" have %s",
                         shape.from(dim).text().str(), paths[0].str(),
                         first.from(dim).text().str());
    if ((total += shape.first(dim).count()) > INT32_MAX)
      return report.fail("brings the list beyond %d samples; read the files one by one with "
                         "load_image",
                         INT32_MAX);
  }

  auto count = int64_t(images.size());
  uint8_t *next[Names + 1];
  for (int member = Samples; member <= Names; ++member) {
    const LeafType &leaf = type.leaves[member];
    next[member] = member == Samples
                       ? addLeaf(value, leaf.scalar, total, images[0].leaves[0].shape.from(dim))
                       : addLeaf(value, leaf.scalar, count, leaf.shape.from(1));
    if (!next[member])
      return Report(files, "image file", paths.back().str()).outOfMemory(0);
  }
  int32_t start = 0;
  for (int64_t number = 0; number < count; ++number) {
    Value image = std::move(images[number]); // so that the samples are not held twice
    const Shape &shape = image.leaves[0].shape;
    int32_t sizes[spaceTime];
    std::copy_n(shape.extents, dim, sizes);
    next[Samples] = append(next[Samples], image.leaves[0]);
    next[Starts] = append(next[Starts], {Scalar::Int32, {}, &start});
    next[Sizes] = append(next[Sizes], {Scalar::Int32, {1, {dim}}, sizes});
    next[Origins] = append(next[Origins], image.leaves[1]);
    next[Directions] = append(next[Directions], image.leaves[2]);
    storeString(value, paths[number].view(), next[Names] + number * sizeOf(Scalar::String));
    start += int32_t(shape.first(dim).count());
  }
  return true;
}

} // namespace dslc::formats

#include "stdlib/runtime/library/values.h"

#include "stdlib/runtime/abi.h"
#include "stdlib/runtime/formats/admission.h"
#include "stdlib/runtime/formats/inheritance.h"

#include <cstring>

namespace dslc::runtime {
namespace {

using namespace formats;

bool refuse(Files &files, const char *cause) {
  files.error.append(cause);
  return false;
}

void *allocate(Value &value, size_t bytes) {
  Block &block = value.storage.add();
  return block.allocate(bytes) ? block.data() : nullptr;
}

/// Gives a leaf's data: pointers to the strings, which follow them in one block with their bytes.
template <typename TextAt> const void *copyStrings(Value &value, size_t count, TextAt textAt) {
  size_t bytes = count * (sizeof(dsl_string *) + sizeof(dsl_string) + 1);
  for (size_t index = 0; index < count; ++index)
    bytes += textAt(index).size();
  auto **pointers = static_cast<dsl_string **>(allocate(value, bytes));
  if (!pointers)
    return nullptr;
  auto *strings = reinterpret_cast<dsl_string *>(pointers + count);
  auto *next = reinterpret_cast<char *>(strings + count);
  for (size_t index = 0; index < count; ++index) {
    std::string_view text = textAt(index);
    strings[index] = {int64_t(text.size()), next};
    pointers[index] = &strings[index];
    std::memcpy(next, text.data(), text.size());
    next += text.size();
    *next++ = '\0';
  }
  return pointers;
}

bool takeStrings(Files &files, Value &value, Leaf leaf) {
  std::span texts(static_cast<const char *const *>(leaf.data), leaf.shape.count());
  for (const char *text : texts)
    if (!text)
      return refuse(files, "a string is a null pointer");
  leaf.data =
      copyStrings(value, texts.size(), [&](size_t i) { return std::string_view(texts[i]); });
  return value.leaves.add(leaf).data || refuse(files, "out of memory");
}

bool takeLeaf(Files &files, const LeafType &type, const void *data, const size_t *&extents,
              Value &value) {
  Leaf leaf{type.scalar, type.shape, data};
  for (int64_t &extent : std::span(leaf.shape.extents, leaf.shape.rank))
    if (extent == dynamicExtent) {
      if (*extents > INT32_MAX)
        return refuse(files, "a size is over 2147483647");
      extent = int64_t(*extents++);
    }
  int64_t count = leaf.shape.count();
  if (count < 0 || (type.role == LeafType::Samples && count > INT32_MAX))
    return refuse(files, "it has too many elements");
  if (!data && count > 0)
    return refuse(files, "it is a null pointer");
  if (type.scalar == Scalar::String)
    return takeStrings(files, value, leaf);
  if (type.shape.count() >= 0 || count == 0)
    return addCopy(value, leaf) || refuse(files, "out of memory");
  value.leaves.add(leaf);
  return true;
}

/// Brings the image that the last leaves hold, whose geometry is our copy, into the run's world.
bool placeImage(Files &files, const LeafType &type, string_view header, Value &value) {
  Report report(files, "image", "");
  report.subject = Text("the image");
  Leaf *leaves = value.leaves.end() - 3;
  auto *origin = static_cast<double *>(const_cast<void *>(leaves[1].data));
  auto *directions = static_cast<double *>(const_cast<void *>(leaves[2].data));
  Geometry geometry = Geometry::of(type.outerRank, origin, directions);
  Facts facts;
  Text keys;
  if (string_view malformed = parseFacts(header, facts, keys); !malformed.empty())
    return report.fail("has the malformed line %s in its header", quoted(malformed).str());
  if (facts.grid.orientation == Orientation::None && geometry.withoutTime() != Geometry())
    facts.grid.orientation = Orientation::Given;
  Leaf &samples = leaves[0];
  if (facts.samples.packing.storedCount() != samples.shape[samples.shape.rank - 1])
    facts.samples.packing = {};
  if (type.outerRank == spaceTime && facts.samples.series.unit.empty())
    facts.samples.series.unit = "s";

  TensorMap change;
  if (!admitImage(report, type, samples.shape, geometry, facts, change))
    return false;
  geometry.storeIn(type.outerRank, origin, directions);
  if (change.isIdentity())
    return true;
  size_t bytes = samples.shape.count() * sizeOf(samples.scalar);
  void *copy = allocate(value, bytes);
  if (!copy)
    return report.outOfMemory(bytes);
  samples.data = std::memcpy(copy, samples.data, bytes);
  change.apply(samples.scalar, copy, samples.shape.count());
  return true;
}

/// Separates the headers of the images in a struct.
constexpr char betweenHeaders = '\f';

} // namespace

bool takeFromCaller(Files &files, const Type &type, CallerValue given, Value &value) {
  string_view headers = given.space ? given.space : "";
  for (const LeafType &leaf : type.leaves) {
    if (!takeLeaf(files, leaf, *given.leaves++, given.extents, value))
      return false;
    if (leaf.role != LeafType::Directions)
      continue;
    string_view header = take(headers, headers.find(betweenHeaders));
    if (header.size() < headers.size()) // the last one serves for the rest
      headers = drop(headers, header.size() + 1);
    if (!placeImage(files, *(&leaf - 2), header, value))
      return false;
  }
  return true;
}

Text headersOf(const Files &files, const Type &type, std::span<const Leaf> leaves) {
  Text text;
  bool isFirst = true;
  for (const Array &array : arraysOfValue(type, leaves)) {
    if (array.layout != Array::Image)
      continue;
    if (!std::exchange(isFirst, false))
      text.append(betweenHeaders);
    printFacts(text, factsOf(files, array));
  }
  return text;
}

bool addCopy(Value &value, Leaf leaf) {
  size_t count = leaf.shape.count();
  if (leaf.scalar == Scalar::String) {
    const auto *strings = static_cast<const dsl_string *const *>(leaf.data);
    leaf.data = copyStrings(value, count, [&](size_t index) {
      return std::string_view(strings[index]->bytes, strings[index]->length);
    });
  } else {
    void *copy = allocate(value, count * sizeOf(leaf.scalar));
    leaf.data =
        copy && count > 0 ? std::memcpy(copy, leaf.data, count * sizeOf(leaf.scalar)) : copy;
  }
  return value.leaves.add(leaf).data != nullptr;
}

List<const char *> textsOf(const Leaf &leaf) {
  List<const char *> texts;
  if (leaf.scalar == Scalar::String)
    for (const dsl_string *string :
         std::span(static_cast<const dsl_string *const *>(leaf.data), leaf.shape.count()))
      texts.add(string->bytes);
  return texts;
}

} // namespace dslc::runtime

// Values spelled out on the command line.
#include "stdlib/runtime/formats/matching.h"
#include "stdlib/runtime/formats/report.h"
#include "stdlib/runtime/formats/spelling.h"
#include "stdlib/runtime/formats/string_leaves.h"
#include "stdlib/runtime/formats/structs.h"

#include <algorithm>
#include <unistd.h>

namespace dslc::formats {
namespace {

constexpr string_view separators = " \t\r\n,[]{}";

bool hasLiterals(const Type &type) { return !type.isStruct && !type.isImage(); }

/// How many components the word spells, or -1 if it is not a list of them.
int64_t countLiterals(string_view word, Scalar scalar) {
  int64_t count = 0;
  for (string_view part; !(part = nextWord(word, separators)).empty(); ++count)
    if (double unused; parseScalar(part, scalar, &unused) == Parsed::Malformed)
      return -1;
  return count;
}

const char *describe(Scalar scalar) {
  return scalar == Scalar::Bool ? "true or false" : isFloating(scalar) ? "a number" : "an integer";
}

bool namesFile(const Type &type, const char *word) {
  const LeafType &leaf = type.leaves[0];
  if (!hasLiterals(type))
    return true;
  bool exists = string_view(word) == "-" ? leaf.shape.rank > 0 : access(word, F_OK) == 0;
  if (leaf.scalar == Scalar::String)
    return leaf.shape.rank > 0 && (exists || (leaf.shape.count() < 0 && !contains(word, ',')));
  int64_t literals = countLiterals(word, leaf.scalar);
  if (literals >= 0)
    return leaf.shape.count() < 0 && (exists || !word[0]);
  if (exists || leaf.shape.rank == 0)
    return exists;
  // Neither a file nor a list: the message should be about what it more likely is.
  string_view rest = word;
  return countLiterals(nextWord(rest, separators), leaf.scalar) < 0;
}

void splitWords(const LeafType &leaf, std::span<const char *const> words,
                List<string_view> &parts) {
  bool isString = leaf.scalar == Scalar::String;
  for (string_view word : words) {
    if (isString && (words.size() > 1 || leaf.shape.count() == 1))
      parts.add(word);
    else if (leaf.shape.rank == 0)
      parts.add(trim(word));
    else
      for (string_view part; !(part = nextWord(word, isString ? "," : separators)).empty();)
        parts.add(part);
  }
}

bool findShape(Text &error, const LeafType &type, std::span<const char *const> words, int64_t given,
               Shape &shape) {
  const Shape &wanted = type.shape;
  shape = wanted;
  if (!wanted.isDynamic()) {
    if (given != wanted.count())
      error.print("expected %" PRId64 " value%s, got %" PRId64, wanted.count(),
                  wanted.count() == 1 ? "" : "s", given);
    return error.empty();
  }
  Text joined;
  for (const char *word : words)
    joined.append(word).append(' ');
  Shape written = {1, {given}};
  if (type.scalar != Scalar::String && !shapeOfLiteral(joined.view(), written)) {
    error.append("the brackets do not match, or the rows differ in length");
    return false;
  }
  // What follows an axis of length 0 cannot be written.
  if (given == 0 && written.rank < wanted.rank)
    written = written.then(withDynamicAs(0, wanted.from(written.rank)));
  if (matchAxes(written, wanted, Missing::IsRefused, shape) ||
      (written.rank <= 1 && matchCount(given, wanted, shape))) {
    if (shape.count() < 0)
      error.print("the shape %s is too large, even with no elements", shape.text().str());
    return error.empty();
  }
  if (written.rank > 1)
    error.print("expected shape %s, got %s", wanted.text().str(), written.text().str());
  else if (std::count(wanted.extents, wanted.extents + wanted.rank, dynamicExtent) > 1)
    error.print("expected a file, or brackets that show the shape %s, as in [[1,2],[3,4]]",
                wanted.text().str());
  else
    error.print("expected a multiple of %" PRId64 " values, got %" PRId64,
                withDynamicAs(1, wanted).count(), given);
  return false;
}

bool parsePart(Text &error, string_view part, Scalar scalar, Value &value, void *out) {
  if (scalar == Scalar::String) {
    storeString(value, part, out);
    return true;
  }
  Parsed parsed = parseScalar(part, scalar, out);
  if (parsed == Parsed::Ok)
    return true;
  bool isMisspelt = scalar == Scalar::Bool || parsed == Parsed::Malformed ||
                    (!isFloating(scalar) && part.find_first_of(".nN") != string_view::npos);
  if (isMisspelt)
    error.print("expected %s, got %s", describe(scalar), quoted(part).str());
  else
    error.print("%s does not fit in %s", quoted(part).str(), nameOf(scalar));
  return false;
}

/// Takes the values up to a closing bracket, or the end, off the text.
bool takeList(string_view &text, int depth, Shape &shape) {
  Shape each;
  int64_t count = 0;
  for (;; ++count) {
    text = drop(text, text.find_first_not_of(" \t\r\n,"));
    if (text.empty() || contains("]}", text[0]))
      break;
    Shape part;
    if (contains("[{", text[0])) {
      text.remove_prefix(1);
      if (depth + 1 == maxRank || !takeList(text, depth + 1, part) || text.empty())
        return false;
      text.remove_prefix(1);
    } else {
      text = drop(text, text.find_first_of(separators));
    }
    if (count > 0 && part != each)
      return false;
    each = part;
  }
  shape = Shape{1, {count}}.then(each);
  return true;
}

} // namespace

bool shapeOfLiteral(string_view text, Shape &shape) {
  if (!takeList(text, 0, shape) || !text.empty())
    return false;
  if (shape[0] == 1) // one value, and no list of them
    shape = shape.from(1);
  return true;
}

size_t countWords(const Type &type, std::span<const char *const> following) {
  if (type.isImageList() && !following.empty()) {
    auto isOption = [](const char *word) { return word[0] == '-' && word[1]; };
    return std::ranges::find_if(following.subspan(1), isOption) - following.begin();
  }
  const LeafType &leaf = type.leaves[0];
  int64_t wanted = hasLiterals(type) ? leaf.shape.count() : 1;
  if (wanted < 0 && leaf.scalar != Scalar::String)
    wanted = INT64_MAX;
  if (wanted <= 1 || following.empty())
    return std::min<size_t>(following.size(), 1);
  size_t used = 0;
  for (int64_t given = 0; given < wanted && used < following.size(); ++used) {
    int64_t literals = leaf.scalar != Scalar::String ? countLiterals(following[used], leaf.scalar)
                       : following[used][0] == '-'   ? -1
                                                     : 1;
    if (literals < 0)
      break;
    given += literals;
  }
  return std::max<size_t>(used, 1);
}

bool readWords(Files &files, const Type &type, std::span<const char *const> words, Value &value,
               const ReadOptions &options) {
  if (type.isImageList())
    return readImageList(files, type, words, value);
  if (words.size() == 1 && namesFile(type, words[0]))
    return readFile(files, type, words[0], value, options);
  files.error.clear();
  value = Value();
  if (!hasLiterals(type)) {
    files.error.append("expected the name of one file");
    return false;
  }
  const LeafType &wanted = type.leaves[0];
  List<string_view> parts;
  splitWords(wanted, words, parts);
  Block data;
  size_t size = sizeOf(wanted.scalar);
  if (!data.allocate(parts.size() * size))
    stopForLackOfMemory();
  for (size_t index = 0; index < parts.size(); ++index)
    if (!parsePart(files.error, parts[index], wanted.scalar, value, data.data() + index * size))
      return false;
  Leaf &leaf = value.leaves.add({wanted.scalar, {}, data.data()});
  value.storage.add(std::move(data));
  return findShape(files.error, wanted, words, int64_t(parts.size()), leaf.shape);
}

} // namespace dslc::formats

#include "stdlib/runtime/formats/npy.h"

#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/readers.h"
#include "stdlib/runtime/formats/string_leaves.h"

#include <algorithm>

namespace dslc::formats {
namespace {

struct TypeCode {
  const char *code;
  Scalar scalar;
};
constexpr TypeCode typeCodes[] = {
    {"b1", Scalar::Bool},    {"i1", Scalar::Int8},    {"i2", Scalar::Int16},
    {"i4", Scalar::Int32},   {"i8", Scalar::Int64},   {"u1", Scalar::UInt8},
    {"u2", Scalar::UInt16},  {"u4", Scalar::UInt32},  {"u8", Scalar::UInt64},
    {"f2", Scalar::Float16}, {"f4", Scalar::Float32}, {"f8", Scalar::Float64}};

void appendUtf8(Text &text, uint32_t character) {
  if (character > 0x10ffff)
    character = 0xfffd;
  int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  text.append(char((following ? 0xff80 >> following : 0) | character >> 6 * following));
  while (following-- > 0)
    text.append(char(0x80 | (character >> 6 * following & 0x3f)));
}

/// Removes the first character. A byte that is not UTF-8 counts as Latin-1.
uint32_t nextCharacter(string_view &text) {
  auto lead = uint8_t(text[0]);
  size_t length = std::countl_one(lead);
  text.remove_prefix(1);
  if (length < 2 || length > 4 || text.size() < length - 1)
    return lead;
  uint32_t character = lead & 0x7f >> length;
  for (char byte : take(text, length - 1)) {
    if ((byte & 0xc0) != 0x80)
      return lead;
    character = character << 6 | (byte & 0x3f);
  }
  text.remove_prefix(length - 1);
  return std::min<uint32_t>(character, 0x10ffff);
}

class NpyReader {
public:
  NpyReader(Reading &reading, Stream &stream)
      : reading(reading), report(reading.report), header(reading.header), stream(stream) {}

  bool read() {
    if (!readDictionary() || !readType() || !readShape())
      return false;
    return header.scalar == Scalar::String ? readStrings() : reading.readAll(stream);
  }

private:
  bool failMalformed() { return report.fail("is corrupt: its NumPy header is malformed"); }

  bool readDictionary() {
    uint8_t start[12] = {};
    if (!stream.read(start, 10))
      return false;
    if (string_view(reinterpret_cast<char *>(start), 6) != "\x93NUMPY")
      return report.fail("is not a NumPy array");
    if (start[6] < 1 || start[6] > 3)
      return report.fail("has the unknown NumPy format version %d", start[6]);
    if (start[6] > 1 && !stream.read(start + 10, 2))
      return false;
    uint32_t length = start[8] | start[9] << 8 | start[10] << 16 | uint32_t(start[11]) << 24;
    if (length > 1 << 20)
      return failMalformed();
    dictionary.resize(length);
    return stream.read(dictionary.data(), length);
  }

  /// The text from a key's value on.
  string_view after(string_view key) const {
    string_view text(dictionary.data(), dictionary.size());
    text = drop(text, text.find(key));
    return trim(drop(drop(text, text.find(':')), 1));
  }

  bool readType() {
    string_view text = after("descr");
    if (text.starts_with('['))
      return report.fail("holds a structured array; save its fields as the members of an .npz");
    string_view description = nextWord(text, "'\""), code = description;
    if (code.empty())
      return failMalformed();
    header.swapsBytes = code[0] == (hostIsBigEndian ? '<' : '>');
    code = drop(code, contains("<>|=", code[0]));
    if (code.starts_with('O'))
      return report.fail("holds pickled Python objects; save an array of numbers");
    if (code.starts_with('U') || code.starts_with('S')) {
      header.scalar = Scalar::String;
      characterSize = code[0] == 'U' ? 4 : 1;
      return (parseInteger(drop(code, 1), stringLength) && stringLength > 0 &&
              stringLength < 1 << 22) ||
             failMalformed();
    }
    isComplex = code == "c8" || code == "c16";
    if (isComplex)
      code = code == "c8" ? "f4" : "f8";
    for (const TypeCode &type : typeCodes) {
      header.scalar = type.scalar;
      if (code == type.code)
        return true;
    }
    return report.fail("has the unsupported NumPy type %s", quoted(description).str());
  }

  bool readShape() {
    string_view text = after("shape"), order = after("fortran_order");
    bool isFortran = order.starts_with("True");
    if (!text.starts_with('(') || !contains(text, ')') ||
        !(isFortran || order.starts_with("False")))
      return failMalformed();
    text = take(text, text.find(')'));
    for (string_view word; !(word = nextWord(text, "(, L")).empty();) {
      int64_t extent = 0;
      if (!parseInteger(word, extent) || extent < 0 || header.shape.rank + isComplex == maxRank)
        return failMalformed();
      header.shape.add(extent);
    }
    header.axes = Header::Exact;
    int rank = header.shape.rank;
    // An archive's geometry has told it already.
    int knownGrid = std::exchange(header.gridRank, rank);
    for (int axis = 0; axis < rank; ++axis)
      header.storageOrder.add(isFortran ? rank - 1 - axis : axis);
    if (isComplex) {
      header.storageOrder.add(rank);
      header.shape.add(2);
    }
    if (knownGrid >= 3 && knownGrid <= rank && knownGrid != reading.type->outerRank) {
      if (knownGrid == spaceTime)
        header.moveAxis(0, 3);
      header.gridRank = 3;
      header.axes = Header::Labelled;
    }
    return reading.checkSize();
  }

  bool readStrings() {
    size_t bytesEach = stringLength * characterSize;
    int64_t count = header.shape.count();
    if (count > INT32_MAX)
      return failMalformed();
    bool swapsBytes = std::exchange(header.swapsBytes, false);
    if (!stream.promise(count * bytesEach) || !reading.wantsSamples())
      return !report.failed();
    if (!reading.begin())
      return false;
    List<uint32_t> stored;
    stored.resize(stringLength);
    for (int64_t index = 0; index < count; ++index) {
      if (!stream.read(stored.data(), bytesEach))
        return false;
      swapBytes(stored.data(), swapsBytes ? characterSize : 1, stringLength);
      Text text;
      if (characterSize == 1)
        text.append({reinterpret_cast<char *>(stored.data()), bytesEach});
      else
        for (uint32_t character : stored)
          appendUtf8(text, character);
      const void *string = nullptr;
      storeString(reading.value, take(text.view(), text.view().find_last_not_of('\0') + 1),
                  &string);
      if (!reading.put(&string, 1))
        return false;
    }
    return stream.finish();
  }

  Reading &reading;
  Report &report;
  Header &header;
  Stream &stream;
  List<char> dictionary;
  bool isComplex = false;
  int64_t stringLength = 0, characterSize = 1;
};

/// Pads the strings to one length, which it returns.
size_t encodeStrings(const Array &array, List<uint32_t> &characters) {
  size_t longest = 1;
  for (int64_t index = 0; index < array.shape.count(); ++index) {
    size_t length = 0;
    for (string_view text = stringAt(array.data, index); !text.empty(); nextCharacter(text))
      ++length;
    longest = std::max(longest, length);
  }
  for (int64_t index = 0; index < array.shape.count(); ++index) {
    for (string_view text = stringAt(array.data, index); !text.empty();)
      characters.add(nextCharacter(text));
    characters.resize((index + 1) * longest);
  }
  return longest;
}

} // namespace

NpyBytes::NpyBytes(const Array &array) {
  Text dictionary("{'descr': '");
  dictionary.append(sizeOf(array.scalar) == 1 ? '|' : hostIsBigEndian ? '>' : '<');
  if (array.scalar == Scalar::String) {
    dictionary.print("U%zu", encodeStrings(array, characters));
    body = {reinterpret_cast<char *>(characters.data()), characters.size() * 4};
  } else {
    dictionary.append(std::ranges::find(typeCodes, array.scalar, &TypeCode::scalar)->code);
    body = {static_cast<const char *>(array.data), array.bytes()};
  }
  dictionary.append("', 'fortran_order': False, 'shape': (");
  for (int axis = 0; axis < array.shape.rank; ++axis)
    dictionary.print("%" PRId64 ", ", array.shape[axis]);
  dictionary.append("), }");
  constexpr size_t prefixSize = 10, alignment = 64;
  while ((prefixSize + dictionary.size() + 1) % alignment != 0)
    dictionary.append(' ');
  dictionary.append('\n');
  header.append("\x93NUMPY\1").append('\0');
  header.append(char(dictionary.size())).append(char(dictionary.size() >> 8));
  header.append(dictionary.view());
}

bool readNpy(Reading &reading, Stream &stream) { return NpyReader(reading, stream).read(); }

bool writeNpy(Output &out, const Array &array) {
  NpyBytes bytes(array);
  return out.write(bytes.header.view()) && out.write(bytes.body);
}

} // namespace dslc::formats

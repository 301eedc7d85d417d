#include "stdlib/runtime/formats/zip.h"

#include "stdlib/runtime/formats/crc32.h"
#include "stdlib/runtime/formats/spelling.h"

#include <algorithm>

namespace dslc::formats {
namespace {

constexpr string_view localMark = "PK\3\4", entryMark = "PK\1\2", endMark = "PK\5\6",
                      end64Mark = "PK\6\6", locatorMark = "PK\6\7";
/// A 32-bit field with this value has its real one in the zip64 extra field.
constexpr uint64_t seeZip64 = 0xffffffff;
constexpr int zip64Tag = 1, zip64Version = 45;

/// A little-endian number; bytes beyond the text count as 0.
uint64_t numberAt(string_view text, size_t offset, size_t size) {
  uint64_t value = 0;
  int shift = 0;
  for (char byte : take(drop(text, offset), size))
    value |= uint64_t(uint8_t(byte)) << std::exchange(shift, shift + 8);
  return value;
}

struct Number {
  uint64_t value;
  int size;
};

void appendNumbers(Text &text, std::initializer_list<Number> numbers) {
  for (Number number : numbers)
    for (int byte = 0; byte < number.size; ++byte)
      text.append(char(number.value >> 8 * byte));
}

bool failCorrupt(Source &source) { return source.report.fail("is a corrupt zip archive"); }

bool findDirectory(Source &source, uint64_t &offset, uint64_t &size) {
  constexpr uint64_t endSize = 22, locatorSize = 20, longestComment = 65535;
  Block storage;
  string_view tail;
  uint64_t length = std::min(source.size(), locatorSize + endSize + longestComment);
  if (!source.readRest(source.size() - length, storage, tail))
    return false;
  size_t end = tail.rfind(endMark);
  if (end == string_view::npos || tail.size() - end < endSize)
    return source.report.fail("is truncated: it ends before its zip directory");
  size = numberAt(tail, end + 12, 4);
  offset = numberAt(tail, end + 16, 4);
  if (end >= locatorSize && drop(tail, end - locatorSize).starts_with(locatorMark)) {
    char buffer[56];
    string_view end64 =
        source.peek(numberAt(tail, end - locatorSize + 8, 8), buffer, sizeof buffer);
    if (!end64.starts_with(end64Mark))
      return failCorrupt(source);
    size = numberAt(end64, 40, 8);
    offset = numberAt(end64, 48, 8);
  }
  return (offset <= source.size() && size <= source.size() - offset) || failCorrupt(source);
}

void readExtraFields(string_view extra, ZipEntry &entry) {
  for (; !extra.empty(); extra = drop(extra, 4 + numberAt(extra, 2, 2))) {
    if (numberAt(extra, 0, 2) != zip64Tag)
      continue;
    size_t next = 4;
    for (uint64_t *field : {&entry.size, &entry.packedSize, &entry.headerOffset})
      if (*field == seeZip64)
        *field = numberAt(extra, std::exchange(next, next + 8), 8);
  }
}

} // namespace

bool readZipDirectory(Source &source, List<ZipEntry> &entries) {
  constexpr size_t entrySize = 46;
  constexpr int stored = 0, deflated = 8;
  uint64_t offset = 0, size = 0;
  if (!findDirectory(source, offset, size))
    return false;
  Block storage;
  if (!storage.allocate(size))
    return source.report.outOfMemory(size);
  if (!source.read(offset, storage.data(), size))
    return false;
  for (string_view rest(reinterpret_cast<char *>(storage.data()), size); !rest.empty();) {
    size_t nameSize = numberAt(rest, 28, 2), extraSize = numberAt(rest, 30, 2);
    if (!rest.starts_with(entryMark) || rest.size() < entrySize + nameSize + extraSize)
      return failCorrupt(source);
    uint64_t method = numberAt(rest, 10, 2);
    bool isEncrypted = numberAt(rest, 8, 2) & 1;
    ZipEntry &entry = entries.add({Text(take(drop(rest, entrySize), nameSize)),
                                   method == stored ? Compression::None : Compression::Deflate,
                                   !isEncrypted && (method == stored || method == deflated),
                                   uint32_t(numberAt(rest, 16, 4)), numberAt(rest, 20, 4),
                                   numberAt(rest, 24, 4), numberAt(rest, 42, 4)});
    readExtraFields(take(drop(rest, entrySize + nameSize), extraSize), entry);
    rest = drop(rest, entrySize + nameSize + extraSize + numberAt(rest, 32, 2));
  }
  return true;
}

bool findZipData(Source &source, const ZipEntry &entry, uint64_t &offset) {
  if (!entry.isReadable)
    return source.report.fail("is encrypted, or compressed in a way that NumPy does not use");
  char buffer[30];
  string_view local = source.peek(entry.headerOffset, buffer, sizeof buffer);
  offset = entry.headerOffset + sizeof buffer + numberAt(local, 26, 2) + numberAt(local, 28, 2);
  return (local.starts_with(localMark) && entry.packedSize <= source.size()) || failCorrupt(source);
}

bool ZipWriter::add(string_view name, string_view head, string_view body) {
  constexpr int utf8Names = 1 << 11, firstOfJanuary1980 = 0x21;
  Crc32 crc;
  crc.add(head.data(), head.size());
  crc.add(body.data(), body.size());
  uint64_t size = head.size() + body.size();
  Text common; // to the local header and the directory: version, flags, method, time, date, ...
  appendNumbers(common, {{zip64Version, 2},
                         {utf8Names, 2},
                         {0, 2},
                         {0, 2},
                         {firstOfJanuary1980, 2},
                         {crc.value(), 4},
                         {seeZip64, 4},
                         {seeZip64, 4},
                         {name.size(), 2}});

  Text local(localMark);
  appendNumbers(local.append(common.view()), {{20, 2}});
  appendNumbers(local.append(name), {{zip64Tag, 2}, {16, 2}, {size, 8}, {size, 8}});

  appendNumbers(directory.append(entryMark), {{zip64Version, 2}});
  appendNumbers(directory.append(common.view()),
                {{28, 2}, {0, 2}, {0, 2}, {0, 2}, {0, 4}, {seeZip64, 4}});
  appendNumbers(directory.append(name),
                {{zip64Tag, 2}, {24, 2}, {size, 8}, {size, 8}, {offset, 8}});
  offset += local.size() + size;
  ++count;
  return out.write(local.append(head).view()) && out.write(body);
}

bool ZipWriter::finish() {
  uint64_t size = directory.size(), shortCount = std::min<uint64_t>(count, 0xffff);
  appendNumbers(directory.append(end64Mark), {{44, 8},
                                              {zip64Version, 2},
                                              {zip64Version, 2},
                                              {0, 8},
                                              {count, 8},
                                              {count, 8},
                                              {size, 8},
                                              {offset, 8}});
  appendNumbers(directory.append(locatorMark), {{0, 4}, {offset + size, 8}, {1, 4}});
  appendNumbers(directory.append(endMark), {{0, 4},
                                            {shortCount, 2},
                                            {shortCount, 2},
                                            {size, 4},
                                            {std::min(offset, seeZip64), 4},
                                            {0, 2}});
  return out.write(directory.view());
}

} // namespace dslc::formats

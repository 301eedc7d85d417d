// Finds and decodes the data of a NRRD file.
#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/detached.h"
#include "stdlib/runtime/formats/nrrd_axes.h"
#include "stdlib/runtime/formats/readers.h"

#include <algorithm>

namespace dslc::formats {
namespace {

enum class Encoding { Binary, Ascii, Hex };

int hexDigit(char c) {
  if (isDigit(c))
    return c - '0';
  c |= 0x20;
  return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

class NrrdReader {
public:
  NrrdReader(Reading &reading, Source &source, const char *path)
      : reading(reading), report(reading.report), header(reading.header), source(source),
        path(path) {}

  bool read() {
    Shape sizes;
    const LeafType *image = reading.wantsImage() ? reading.type : nullptr;
    if (!fields.read(source) || !readNrrdAxes(report, fields, image, header, sizes) ||
        !reading.checkSize() || !readEncoding() || !findDataFiles())
      return false;
    // Every part is checked before the first is read.
    if (!forEachPart(/*reads=*/false))
      return false;
    return !reading.wantsSamples() || (reading.begin() && forEachPart(/*reads=*/true));
  }

private:
  bool readEncoding() {
    for (const char *required : {"type", "encoding"})
      if (fields[required].empty())
        return report.fail("lacks the NRRD field \"%s\"", required);
    if (!findNrrdType(fields["type"], header.scalar))
      return report.fail("has the unsupported sample type %s", quoted(fields["type"]).str());
    string_view name = fields["encoding"], endian = fields["endian"];
    if (isOneOf(name, {"gzip", "gz"}))
      compression = Compression::Gzip;
    else if (isOneOf(name, {"bzip2", "bz2"}))
      compression = Compression::Bzip2;
    else if (isOneOf(name, {"ascii", "text", "txt"}))
      encoding = Encoding::Ascii;
    else if (sameWord(name, "hex"))
      encoding = Encoding::Hex;
    else if (!sameWord(name, "raw"))
      return report.fail("has the unknown encoding %s", quoted(name).str());

    if (encoding != Encoding::Ascii && sizeOf(header.scalar) > 1) {
      if (!isOneOf(endian, {"little", "big"}))
        return report.fail("needs an \"endian\" field that says \"little\" or \"big\"");
      header.swapsBytes = sameWord(endian, "big") != hostIsBigEndian;
    }
    return readSkip("lineskip", "line skip", 0, lineSkip) &&
           readSkip("byteskip", "byte skip", encoding == Encoding::Binary ? -1 : 0, byteSkip);
  }

  bool readSkip(const char *key, const char *name, int least, int64_t &skip) {
    string_view text = fields[key];
    return text.empty() || (parseInteger(text, skip) && skip >= least) ||
           report.fail("has a malformed \"%s\" field: %s", name, quoted(text).str());
  }

  bool findDataFiles() {
    string_view text = fields["datafile"], words = text;
    isDetached = !text.empty();
    isListed = nextWord(words) == "LIST";
    isNumbered = !isListed && contains(text, '%') && numbered.parse(text);
    parts = isListed ? int64_t(fields.listedFiles.size()) : isNumbered ? numbered.count : 1;
    int64_t count = header.shape.count();
    // The files split the slowest axes, so their number must stop at one of them.
    int64_t slices = 1;
    for (int axis = 0; axis < header.shape.rank && slices < parts; ++axis)
      slices *= header.shape[int(header.storageOrder[axis])];
    if (parts == 0 || slices % parts != 0 || (count == 0 && parts > 1))
      return report.fail("names %" PRId64 " data files, which does not agree with its sizes",
                         parts);
    countPerPart = count / parts;
    return true;
  }

  bool forEachPart(bool reads) {
    if (!isDetached)
      return visit(source, fields.dataOffset, reads);
    for (int64_t part = 0; part < parts; ++part) {
      Text name = isNumbered
                      ? numbered[part]
                      : Text(isListed ? fields.listedFiles[part].view() : fields["datafile"]);
      if (!withDataFile(report, path, name.view(),
                        [&](Source &data) { return visit(data, 0, reads); }))
        return false;
    }
    return true;
  }

  bool visit(Source &data, uint64_t offset, bool reads) {
    Text unused;
    for (int64_t line = 0; line < lineSkip; ++line)
      if (!readLine(data, offset, unused, 0))
        return report.fail("is truncated: it ends within the lines to skip");
    if (encoding == Encoding::Binary)
      return visitBinary(data, offset, reads);

    offset += byteSkip;
    uint64_t available = data.size() - std::min(offset, data.size());
    uint64_t least = countPerPart * 2 * (encoding == Encoding::Hex ? sizeOf(header.scalar) : 1);
    if (available + 1 < least)
      return report.fail("is truncated: it is too short for %" PRIu64 " values", countPerPart);
    Block storage;
    string_view text;
    return !reads || (data.readRest(offset, storage, text) &&
                      (encoding == Encoding::Hex ? readHex(text) : readAscii(text)));
  }

  bool visitBinary(Source &data, uint64_t offset, bool reads) {
    Stream stream(data, compression, offset);
    uint64_t bytes = countPerPart * sizeOf(header.scalar), skip = byteSkip, total = 0;
    if (byteSkip < 0) {
      if (!stream.measure(UINT64_MAX, total))
        return false;
      skip = total - std::min(total, bytes);
    }
    if (!stream.skip(skip))
      return false;
    if (!reads)
      return stream.promise(bytes);
    stream.expect(bytes);
    if (!reading.putFrom(stream, countPerPart) || !stream.finish())
      return false;
    uint64_t excess = compression == Compression::None ? data.size() - stream.offsetInFile()
                                                       : stream.position() - skip - bytes;
    if (excess > 2 && !isDetached) // an editor may have added a line end
      report.warn("holds %" PRIu64 " more bytes than its sizes and type account for", excess);
    return true;
  }

  bool readAscii(string_view text) {
    constexpr string_view separators = " \t\r\n\v\f,";
    for (uint64_t index = 0; index < countPerPart; ++index) {
      string_view word = nextWord(text, separators);
      if (word.empty())
        return report.fail("is truncated: it ends after %" PRIu64 " of %" PRIu64 " values", index,
                           countPerPart);
      double number;
      if (parseScalar(standardNumber(word), header.scalar, &number) != Parsed::Ok)
        return report.fail("has %s as value %" PRIu64 ", which is not of its type, %s",
                           quoted(word).str(), index + 1, nameOf(header.scalar));
      if (!reading.put(&number, 1))
        return false;
    }
    if (!nextWord(text, separators).empty())
      report.warn("holds more values than its sizes account for");
    return true;
  }

  bool readHex(string_view text) {
    size_t next = 0;
    for (uint64_t index = 0; index < countPerPart; ++index) {
      uint8_t bytes[8] = {};
      for (size_t digit = 0; digit < 2 * sizeOf(header.scalar); ++digit, ++next) {
        next = text.find_first_not_of(blanks, next);
        if (next == string_view::npos)
          return report.fail("is truncated: it ends after %" PRIu64 " of %" PRIu64 " values", index,
                             countPerPart);
        int value = hexDigit(text[next]);
        if (value < 0)
          return report.fail("has %s among its hexadecimal digits", quoted({&text[next], 1}).str());
        bytes[digit / 2] = bytes[digit / 2] << 4 | value;
      }
      if (!reading.put(bytes, 1))
        return false;
    }
    return true;
  }

  Reading &reading;
  Report &report;
  Header &header;
  Source &source;
  const char *path;
  NrrdFields fields;

  Encoding encoding = Encoding::Binary;
  Compression compression = Compression::None;
  int64_t lineSkip = 0, byteSkip = 0;

  bool isDetached = false, isListed = false, isNumbered = false;
  NumberedNames numbered;
  int64_t parts = 1;
  uint64_t countPerPart = 0;
};

} // namespace

bool readNrrd(Reading &reading, Source &source, const char *path) {
  return NrrdReader(reading, source, path).read();
}

} // namespace dslc::formats

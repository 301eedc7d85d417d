// ITK's MetaImage: lines of "name = value", of which the last says where the samples are.
#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/detached.h"
#include "stdlib/runtime/formats/inheritance.h"
#include "stdlib/runtime/formats/nrrd_fields.h"
#include "stdlib/runtime/formats/readers.h"
#include "stdlib/runtime/formats/writers.h"

#include <algorithm>
#include <cmath>

namespace dslc::formats {
namespace {

struct MetaType {
  const char *name;
  Scalar scalar;
};
constexpr MetaType metaTypes[] = {
    {"MET_UCHAR", Scalar::UInt8},       {"MET_CHAR", Scalar::Int8},
    {"MET_USHORT", Scalar::UInt16},     {"MET_SHORT", Scalar::Int16},
    {"MET_UINT", Scalar::UInt32},       {"MET_INT", Scalar::Int32},
    {"MET_ULONG_LONG", Scalar::UInt64}, {"MET_LONG_LONG", Scalar::Int64},
    {"MET_FLOAT", Scalar::Float32},     {"MET_DOUBLE", Scalar::Float64},
    {"MET_ULONG", Scalar::UInt32},      {"MET_LONG", Scalar::Int32}};

constexpr size_t longestLine = 1 << 16;

string_view withoutByteOrderMark(string_view text) {
  return drop(text, text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

class MetaImageReader {
public:
  MetaImageReader(Reading &reading, Source &source, const char *path)
      : reading(reading), report(reading.report), header(reading.header), source(source),
        path(path) {}

  bool read() {
    if (!readFields() || !readType() || !readAxes() || !readGeometry() || !reading.checkSize() ||
        !findParts() || !forEachPart(/*reads=*/false))
      return false;
    return !reading.wantsSamples() || (reading.begin() && forEachPart(/*reads=*/true));
  }

private:
  struct Field {
    Text name, value;
  };
  using Names = std::initializer_list<const char *>;

  bool readFields() {
    Text line;
    for (int number = 1; offset < source.size(); ++number) {
      if (!readLine(source, offset, line, longestLine))
        offset = source.size();
      string_view text = trim(withoutByteOrderMark(line.view()));
      size_t sign = text.find('=');
      if (sign == string_view::npos && !text.empty())
        return report.fail("has %s on line %d, where a MetaImage header has \"name = value\"",
                           quoted(text).str(), number);
      fields.add({Text(trim(take(text, sign))), Text(trim(drop(text, sign + 1)))});
      if (fields.back().name.view() == "ElementDataFile")
        return true;
    }
    return report.fail("is truncated: its MetaImage header has no \"ElementDataFile\"");
  }

  /// The first of these that the file has.
  const Field *find(Names names) const {
    for (const char *name : names)
      for (const Field &field : fields)
        if (field.name.view() == name)
          return &field;
    return nullptr;
  }
  string_view text(Names names) const { return find(names) ? find(names)->value.view() : ""; }
  bool isTrue(Names names) const { return isOneOf(take(text(names), 1), {"t", "1"}); }

  /// Leaves `out` as it is if there is no such field.
  bool numbers(Names names, Scalar scalar, int count, void *out) {
    const Field *field = find(names);
    if (!field)
      return true;
    string_view rest = field->value.view();
    bool isValid = true;
    for (int index = 0; index < count; ++index)
      isValid &= parseScalar(nextWord(rest), scalar,
                             static_cast<char *>(out) + index * sizeOf(scalar)) == Parsed::Ok;
    return (isValid && trim(rest).empty()) ||
           report.fail("has a malformed \"%s\" field: %s", field->name.str(),
                       quoted(field->value.view()).str());
  }

  bool readType() {
    if (find({"ObjectType"}) && text({"ObjectType"}) != "Image")
      return report.fail("holds a MetaIO %s, not an image", quoted(text({"ObjectType"})).str());
    for (const char *required : {"NDims", "DimSize", "ElementType"})
      if (!find({required}))
        return report.fail("lacks the MetaImage field \"%s\"", required);
    if (find({"BinaryData"}) && !isTrue({"BinaryData"}))
      return report.fail("has its samples as text; save it with binary ones");
    string_view name = text({"ElementType"});
    if (name.ends_with("_ARRAY"))
      name.remove_suffix(6);
    auto *type = std::ranges::find_if(metaTypes, [&](const MetaType &t) { return name == t.name; });
    if (type == std::end(metaTypes))
      return report.fail("has the unsupported sample type %s", quoted(name).str());
    header.scalar = type->scalar;
    header.swapsBytes =
        isTrue({"BinaryDataByteOrderMSB", "ElementByteOrderMSB"}) != hostIsBigEndian;
    return numbers({"HeaderSize"}, Scalar::Int64, 1, &skip);
  }

  bool readAxes() {
    if (!numbers({"NDims"}, Scalar::Int32, 1, &dim))
      return false;
    if (dim < 1 || dim > spaceTime)
      return report.fail("has %d axes, but an image has from 1 to 4", dim);
    int64_t sizes[spaceTime], channels = 1;
    if (!numbers({"DimSize"}, Scalar::Int64, dim, sizes) ||
        !numbers({"ElementNumberOfChannels"}, Scalar::Int64, 1, &channels))
      return false;
    for (int axis = dim; axis-- > 0;)
      header.shape.add(sizes[axis]);
    if (channels < 1 || *std::min_element(sizes, sizes + dim) < 1)
      return report.fail("is corrupt: its header claims the sizes %s, of %" PRId64 " channels",
                         header.shape.text().str(), channels);
    slowest = sizes[dim - 1];
    if (channels > 1)
      header.shape.add(channels);
    header.gridRank = std::min(dim, 3);
    if (dim == spaceTime) {
      header.moveAxis(0, 3);
      header.facts.samples.keepsAxes = channels > 1;
      header.facts.samples.components = channels > 1 ? Components::Unstated : Components::List;
    }
    return true;
  }

  bool readGeometry() {
    double origin[spaceTime] = {}, spacing[spaceTime] = {1, 1, 1, 1};
    double axes[spaceTime * spaceTime] = {}, directions[spaceTime * spaceTime];
    for (int axis = 0; axis < dim; ++axis)
      axes[axis * dim + axis] = 1;
    if (!numbers({"Offset", "Position", "Origin"}, Scalar::Float64, dim, origin) ||
        !numbers({"ElementSpacing", "ElementSize"}, Scalar::Float64, dim, spacing) ||
        !numbers({"TransformMatrix", "Orientation", "Rotation"}, Scalar::Float64, dim * dim, axes))
      return false;
    for (int row = 0; row < dim; ++row)
      for (int axis = 0; axis < dim; ++axis)
        directions[row * dim + axis] = axes[axis * dim + row] * spacing[axis];
    header.geometry = Geometry::of(dim, origin, directions);
    Facts &facts = header.facts;
    facts.grid.orientation = Orientation::Unnamed;
    facts.grid.space = dim >= 3 ? "LPS" : "";
    if (dim == spaceTime)
      facts.samples.series = facts.samples.series.along(header.geometry.time);
    return readFacts();
  }

  bool readFacts() {
    for (const Field &field : fields)
      if (string_view name = field.name.view();
          name.starts_with(factKeyPrefix) &&
          !parseFact(drop(name, factKeyPrefix.size()), field.value.view(), header.facts))
        return report.fail("has a malformed \"%s\" field: %s", field.name.str(),
                           quoted(field.value.view()).str());
    header.matrix = header.facts.samples.packing;
    return true;
  }

  bool findParts() {
    string_view name = text({"ElementDataFile"}), words = name;
    if (sameWord(name, "LOCAL"))
      return true;
    if (nextWord(words) == "LIST") {
      Block storage;
      string_view rest;
      if (!source.readRest(offset, storage, rest))
        return false;
      for (string_view line; !(line = nextWord(rest, "\r\n")).empty();)
        if (!trim(line).empty())
          parts.add(Text(trim(line)));
    } else if (NumberedNames numbered; contains(name, '%') && numbered.parse(name)) {
      for (int64_t part = 0; part < std::min(numbered.count, std::min(slowest, mostParts) + 1);
           ++part)
        parts.add(numbered[part]);
    } else {
      parts.add(Text(name));
    }
    return (!parts.empty() && (slowest % int64_t(parts.size()) == 0 || isOneForEachSlice())) ||
           report.fail("names %zu data files, which does not agree with its sizes", parts.size());
  }

  bool isOneForEachSlice() const {
    return dim == spaceTime && int64_t(parts.size()) == slowest * header.shape[0];
  }

  bool forEachPart(bool reads) {
    if (parts.empty())
      return visit(source, offset, reads);
    return std::ranges::all_of(parts, [&](const Text &name) {
      return withDataFile(report, path, name.view(),
                          [&](Source &data) { return visit(data, 0, reads); });
    });
  }

  /// A header size of -1 puts the samples at the file's end.
  bool visit(Source &data, uint64_t start, bool reads) {
    uint64_t count = header.shape.count() / std::max<size_t>(parts.size(), 1);
    uint64_t bytes = count * sizeOf(header.scalar);
    bool isCompressed = isTrue({"CompressedData"});
    if (skip > 0)
      start = skip;
    else if (skip < 0 && !isCompressed)
      start = std::max(start, data.size() - std::min(bytes, data.size()));
    Stream stream(data, isCompressed ? Compression::Zlib : Compression::None, start);
    if (!reads)
      return stream.promise(bytes);
    stream.expect(bytes);
    return reading.putFrom(stream, count) && stream.finish();
  }

  static constexpr int64_t mostParts = 1 << 20;

  Reading &reading;
  Report &report;
  Header &header;
  Source &source;
  const char *path;
  List<Field> fields;
  uint64_t offset = 0; // just past the header
  int32_t dim = 0;
  int64_t skip = 0, slowest = 1;
  List<Text> parts; // none if the samples follow the header
};

void printNumbers(Text &text, const char *name, std::span<const double> numbers) {
  text.print("%s =", name);
  for (double number : numbers)
    printReal(text.append(' '), number + 0.0); // with no -0
  text.append('\n');
}

void printGeometry(Text &text, const Array &array) {
  int dim = array.gridRank;
  double origin[spaceTime], directions[spaceTime * spaceTime];
  double spacing[spaceTime] = {}, axes[spaceTime * spaceTime];
  array.geometry.storeIn(dim, origin, directions);
  for (int axis = 0; axis < dim; ++axis) {
    for (int row = 0; row < dim; ++row)
      spacing[axis] = std::hypot(spacing[axis], directions[row * dim + axis]);
    for (int row = 0; row < dim; ++row)
      axes[axis * dim + row] = directions[row * dim + axis] / spacing[axis];
  }
  printNumbers(text, "TransformMatrix", {axes, size_t(dim * dim)});
  printNumbers(text, "Offset", {origin, size_t(dim)});
  printNumbers(text, "ElementSpacing", {spacing, size_t(dim)});
}

/// ITK passes over fields that it does not know.
void printFactFields(Text &text, Facts facts) {
  facts.keys = {};
  Text lines;
  printFacts(lines, facts);
  for (string_view rest = lines.view(), line; !(line = nextWord(rest, "\n")).empty();) {
    size_t colon = line.find(':');
    text.append(factKeyPrefix).append(take(line, colon)).append(" =");
    text.append(drop(line, colon + 1)).append('\n');
  }
}

} // namespace

bool isMetaImage(string_view start) {
  for (string_view rest = withoutByteOrderMark(start), line;
       !(line = nextWord(rest, "\r\n")).empty();)
    if (contains(line, '=') && isOneOf(nextWord(line, " \t="), {"ObjectType", "NDims"}))
      return true;
  return false;
}

bool readMetaImage(Reading &reading, Source &source, const char *path) {
  return MetaImageReader(reading, source, path).read();
}

bool writeMetaImage(Output &out, const Array &original) {
  if (original.shape.count() == 0)
    return out.report.fail("cannot hold an empty image");
  Outgoing image(out.report, original);
  Array &array = image.array;
  if (!image.convertTo("LPS", "LPS") || !image.packMatrices(/*listsLowerTriangle=*/false))
    return false;
  image.restoreVolume(/*leastRank=*/1);

  Text text;
  text.print("ObjectType = Image\nNDims = %d\nBinaryData = True\nBinaryDataByteOrderMSB = %s\n"
             "CompressedData = False\n",
             array.gridRank, hostIsBigEndian ? "True" : "False");
  printGeometry(text, array);
  printFactFields(text, image.facts);
  text.append("DimSize =");
  for (int axis = array.gridRank; axis-- > 0;)
    text.print(" %" PRId64, array.shape[axis]);
  if (int64_t channels = array.valueShape().count(); channels > 1)
    text.print("\nElementNumberOfChannels = %" PRId64, channels);
  Scalar scalar = array.scalar == Scalar::Bool ? Scalar::UInt8 : array.scalar;
  text.print("\nElementType = %s\nElementDataFile = ",
             std::ranges::find(metaTypes, scalar, &MetaType::scalar)->name);
  if (hasEnding(out.path, ".mhd"))
    return writeDetached(out, text, array);
  return out.write(text.append("LOCAL\n").view()) && out.write(array.data, array.bytes());
}

} // namespace dslc::formats

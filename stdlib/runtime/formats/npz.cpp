// NumPy's archives. A struct's members go by their paths, as "layer.weights". An image is its
// samples, with "origin", "directions" and the facts of its "header" beside them.
#include "stdlib/runtime/abi.h"
#include "stdlib/runtime/formats/crc32.h"
#include "stdlib/runtime/formats/inheritance.h"
#include "stdlib/runtime/formats/npy.h"
#include "stdlib/runtime/formats/readers.h"
#include "stdlib/runtime/formats/string_leaves.h"
#include "stdlib/runtime/formats/zip.h"

#include <algorithm>

namespace dslc::formats {
namespace {

Text joined(string_view outer, string_view inner) {
  Text path(outer);
  path.append(outer.empty() || inner.empty() ? "" : ".").append(inner);
  return path;
}

string_view memberName(const ZipEntry &entry) {
  string_view name = entry.name.view();
  return take(name, name.size() - (name.ends_with(".npy") ? 4 : 0));
}

class Archive {
public:
  explicit Archive(Source &source) : source(source), report(source.report) {}

  bool open() {
    if (!readZipDirectory(source, entries))
      return false;
    if (std::ranges::any_of(
            entries, [](const ZipEntry &entry) { return entry.name.view().ends_with(".npy"); }))
      return true;
    if (find("[Content_Types].xml") || find("content.xml"))
      return report.fail("is a workbook or another office document; save the sheet as CSV");
    return report.fail("is a zip archive with no NumPy arrays in it; unpack it first");
  }

  bool read(Reading &reading, string_view member) {
    const ZipEntry *entry = !member.empty()       ? find(member)
                            : entries.size() == 1 ? &entries[0]
                            : find("origin")      ? find("samples")
                                                  : nullptr;
    if (!entry && member.empty())
      return report.fail("holds several arrays (%s), where one is expected", listMembers().str());
    if (!entry)
      return report.fail("has no member %s; it holds %s", quoted(member).str(),
                         listMembers().str());
    if (reading.wantsImage() && !readGeometry(reading, member))
      return false;
    Text subject(report.subject.view());
    report.subject.print(" (member %s)", quoted(memberName(*entry)).str());
    bool succeeded = readEntry(reading, *entry);
    report.subject = std::move(subject);
    return succeeded;
  }

  void listInto(List<Text> &names) const {
    for (const ZipEntry &entry : entries)
      if (entry.name.view().ends_with(".npy"))
        names.add(Text(memberName(entry)));
  }

private:
  const ZipEntry *find(string_view member) const {
    auto dotted = [](char c) { return c == '/' ? '.' : c; };
    for (const ZipEntry &entry : entries)
      if (std::ranges::equal(memberName(entry), member, {}, dotted, dotted))
        return &entry;
    return nullptr;
  }

  Text listMembers() const {
    constexpr size_t most = 12;
    Text list;
    for (size_t index = 0; index < std::min(entries.size(), most); ++index)
      list.append(index ? ", " : "").append(quoted(memberName(entries[index])).view());
    list.append(entries.size() > most ? ", ..." : "");
    return list;
  }

  bool readEntry(Reading &reading, const ZipEntry &entry) {
    uint64_t offset = 0;
    if (!findZipData(source, entry, offset))
      return false;
    Stream stream(source, entry.compression, offset, offset + entry.packedSize);
    Crc32 crc;
    stream.checksum = &crc;
    return readNpy(reading, stream) && (!reading.wantsSamples() || crc.value() == entry.crc ||
                                        report.fail("is corrupt: its checksum does not match"));
  }

  /// An image in space and time may be read as a series of volumes, and the other way round.
  bool findDimension(string_view origin, int &dim) {
    Value unused;
    Reading reading(report, nullptr, unused);
    if (!read(reading, origin))
      return false;
    if (int64_t own = reading.header.shape.count(); dim >= 3 && (own == 3 || own == spaceTime))
      dim = int(own);
    return true;
  }

  bool readGeometry(Reading &image, string_view member) {
    Text names[] = {joined(member, "origin"), joined(member, "directions")};
    if (!find(names[0].view()) || !find(names[1].view()))
      return true;
    int dim = image.type->outerRank;
    if (!findDimension(names[0].view(), dim))
      return false;
    Value value;
    for (int rank : {1, 2}) {
      LeafType type = {LeafType::Plain, Scalar::Float64, {rank, {dim, dim}}};
      Reading reading(report, &type, value);
      if (!read(reading, names[rank - 1].view()) || !reading.finish())
        return false;
    }
    image.header.geometry = Geometry::of(dim, static_cast<const double *>(value.leaves[0].data),
                                         static_cast<const double *>(value.leaves[1].data));
    if (!readFacts(image.header, joined(member, "header").view()))
      return false;
    image.header.gridRank = dim;
    if (Series &series = image.header.facts.samples.series; dim == spaceTime) {
      if (!series.isKnown())
        series.unit = "s";
      series = series.along(image.header.geometry.time);
    }
    return true;
  }

  bool readFacts(Header &header, string_view member) {
    if (!find(member)) {
      header.facts.grid.orientation = Orientation::Given;
      return true;
    }
    Value value;
    LeafType type = {LeafType::Plain, Scalar::String};
    Reading reading(report, &type, value);
    if (!read(reading, member) || !reading.finish())
      return false;
    string_view malformed =
        parseFacts(stringAt(value.leaves[0].data, 0), header.facts, header.keys);
    header.matrix = header.facts.samples.packing;
    return malformed.empty() || report.fail("has the malformed line %s in its member %s",
                                            quoted(malformed).str(), quoted(member).str());
  }

  Source &source;
  Report &report;
  List<ZipEntry> entries;
};

/// The members of one sequence of structs must agree on its length.
bool checkLengths(Report &report, const Type &type, const Value &value) {
  for (size_t index = 1; index < type.leaves.size(); ++index) {
    const LeafType &a = type.leaves[index - 1], &b = type.leaves[index];
    const Shape &first = value.leaves[index - 1].shape, &second = value.leaves[index].shape;
    for (int axis = 0; axis < std::min(first.rank, second.rank); ++axis)
      if (a.sequenceOfAxis[axis] && a.sequenceOfAxis[axis] == b.sequenceOfAxis[axis] &&
          first[axis] != second[axis])
        return report.fail("has %" PRId64 " of \"%s\" but %" PRId64 " of \"%s\"", first[axis],
                           a.member.str(), second[axis], b.member.str());
  }
  return true;
}

bool addEntry(ZipWriter &zip, string_view name, const Array &array) {
  NpyBytes bytes(array);
  return zip.add(Text(name).append(".npy").view(), bytes.header.view(), bytes.body);
}

bool addFacts(ZipWriter &zip, const Files &files, const Array &image) {
  Text text;
  printFacts(text, factsOf(files, image));
  dsl_string string = {int64_t(text.size()), text.str()};
  const dsl_string *element = &string;
  return addEntry(zip, joined(image.name, "header").view(), {Scalar::String, {}, &element});
}

bool addGeometry(ZipWriter &zip, const Array &image) {
  int dim = image.gridRank;
  double origin[spaceTime], directions[spaceTime * spaceTime];
  image.geometry.storeIn(dim, origin, directions);
  return addEntry(zip, joined(image.name, "origin").view(),
                  {Scalar::Float64, {1, {dim}}, origin}) &&
         addEntry(zip, joined(image.name, "directions").view(),
                  {Scalar::Float64, {2, {dim, dim}}, directions});
}

} // namespace

bool readNpzMember(Reading &reading, Source &source, string_view member) {
  Archive archive(source);
  return archive.open() && archive.read(reading, member);
}

bool listNpzMembers(Source &source, List<Text> &names) {
  Archive archive(source);
  if (!archive.open())
    return false;
  archive.listInto(names);
  return true;
}

bool readNpzStruct(Source &source, const Type &type, string_view member, Value &value) {
  Archive archive(source);
  if (!archive.open())
    return false;
  for (const LeafType &leaf : type.leaves) {
    if (leaf.role == LeafType::Origin || leaf.role == LeafType::Directions)
      continue;
    Reading reading(source.report, &leaf, value);
    if (!archive.read(reading, joined(member, leaf.member.view()).view()) || !reading.finish())
      return false;
  }
  return checkLengths(source.report, type, value);
}

bool writeNpz(Output &out, std::span<const Array> arrays) {
  ZipWriter zip(out);
  for (const Array &array : arrays) {
    bool isImage = array.layout == Array::Image;
    string_view name = !array.name.empty() ? array.name : isImage ? "samples" : "arr_0";
    if (!addEntry(zip, name, array) ||
        (isImage && !(addGeometry(zip, array) && addFacts(zip, out.report.files, array))))
      return false;
  }
  return zip.finish();
}

} // namespace dslc::formats

// What the header of one file says of its frames.
#include "stdlib/runtime/formats/dicom/reader.h"

#include <gdcmReader.h>
#include <gdcmSequenceOfItems.h>
#include <gdcmUIDs.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace dslc::formats::dicom {
namespace {

namespace tag {
// clang-format off
const gdcm::Tag
    storageClass(0x2, 0x2),
    imageType(0x8, 0x8), instanceId(0x8, 0x18), modality(0x8, 0x60), description(0x8, 0x103e),
    thickness(0x18, 0x50), echoNumber(0x18, 0x86), sliceSpacing(0x18, 0x88),
    imagerSpacing(0x18, 0x1164), scannedSpacing(0x18, 0x2010), ultrasoundRegions(0x18, 0x6011),
    regionUnitX(0x18, 0x6024), regionUnitY(0x18, 0x6026),
    regionStepX(0x18, 0x602c), regionStepY(0x18, 0x602e),
    seriesId(0x20, 0xe), seriesNumber(0x20, 0x11), acquisitionNumber(0x20, 0x12),
    instanceNumber(0x20, 0x13), position(0x20, 0x32), orientation(0x20, 0x37),
    temporalPosition(0x20, 0x100), positionGroup(0x20, 0x9113), orientationGroup(0x20, 0x9116),
    channels(0x28, 0x2), colours(0x28, 0x4), frameCount(0x28, 0x8), rows(0x28, 0x10),
    columns(0x28, 0x11), spacing(0x28, 0x30), bitsAllocated(0x28, 0x100), bitsStored(0x28, 0x101),
    isSigned(0x28, 0x103), intercept(0x28, 0x1052), slope(0x28, 0x1053),
    modalityTable(0x28, 0x3000), measuresGroup(0x28, 0x9110), rescaleGroup(0x28, 0x9145),
    detectors(0x54, 0x22), planeSpacing(0x3002, 0x11), doseOffsets(0x3004, 0xc),
    doseScale(0x3004, 0xe), sharedGroups(0x5200, 0x9229), frameGroups(0x5200, 0x9230),
    floatPixels(0x7fe0, 0x8), doublePixels(0x7fe0, 0x9), pixels(0x7fe0, 0x10);
// clang-format on
} // namespace tag

/// GDCM makes up the rest of a value that the file's end cuts off.
class WatchedFile : public std::filebuf {
public:
  bool endsInValue = false;

private:
  std::streamsize xsgetn(char *out, std::streamsize wanted) override {
    std::streamsize got = std::filebuf::xsgetn(out, wanted);
    endsInValue |= got < wanted && wanted > 4; // at a proper end it looks for one more tag
    return got;
  }
  /// It starts again if the file is not encoded as it says.
  pos_type seekoff(off_type offset, std::ios::seekdir from, std::ios::openmode mode) override {
    endsInValue &= from != std::ios::beg;
    return std::filebuf::seekoff(offset, from, mode);
  }
};

/// A data set, or none.
class Attributes {
public:
  explicit Attributes(const gdcm::DataSet *set = nullptr) : set(set) {}

  bool has(const gdcm::Tag &tag) const {
    return set && set->FindDataElement(tag) && !set->GetDataElement(tag).IsEmpty();
  }

  std::string text(const gdcm::Tag &tag) const {
    std::string text(bytes(tag));
    text.erase(text.find_last_not_of(std::string_view(" \0", 2)) + 1);
    return text.erase(0, text.find_first_not_of(' '));
  }

  template <typename T> T binary(const gdcm::Tag &tag, T usual = 0) const {
    if (std::string_view value = bytes(tag); value.size() >= sizeof usual)
      std::memcpy(&usual, value.data(), sizeof usual);
    return usual;
  }

  /// None if the attribute is absent or empty. A `count` of 0 allows any number of them.
  std::vector<double> numbers(const gdcm::Tag &tag, const char *name, size_t count) const {
    std::string value = text(tag);
    std::ranges::replace(value, '\\', ' ');
    std::vector<double> numbers;
    char *rest = value.data();
    for (char *start = nullptr; *rest && rest != start;)
      if (double number = std::strtod(start = rest, &rest); std::isfinite(number))
        numbers.push_back(number);
      else
        rest = start;
    if (*rest || (count && !numbers.empty() && numbers.size() != count))
      stop(Record::FileProblem, std::string("has a malformed ") + name);
    return numbers;
  }

  double number(const gdcm::Tag &tag, const char *name, double usual) const {
    std::vector<double> one = numbers(tag, name, 1);
    return one.empty() ? usual : one[0];
  }

  /// For those that only label or order files.
  int64_t label(const gdcm::Tag &tag) const { return std::strtoll(text(tag).c_str(), nullptr, 10); }

  /// A sequence of a file without explicit types is parsed anew each time, so keep these.
  std::vector<Attributes> items(const gdcm::Tag &tag) const {
    std::vector<Attributes> items;
    gdcm::SmartPointer<gdcm::SequenceOfItems> sequence;
    if (has(tag))
      sequence = set->GetDataElement(tag).GetValueAsSQ();
    for (size_t index = 1; sequence && index <= sequence->GetNumberOfItems(); ++index)
      items.emplace_back(&sequence->GetItem(index).GetNestedDataSet()).owner = sequence;
    return items;
  }

  Attributes firstItem(const gdcm::Tag &tag) const {
    std::vector<Attributes> all = items(tag);
    return all.empty() ? Attributes() : all[0];
  }

private:
  std::string_view bytes(const gdcm::Tag &tag) const {
    const gdcm::ByteValue *value = has(tag) ? set->GetDataElement(tag).GetByteValue() : nullptr;
    return value ? std::string_view(value->GetPointer(), value->GetLength()) : "";
  }

  const gdcm::DataSet *set;
  gdcm::SmartPointer<gdcm::SequenceOfItems> owner;
};

/// The places that may describe a frame, the closest first.
struct FrameAttributes {
  Attributes own, shared, top;

  Attributes holding(const gdcm::Tag &group, const gdcm::Tag &tag) const {
    for (const Attributes &place :
         {own.firstItem(group), shared.firstItem(group), top, top.firstItem(tag::detectors)})
      if (place.has(tag))
        return place;
    return Attributes();
  }
};

std::optional<std::array<double, 2>> spacingOf(const FrameAttributes &places) {
  for (const gdcm::Tag &tag :
       {tag::spacing, tag::imagerSpacing, tag::planeSpacing, tag::scannedSpacing})
    if (auto steps = places.holding(tag::measuresGroup, tag).numbers(tag, "pixel spacing", 2);
        !steps.empty() && steps[0] > 0 && steps[1] > 0)
      return {{steps[1], steps[0]}};
  constexpr uint16_t centimetres = 3;
  Attributes region = places.top.firstItem(tag::ultrasoundRegions);
  std::array steps = {10 * region.binary<double>(tag::regionStepX),
                      10 * region.binary<double>(tag::regionStepY)};
  if (region.binary<uint16_t>(tag::regionUnitX) == centimetres &&
      region.binary<uint16_t>(tag::regionUnitY) == centimetres && steps[0] > 0 && steps[1] > 0)
    return steps;
  return std::nullopt;
}

Frame frameOf(const FrameAttributes &places) {
  auto numbers = [&](const gdcm::Tag &group, const gdcm::Tag &tag, const char *name, size_t count) {
    return places.holding(group, tag).numbers(tag, name, count);
  };
  auto number = [&](const gdcm::Tag &group, const gdcm::Tag &tag, const char *name, double usual) {
    return places.holding(group, tag).number(tag, name, usual);
  };
  Frame frame = {.spacing = spacingOf(places)};
  if (auto p = numbers(tag::positionGroup, tag::position, "ImagePositionPatient", 3); !p.empty())
    frame.position = {p[0], p[1], p[2]};
  if (auto o = numbers(tag::orientationGroup, tag::orientation, "ImageOrientationPatient", 6);
      !o.empty())
    frame.orientation = {{{o[0], o[1], o[2]}, {o[3], o[4], o[5]}}};
  for (const gdcm::Tag &tag : {tag::thickness, tag::sliceSpacing})
    if (double length = number(tag::measuresGroup, tag, "slice thickness or spacing", 0))
      frame.thickness = length;
  frame.slope = number(tag::rescaleGroup, tag::slope, "RescaleSlope",
                       places.top.number(tag::doseScale, "DoseGridScaling", 1));
  frame.intercept = number(tag::rescaleGroup, tag::intercept, "RescaleIntercept", 0);
  return frame;
}

/// Older kinds of file give only the first frame a position.
void spread(std::vector<Frame> &frames, const Attributes &top) {
  std::vector<double> offsets = top.numbers(tag::doseOffsets, "GridFrameOffsetVector", 0);
  if (!offsets.empty() && offsets.size() < frames.size())
    stop(Record::FileProblem, "has more frames than its GridFrameOffsetVector places");
  if (frames.size() == 1 && offsets.size() > 1 && offsets[1] != offsets[0])
    frames[0].thickness = offsets[1] - offsets[0];
  for (size_t index = 0; index < frames.size(); ++index) {
    Frame &frame = frames[index];
    if (!frame.position || !frame.orientation)
      return;
    double offset = offsets.empty() ? double(index) * frame.thickness : offsets[index] - offsets[0];
    Vector normal = normalOf(*frame.orientation);
    for (int row = 0; row < 3; ++row)
      (*frame.position)[row] += offset * normal[row];
  }
}

void readFrames(File &file, const Attributes &top, bool isPlain) {
  double count = std::max(top.number(tag::frameCount, "NumberOfFrames", 1), 1.0);
  const Pixels &pixels = file.pixels;
  // Colours may be stored at half their resolution. A compressed frame takes a byte at the least.
  double frameBytes = double(pixels.rows * pixels.columns * pixels.bitsAllocated) / 8;
  if (count * (isPlain ? frameBytes : 1) > double(std::filesystem::file_size(file.path)))
    stop(Record::FileProblem, "is truncated: it is too short for its pixels");
  std::vector<Attributes> own = top.items(tag::frameGroups);
  if (!own.empty() && double(own.size()) < count)
    stop(Record::FileProblem, "is damaged: it describes fewer frames than it has");
  Attributes shared = top.firstItem(tag::sharedGroups);
  for (size_t index = 0; index < size_t(count); ++index)
    file.frames.push_back(frameOf({own.empty() ? Attributes() : own[index], shared, top}));
  if (own.empty())
    spread(file.frames, top);
}

std::string obstacleOf(const File &file, const Attributes &top) {
  const Pixels &pixels = file.pixels;
  auto isAmong = [](const auto &value, auto... choices) { return ((value == choices) || ...); };
  if (top.text(tag::imageType).find("MOSAIC") != std::string::npos)
    return "is a Siemens mosaic, which tiles its slices in one picture; convert it with dcm2niix";
  if (top.has(tag::floatPixels) || top.has(tag::doublePixels))
    return "has floating-point pixels, which GDCM does not read";
  if (top.has(tag::modalityTable))
    return "gives its values by a lookup table (ModalityLUTSequence), which is not supported";
  if (!pixels.columns || !isAmong(pixels.bitsAllocated, 1, 8, 16, 32) || file.bitsStored < 1 ||
      file.bitsStored > pixels.bitsAllocated)
    return "has an impossible or unsupported size or number of bits";
  if (!(pixels.channels == 1
            ? isAmong(file.colours, "", "MONOCHROME1", "MONOCHROME2", "PALETTE COLOR")
            : pixels.channels == 3 &&
                  isAmong(file.colours, "RGB", "YBR_FULL", "YBR_FULL_422", "YBR_ICT", "YBR_RCT")))
    return "has colours of an unsupported kind";
  if (std::ranges::count(file.frames, 0, &Frame::slope))
    return "has a RescaleSlope of 0";
  return "";
}

bool isMarkedAsImage(const gdcm::FileMetaInformation &meta) {
  gdcm::UIDs kind;
  return kind.SetFromUID(Attributes(&meta).text(tag::storageClass).c_str()) && kind.GetName() &&
         std::strstr(kind.GetName(), "Image Storage");
}

} // namespace

void parse(gdcm::Reader &reader, const std::string &path, bool withPixels) {
  send(Record::File, path);
  WatchedFile file;
  if (!file.open(path, std::ios::in | std::ios::binary))
    stop(Record::FileProblem, std::string("cannot be opened: ") + std::strerror(errno));
  std::istream stream(&file);
  reader.SetStream(stream);
  AllocationLimit limit(std::filesystem::file_size(path));
  bool isParsed = withPixels ? reader.Read() : reader.ReadUpToTag(tag::pixels, {tag::pixels});
  // The inflater reads ahead.
  if (file.endsInValue && !reader.GetFile().GetHeader().GetDataSetTransferSyntax().IsEncoded())
    stop(Record::FileProblem, "is truncated: it ends within one of its values");
  if (!isParsed)
    stop(Record::FileProblem, withPixels ? "is damaged: GDCM finds no pixels in it that it can read"
                                         : "is damaged: GDCM cannot parse it");
}

std::optional<File> describe(const std::string &path) {
  gdcm::Reader reader;
  parse(reader, path, /*withPixels=*/false);
  const gdcm::FileMetaInformation &meta = reader.GetFile().GetHeader();
  Attributes top(&reader.GetFile().GetDataSet());
  File file = {.path = path,
               .instanceId = top.text(tag::instanceId),
               .seriesId = top.text(tag::seriesId),
               .modality = top.text(tag::modality),
               .description = top.text(tag::description),
               .colours = top.text(tag::colours),
               .seriesNumber = top.label(tag::seriesNumber),
               .instanceNumber = top.label(tag::instanceNumber),
               .moment = {top.label(tag::temporalPosition), top.label(tag::acquisitionNumber),
                          top.label(tag::echoNumber)},
               .isSigned = top.binary<uint16_t>(tag::isSigned) != 0,
               .pixels = {top.binary<uint16_t>(tag::rows), top.binary<uint16_t>(tag::columns),
                          top.binary<uint16_t>(tag::channels, 1),
                          top.binary<uint16_t>(tag::bitsAllocated)}};
  if (!file.pixels.rows) {
    if (isMarkedAsImage(meta))
      stop(Record::FileProblem,
           "is marked as an image but has no pixels: they were left out, or it was cut short");
    return std::nullopt;
  }
  file.bitsStored = top.binary<uint16_t>(tag::bitsStored, file.pixels.bitsAllocated);
  const gdcm::TransferSyntax &syntax = meta.GetDataSetTransferSyntax();
  readFrames(file, top, !syntax.IsEncapsulated() && !syntax.IsEncoded());
  file.obstacle = obstacleOf(file, top);
  if (syntax == gdcm::TransferSyntax::RLELossless && file.pixels.channels > 1 &&
      file.pixels.bitsAllocated > 8)
    file.obstacle = "has run-length coded colours of more than 8 bits, which GDCM decodes wrongly";
  if (syntax == gdcm::TransferSyntax::ExplicitVRBigEndian && file.pixels.bitsAllocated > 16)
    file.obstacle = "has big-endian pixels of 32 bits, whose halves writers put in either order";
  return file;
}

} // namespace dslc::formats::dicom

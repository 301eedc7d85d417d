// Decodes the pixels of the slices, and gives them their values.
#include "stdlib/runtime/formats/dicom/reader.h"

#include <gdcmPixmapReader.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <sys/mman.h>
#include <unistd.h>

namespace dslc::formats::dicom {
namespace {

/// After "Corrupt JPEG data" libjpeg goes on with invented pixels, and GDCM only prints that.
class Complaints {
public:
  Complaints() { dup2(memfd_create("complaints", 0), STDERR_FILENO); }

  bool tellOfDamage() {
    char text[4096] = "";
    off_t end = lseek(STDERR_FILENO, 0, SEEK_CUR);
    return pread(STDERR_FILENO, text, sizeof text - 1, std::exchange(seen, end)) > 0 &&
           (strcasestr(text, "premature end") || strcasestr(text, "bad Huffman code") ||
            std::strstr(text, "instead of RST"));
  }

private:
  off_t seen = 0;
};

/// All the frames of one file.
class Decoded {
public:
  Decoded(const File &file, Complaints &complaints)
      : file(file), area(file.pixels.rows * file.pixels.columns),
        count(area * file.pixels.channels) {
    parse(reader, file.path, /*withPixels=*/true);
    const gdcm::Pixmap &pixmap = reader.GetPixmap();
    bits = pixmap.GetPixelFormat().GetBitsAllocated();
    uint64_t bytes = (count * file.frames.size() * bits + 7) / 8;
    if (bytes > UINT32_MAX)
      stop(Record::FileProblem, "has more than 4 GB of pixels, which GDCM cannot decode");
    const gdcm::ByteValue *plain = pixmap.GetDataElement().GetByteValue();
    bool isHalved = file.colours == "YBR_FULL_422";
    if (plain && plain->GetLength() < (isHalved ? bytes / 3 * 2 : bytes))
      stop(Record::FileProblem, "is truncated or damaged: it has too few pixels for its size");
    if (plain && !isHalved && bits != 32) {
      data = plain->GetPointer();
      return;
    }
    storage = std::make_unique_for_overwrite<char[]>(bytes);
    data = storage.get();
    if (pixmap.GetColumns() != file.pixels.columns || pixmap.GetRows() != file.pixels.rows ||
        pixmap.GetBufferLength() != bytes || (bits != 8 && bits != 16 && bits != 32))
      stop(Record::FileProblem, "is damaged: its pixels are not of the size that it says");
    if (!pixmap.GetBuffer(storage.get()) || complaints.tellOfDamage())
      stop(Record::FileProblem, "is damaged, or compressed in a way that GDCM cannot decode");
  }

  void valuesOf(size_t index, std::vector<double> &values) const {
    values.resize(count);
    if (bits == 1)
      for (size_t each = 0, bit = index * count; each < count; ++each, ++bit)
        values[each] = data[bit / 8] >> bit % 8 & 1;
    else if (bits == 8)
      unpack<uint8_t>(index, values);
    else if (bits == 16)
      unpack<uint16_t>(index, values);
    else
      unpack<uint32_t>(index, values);

    const gdcm::Pixmap &pixmap = reader.GetPixmap();
    using Colours = gdcm::PhotometricInterpretation;
    if (Colours::PIType colours = pixmap.GetPhotometricInterpretation();
        count > area && (colours == Colours::YBR_FULL || colours == Colours::YBR_FULL_422))
      convertToRgb(values);
    if (file.hasPalette())
      lookUp(values);
    const Frame &frame = file.frames[index];
    if (frame.slope != 1 || frame.intercept != 0)
      for (double &value : values)
        value = value * frame.slope + frame.intercept;
  }

  const File &file;

private:
  /// The bits above those that are stored may hold anything, such as an overlay.
  template <typename Stored> void unpack(size_t index, std::vector<double> &values) const {
    const Stored *stored = reinterpret_cast<const Stored *>(data) + index * count;
    int64_t mask = (int64_t(1) << file.bitsStored) - 1, sign = file.isSigned ? mask / 2 + 1 : 0;
    int64_t flips = sign ^ (file.isInverted() ? mask : 0);
    size_t planes = reader.GetPixmap().GetPlanarConfiguration() ? count / area : 1;
    for (size_t plane = 0; plane < planes; ++plane)
      for (size_t each = plane; each < count; each += planes)
        values[each] = double(((*stored++ & mask) ^ flips) - sign);
  }

  void convertToRgb(std::vector<double> &values) const {
    double half = std::ldexp(1, int(file.bitsStored) - 1);
    auto level = [&](double value) { return std::clamp(std::round(value), 0.0, 2 * half - 1); };
    for (size_t each = 0; each < count; each += 3) {
      double luma = values[each], blue = values[each + 1] - half, red = values[each + 2] - half;
      values[each] = level(luma + 1.402 * red);
      values[each + 1] = level(luma - (0.114 * 1.772 * blue + 0.299 * 1.402 * red) / 0.587);
      values[each + 2] = level(luma + 1.772 * blue);
    }
  }

  template <typename Entry> void lookUpAs(std::vector<double> &values) const {
    std::vector<Entry> indices(values.begin(), values.end()), colours(3 * area);
    if (!reader.GetPixmap().GetLUT().Decode(
            reinterpret_cast<char *>(colours.data()), colours.size() * sizeof(Entry),
            reinterpret_cast<const char *>(indices.data()), area * sizeof(Entry)))
      stop(Record::FileProblem, "has a palette that GDCM cannot apply");
    values.assign(colours.begin(), colours.end());
  }
  void lookUp(std::vector<double> &values) const {
    bits == 8 ? lookUpAs<uint8_t>(values) : lookUpAs<uint16_t>(values);
  }

  gdcm::PixmapReader reader;
  const size_t area, count; // the pixels of a frame, and its numbers
  int bits = 0;
  std::unique_ptr<char[]> storage;
  const char *data = nullptr;
};

template <typename Sample> void sendAs(const std::vector<Slice> &slices) {
  Complaints complaints;
  std::optional<Decoded> decoded;
  std::vector<double> values;
  std::vector<Sample> samples;
  for (const Slice &slice : slices) {
    if (!decoded || &decoded->file != slice.file)
      decoded.emplace(*slice.file, complaints);
    decoded->valuesOf(slice.index, values);
    samples.assign(values.begin(), values.end());
    send(Record::Samples,
         {reinterpret_cast<const char *>(samples.data()), samples.size() * sizeof(Sample)});
  }
}

struct Choice {
  Scalar scalar;
  double least, greatest;
  void (*send)(const std::vector<Slice> &);
};
constexpr Choice choices[] = {{Scalar::UInt8, 0, UINT8_MAX, sendAs<uint8_t>},
                              {Scalar::Int8, INT8_MIN, INT8_MAX, sendAs<int8_t>},
                              {Scalar::UInt16, 0, UINT16_MAX, sendAs<uint16_t>},
                              {Scalar::Int16, INT16_MIN, INT16_MAX, sendAs<int16_t>},
                              {Scalar::UInt32, 0, UINT32_MAX, sendAs<uint32_t>},
                              {Scalar::Int32, INT32_MIN, INT32_MAX, sendAs<int32_t>},
                              {Scalar::Float64, -HUGE_VAL, HUGE_VAL, sendAs<double>}};

} // namespace

Scalar scalarFor(const std::vector<Slice> &slices) {
  double least = 0, greatest = 0;
  for (const Slice &slice : slices) {
    const File &file = *slice.file;
    const Frame &frame = slice.frame();
    if (frame.slope != std::round(frame.slope) || frame.intercept != std::round(frame.intercept))
      return Scalar::Float64;
    bool isSigned = file.isSigned && !file.hasPalette();
    int64_t bits = file.hasPalette() ? file.pixels.bitsAllocated : file.bitsStored;
    double range = std::ldexp(1, int(bits)), low = isSigned ? -range / 2 : 0;
    for (double end : {low, low + range - 1}) {
      least = std::min(least, end * frame.slope + frame.intercept);
      greatest = std::max(greatest, end * frame.slope + frame.intercept);
    }
  }
  auto holdsThem = [&](const Choice &c) { return c.least <= least && greatest <= c.greatest; };
  return std::ranges::find_if(choices, holdsThem)->scalar;
}

void sendSamples(const std::vector<Slice> &slices, Scalar scalar) {
  std::ranges::find(choices, scalar, &Choice::scalar)->send(slices);
}

} // namespace dslc::formats::dicom

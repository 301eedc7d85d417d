#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/picture_tags.h"
#include "stdlib/runtime/formats/png_file.h"
#include "stdlib/runtime/formats/readers.h"

namespace dslc::formats {
namespace {

class PngReader : PngFile {
public:
  PngReader(Reading &reading, Source &source)
      : PngFile(reading.report, "is a corrupt PNG file"), reading(reading), source(source) {}
  ~PngReader() {
    if (png)
      lib.png_destroy_read_struct(&png, &info, nullptr);
  }

  bool read() {
    if (!lib.check(report) || !checkChunks())
      return false;
    if (setjmp(escape))
      return false;
    png = lib.png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, onError, onWarning);
    if (!png || !(info = lib.png_create_info_struct(png)))
      return report.outOfMemory(0);
    lib.png_set_read_fn(png, nullptr, onRead);
    lib.png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    return readHeader() && (!reading.wantsSamples() || (reading.begin() && readRows()));
  }

private:
  static void onRead(png_structp png, png_bytep out, size_t bytes) {
    auto *self = static_cast<PngReader *>(current);
    if (!self->source.read(std::exchange(self->offset, self->offset + bytes), out, bytes))
      onError(png, "");
  }

  /// Finds a file that was cut off before anything is allocated.
  bool checkChunks() {
    char start[8];
    for (uint64_t next = 8; source.read(next, start, sizeof start);) {
      uint64_t length = png_get_uint_32(reinterpret_cast<png_bytep>(start));
      string_view name(start + 4, 4);
      if (name == "IEND")
        return true;
      packedBytes += name == "IDAT" ? length : 0;
      // libpng would see one that follows the pixels too late.
      if (name == "eXIf" && length <= source.size()) {
        List<char> exif;
        exif.resize(length);
        orientation = exifOrientation(source.peek(next + 8, exif.data(), length));
      }
      next += length + 12;
    }
    return false;
  }

  bool readHeader() {
    lib.png_read_info(png, info);
    int depth = 0, colourType = 0;
    lib.png_get_IHDR(png, info, &width, &height, &depth, &colourType, nullptr, nullptr, nullptr);
    int channels = lib.png_get_channels(png, info);
    if (double(width) * height * channels * depth / 8 > double(packedBytes) * deflateRatio)
      return report.fail("is truncated or corrupt: it is too short for %u by %u pixels", width,
                         height);
    if (colourType == PNG_COLOR_TYPE_PALETTE && wantsColours(reading, 2, true)) {
      lib.png_set_palette_to_rgb(png);
      channels =
          reading.wantedComponents() == 4 && lib.png_get_valid(png, info, PNG_INFO_tRNS) ? 4 : 3;
      if (channels == 3)
        lib.png_set_strip_alpha(png);
    } else {
      lib.png_set_packing(png);
    }
    Header &header = reading.header;
    header.scalar = depth == 16 ? Scalar::UInt16 : Scalar::UInt8;
    header.swapsBytes = !hostIsBigEndian;
    header.shape = {channels > 1 ? 3 : 2, {height, width, channels}};
    header.gridRank = 2;
    if (channels > 1)
      header.facts.samples.components = channels > 2 ? Components::Colour : Components::List;
    // ITK keeps its spacing here, whatever the chunk calls the unit, and ignores pHYs.
    int unit = 0;
    char *acrossText = nullptr, *downText = nullptr;
    if (double across = 0, down = 0; lib.png_get_sCAL_s(png, info, &unit, &acrossText, &downText) &&
                                     unit == PNG_SCALE_METER && parseReal(acrossText, across) &&
                                     parseReal(downText, down))
      setSpacing(reading, across, down, false);
    orient(header, orientation);
    return true;
  }

  bool readRows() {
    int passes = lib.png_set_interlace_handling(png);
    lib.png_read_update_info(png, info);
    size_t rowBytes = lib.png_get_rowbytes(png, info);
    size_t stride = passes > 1 ? rowBytes : 0; // each pass adds to all the rows
    if (!rows.allocate(rowBytes + stride * height))
      return report.outOfMemory(rowBytes + stride * height);
    for (int pass = 1; pass <= passes; ++pass) {
      for (int64_t y = 0; y < height; ++y) {
        lib.png_read_row(png, rows.data() + y * stride, nullptr);
        if (pass == passes &&
            !reading.put(rows.data() + y * stride, reading.header.shape.count() / height))
          return false;
      }
    }
    lib.png_read_end(png, nullptr);
    return true;
  }

  Reading &reading;
  Source &source;
  uint64_t offset = 0, packedBytes = 0;
  png_uint_32 width = 0, height = 0; // as stored
  int orientation = 1;
};

} // namespace

bool readPng(Reading &reading, Source &source) { return PngReader(reading, source).read(); }

} // namespace dslc::formats

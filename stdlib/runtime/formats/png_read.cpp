#include "stdlib/runtime/formats/convert.h"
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
      next += length + 12;
    }
    return false;
  }

  bool readHeader() {
    lib.png_read_info(png, info);
    png_uint_32 width = 0, height = 0;
    int depth = 0, colourType = 0;
    lib.png_get_IHDR(png, info, &width, &height, &depth, &colourType, nullptr, nullptr, nullptr);
    int channels = lib.png_get_channels(png, info);
    if (double(width) * height * channels * depth / 8 > double(packedBytes) * deflateRatio)
      return report.fail("is truncated or corrupt: it is too short for %u by %u pixels", width,
                         height);
    if (colourType == PNG_COLOR_TYPE_PALETTE) {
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
    return true;
  }

  bool readRows() {
    int passes = lib.png_set_interlace_handling(png);
    lib.png_read_update_info(png, info);
    const Shape &shape = reading.header.shape;
    size_t rowBytes = lib.png_get_rowbytes(png, info);
    size_t stride = passes > 1 ? rowBytes : 0; // each pass adds to all the rows
    if (!rows.allocate(rowBytes + stride * shape[0]))
      return report.outOfMemory(rowBytes + stride * shape[0]);
    for (int pass = 1; pass <= passes; ++pass) {
      for (int64_t y = 0; y < shape[0]; ++y) {
        lib.png_read_row(png, rows.data() + y * stride, nullptr);
        if (pass == passes && !reading.put(rows.data() + y * stride, shape.from(1).count()))
          return false;
      }
    }
    lib.png_read_end(png, nullptr);
    return true;
  }

  Reading &reading;
  Source &source;
  uint64_t offset = 0, packedBytes = 0;
};

} // namespace

bool readPng(Reading &reading, Source &source) { return PngReader(reading, source).read(); }

} // namespace dslc::formats

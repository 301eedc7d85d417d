// PNG, through libpng. It reports errors by longjmp, so the functions that call setjmp own nothing.
#include "stdlib/runtime/formats/codec_library.h"
#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/readers.h"
#include "stdlib/runtime/formats/writers.h"

#include <algorithm>
#include <cmath>
#include <csetjmp>
#include <png.h>

namespace dslc::formats {
namespace {

struct LibPng : CodecLibrary {
  LibPng() : CodecLibrary({"libpng16.so.16"}) {}

  DSLC_CODEC_FUNCTION(png_create_read_struct);
  DSLC_CODEC_FUNCTION(png_create_write_struct);
  DSLC_CODEC_FUNCTION(png_create_info_struct);
  DSLC_CODEC_FUNCTION(png_destroy_read_struct);
  DSLC_CODEC_FUNCTION(png_destroy_write_struct);
  DSLC_CODEC_FUNCTION(png_set_read_fn);
  DSLC_CODEC_FUNCTION(png_set_write_fn);
  DSLC_CODEC_FUNCTION(png_set_user_limits);
  DSLC_CODEC_FUNCTION(png_read_info);
  DSLC_CODEC_FUNCTION(png_get_IHDR);
  DSLC_CODEC_FUNCTION(png_get_channels);
  DSLC_CODEC_FUNCTION(png_get_valid);
  DSLC_CODEC_FUNCTION(png_set_packing);
  DSLC_CODEC_FUNCTION(png_set_palette_to_rgb);
  DSLC_CODEC_FUNCTION(png_set_strip_alpha);
  DSLC_CODEC_FUNCTION(png_set_interlace_handling);
  DSLC_CODEC_FUNCTION(png_read_update_info);
  DSLC_CODEC_FUNCTION(png_get_rowbytes);
  DSLC_CODEC_FUNCTION(png_read_row);
  DSLC_CODEC_FUNCTION(png_read_end);
  DSLC_CODEC_FUNCTION(png_set_IHDR);
  DSLC_CODEC_FUNCTION(png_set_compression_level);
  DSLC_CODEC_FUNCTION(png_write_info);
  DSLC_CODEC_FUNCTION(png_write_row);
  DSLC_CODEC_FUNCTION(png_write_end);
};

/// What libpng's callbacks need. They cannot ask libpng for it, as that takes the library.
struct Session {
  Session(Report &report, const char *trouble) : report(report), trouble(trouble) {
    current = this;
  }

  [[noreturn]] static void onError(png_structp, const char *message) {
    current->report.fail("%s: %s", current->trouble, message);
    std::longjmp(current->escape, 1);
  }
  static void onWarning(png_structp, const char *) {}

  static inline thread_local Session *current = nullptr;
  Report &report;
  const char *trouble;
  LibPng lib;
  png_structp png = nullptr;
  png_infop info = nullptr;
  std::jmp_buf escape;
  Block rows;
};

class PngReader : Session {
public:
  PngReader(Reading &reading, Source &source)
      : Session(reading.report, "is a corrupt PNG file"), reading(reading), source(source) {}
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

class PngWriter : Session {
public:
  PngWriter(Output &out, const Array &array)
      : Session(out.report, "cannot be written"), out(out), array(array),
        depth(array.scalar == Scalar::UInt16 ? 16 : 8), white((1 << depth) - 1) {}
  ~PngWriter() {
    if (png)
      lib.png_destroy_write_struct(&png, &info);
  }

  bool write(const WriteOptions &options) {
    if (!lib.check(report) || !picture.find(report, array, false))
      return false;
    rowLength = picture.width * picture.channels;
    if (!rows.allocate(rowLength * 2) || !reals.allocate(rowLength * sizeof(double)))
      return report.outOfMemory(rowLength * sizeof(double));
    chooseRange(options);
    if (setjmp(escape))
      return false;
    png = lib.png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, onError, onWarning);
    if (!png || !(info = lib.png_create_info_struct(png)))
      return report.outOfMemory(0);
    writeRows();
    return true;
  }

private:
  static void onWrite(png_structp png, png_bytep data, size_t bytes) {
    if (!static_cast<PngWriter *>(current)->out.write(data, bytes))
      onError(png, "");
  }

  std::span<const double> row(int64_t y) {
    const char *start =
        static_cast<const char *>(array.data) + y * rowLength * sizeOf(array.scalar);
    convert(array.scalar, start, Scalar::Float64, reals.data(), rowLength);
    return {reinterpret_cast<double *>(reals.data()), size_t(rowLength)};
  }

  void chooseRange(const WriteOptions &options) {
    if (options.hasRange) {
      low = options.low;
      high = options.high;
      return;
    }
    high = array.scalar == Scalar::Bool ? 1 : white;
    if (array.scalar == Scalar::Bool || array.scalar == Scalar::UInt8 ||
        array.scalar == Scalar::UInt16)
      return;
    double least = INFINITY, greatest = -INFINITY;
    for (int64_t y = 0; y < picture.height; ++y)
      for (double value : row(y))
        if (std::isfinite(value)) {
          least = std::min(least, value);
          greatest = std::max(greatest, value);
        }
    if (isFloating(array.scalar) && picture.channels > 1) {
      high = 1;
      if (greatest > 2)
        report.warn("maps colours from 0..1, but they reach %g; give --range LO HI", greatest);
    } else if (least <= greatest) {
      low = least;
      high = greatest;
    }
  }

  void writeRows() {
    constexpr int colourTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                   PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    lib.png_set_write_fn(png, nullptr, onWrite, [](png_structp) {});
    lib.png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    lib.png_set_compression_level(png, 3); // favours speed
    lib.png_set_IHDR(png, info, picture.width, picture.height, depth,
                     colourTypes[picture.channels - 1], PNG_INTERLACE_NONE,
                     PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    lib.png_write_info(png, info);
    for (int64_t y = 0; y < picture.height; ++y) {
      uint8_t *next = rows.data();
      for (double value : row(y)) {
        double scaled = (value - low) / (high - low) * white; // NaN becomes 0
        int level = scaled > 0 ? int(std::lround(std::min<double>(scaled, white))) : 0;
        if (depth == 16)
          *next++ = level >> 8;
        *next++ = level;
      }
      lib.png_write_row(png, rows.data());
    }
    lib.png_write_end(png, nullptr);
  }

  Output &out;
  const Array &array;
  const int depth, white;
  Picture picture;
  int64_t rowLength = 0;
  Block reals;
  double low = 0, high = 1;
};

} // namespace

bool readPng(Reading &reading, Source &source) { return PngReader(reading, source).read(); }

bool canWritePng(Report &report) { return LibPng().check(report); }

bool writePng(Output &out, const Array &array, const WriteOptions &options) {
  return PngWriter(out, array).write(options);
}

} // namespace dslc::formats

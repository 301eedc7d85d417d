#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/png_file.h"
#include "stdlib/runtime/formats/writers.h"

#include <algorithm>
#include <cmath>

namespace dslc::formats {
namespace {

class PngWriter : PngFile {
public:
  PngWriter(Output &out, const Array &array)
      : PngFile(out.report, "cannot be written"), out(out), array(array),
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

bool canWritePng(Report &report) { return LibPng().check(report); }

bool writePng(Output &out, const Array &array, const WriteOptions &options) {
  return PngWriter(out, array).write(options);
}

} // namespace dslc::formats

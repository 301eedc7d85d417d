#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/inheritance.h"
#include "stdlib/runtime/formats/picture_tags.h"
#include "stdlib/runtime/formats/png_file.h"
#include "stdlib/runtime/formats/writers.h"

#include <algorithm>
#include <cmath>

namespace dslc::formats {
namespace {

class PngWriter : PngFile {
public:
  PngWriter(Output &out, const Array &array)
      : PngFile(out.report, "cannot be written"), out(out), array(array) {}
  ~PngWriter() {
    if (png)
      lib.png_destroy_write_struct(&png, &info);
  }

  bool write(const WriteOptions &options) {
    if (!lib.check(report) || !picture.find(report, array, false))
      return false;
    if (areInks(factsOf(report.files, array).samples))
      return report.fail("cannot hold CMYK inks; name it *.tif");
    rowLength = picture.width * picture.channels;
    if (!rows.allocate(rowLength * 2) || !reals.allocate(rowLength * sizeof(double)))
      return report.outOfMemory(rowLength * sizeof(double));
    if (!chooseRange(options))
      return false;
    findSpacing();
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

  int white() const { return (1 << depth) - 1; }

  bool chooseRange(const WriteOptions &options) {
    depth = array.scalar == Scalar::UInt16 ? 16 : 8;
    low = options.hasRange ? options.low : 0;
    high = options.hasRange ? options.high : array.scalar == Scalar::Bool ? 1 : white();
    if (options.hasRange || array.scalar == Scalar::Bool || array.scalar == Scalar::UInt8 ||
        array.scalar == Scalar::UInt16)
      return true;
    double least = INFINITY, greatest = -INFINITY;
    bool areWhole = true;
    for (int64_t y = 0; y < picture.height; ++y)
      for (double value : row(y))
        if (std::isfinite(value)) {
          least = std::min(least, value);
          greatest = std::max(greatest, value);
          areWhole &= value == std::floor(value);
        }
    // A program that reads labels or a photograph as reals has not changed what they are.
    bool fits = least >= 0 && greatest <= UINT16_MAX;
    bool areLevels =
        areWhole && fits && (picture.channels > 1 ? greatest > 1 : !array.port.copyOf.empty());
    if (!isFloating(array.scalar) || areLevels) {
      depth = greatest > UINT8_MAX ? 16 : 8;
      high = white();
      return fits ||
             report.fail("cannot hold the integers from %.0f to %.0f, only those from 0 to 65535; "
                         "name it *.tif to keep them, or give --range LO HI to show them",
                         least, greatest);
    }
    if (picture.channels > 1) {
      high = 1;
      if (greatest > 2)
        report.warn("maps colours from 0..1, but they reach %g; give --range LO HI", greatest);
    } else if (least <= greatest) {
      low = least < greatest ? least : std::min(least, 0.0); // a full mask is white
      high = greatest;
    }
    return true;
  }

  /// For the chunk in which ITK keeps it.
  void findSpacing() {
    int axis = 0;
    double steps[2] = {1, 1};
    for (int stored = 0; array.layout == Array::Image && stored < array.gridRank && axis < 2;
         ++stored)
      if (array.gridRank < 3 || array.shape[array.gridRank - 1 - stored] > 1)
        steps[axis++] = array.geometry.spacing(stored);
    for (axis = 0;
         axis < 2 && (steps[0] != 1 || steps[1] != 1) && std::isnormal(steps[0] * steps[1]); ++axis)
      printReal(spacing[axis], steps[axis]);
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
    if (!spacing[0].empty())
      lib.png_set_sCAL_s(png, info, PNG_SCALE_METER, spacing[0].str(), spacing[1].str());
    lib.png_write_info(png, info);
    for (int64_t y = 0; y < picture.height; ++y) {
      uint8_t *next = rows.data();
      for (double value : row(y)) {
        double scaled = (value - low) / (high - low) * white(); // NaN becomes 0
        int level = scaled > 0 ? int(std::lround(std::min<double>(scaled, white()))) : 0;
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
  int depth = 8;
  Text spacing[2];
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

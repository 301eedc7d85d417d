#include "stdlib/runtime/formats/tiff_file.h"
#include "stdlib/runtime/formats/writers.h"

#include <algorithm>
#include <cerrno>
#include <unistd.h>

namespace dslc::formats {
namespace {

int sampleFormatOf(Scalar scalar) {
  if (isFloating(scalar))
    return SAMPLEFORMAT_IEEEFP;
  return scalar >= Scalar::Int8 && scalar <= Scalar::Int64 ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

void describePage(TiffFile &file, const Array &array, const Picture &picture) {
  auto set = [&](uint32_t tag, auto... values) { file.TIFFSetField(file.tiff, tag, values...); };
  bool isColour = picture.channels == 3 || picture.channels == 4;
  set(TIFFTAG_IMAGEWIDTH, uint32_t(picture.width));
  set(TIFFTAG_IMAGELENGTH, uint32_t(picture.height));
  set(TIFFTAG_BITSPERSAMPLE, int(8 * sizeOf(array.scalar)));
  set(TIFFTAG_SAMPLEFORMAT, sampleFormatOf(array.scalar));
  set(TIFFTAG_SAMPLESPERPIXEL, int(picture.channels));
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_PHOTOMETRIC, isColour ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  List<uint16_t> extras;
  for (int64_t channel = isColour ? 3 : 1; channel < picture.channels; ++channel)
    extras.add(isColour ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED);
  if (!extras.empty())
    set(TIFFTAG_EXTRASAMPLES, int(extras.size()), extras.data());
  const Geometry &geometry = array.geometry;
  if (array.layout == Array::Image && geometry.spacing(0) > 0 && geometry.spacing(1) > 0) {
    set(TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE);
    set(TIFFTAG_XRESOLUTION, 1 / geometry.spacing(0));
    set(TIFFTAG_YRESOLUTION, 1 / geometry.spacing(1));
  }
}

bool writePages(TiffFile &file, const Array &array, const Picture &picture) {
  int64_t rowBytes = picture.width * picture.channels * int64_t(sizeOf(array.scalar));
  int64_t rowsPerStrip = std::clamp<int64_t>((1 << 20) / rowBytes, 1, picture.height);
  // libtiff changes the samples only to swap or compress them, and it is asked for neither.
  auto *next = const_cast<char *>(static_cast<const char *>(array.data));
  for (int64_t page = 0; page < picture.pages; ++page) {
    describePage(file, array, picture);
    file.TIFFSetField(file.tiff, TIFFTAG_ROWSPERSTRIP, uint32_t(rowsPerStrip));
    for (int64_t y = 0; y < picture.height; y += rowsPerStrip) {
      int64_t bytes = std::min(rowsPerStrip, picture.height - y) * rowBytes;
      if (file.TIFFWriteEncodedStrip(file.tiff, y / rowsPerStrip, next, bytes) < 0)
        return false;
      next += bytes;
    }
    if (!file.TIFFWriteDirectory(file.tiff))
      return false;
  }
  return true;
}

} // namespace

bool canWriteTiff(Report &report) { return TiffFile().check(report); }

bool writeTiff(Output &out, const Array &array) {
  TiffFile file;
  Picture picture;
  if (!file.check(out.report) || !picture.find(out.report, array, true))
    return false;
  if (lseek(out.descriptor, 0, SEEK_CUR) < 0)
    return out.report.fail("is a pipe, to which TIFF cannot be written");
  bool needsBigTiff = array.bytes() + picture.pages * 1024 > 4'000'000'000;
  TIFFOpenOptions *options = file.quietOptions();
  errno = 0;
  file.tiff = file.TIFFFdOpenExt(out.descriptor, "TIFF", needsBigTiff ? "w8" : "w", options);
  file.TIFFOpenOptionsFree(options);
  if (file.tiff && writePages(file, array, picture))
    return true;
  return errno ? out.failToWrite() : out.report.fail("cannot be written: %s", file.problem.str());
}

} // namespace dslc::formats

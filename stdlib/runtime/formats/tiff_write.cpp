#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/inheritance.h"
#include "stdlib/runtime/formats/picture_tags.h"
#include "stdlib/runtime/formats/tiff_file.h"
#include "stdlib/runtime/formats/writers.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <unistd.h>

namespace dslc::formats {
namespace {

int sampleFormatOf(Scalar scalar) {
  if (isFloating(scalar))
    return SAMPLEFORMAT_IEEEFP;
  return scalar >= Scalar::Int8 && scalar <= Scalar::Int64 ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

class TiffWriter {
public:
  TiffWriter(TiffFile &file, const Array &array, const Picture &picture, const Facts &facts)
      : file(file), array(array), picture(picture), facts(facts), samples(picture.channels) {
    if (array.layout != Array::Image)
      return;
    const SampleFacts &sample = facts.samples;
    bool isColour = sample.components == Components::Unstated && (samples == 3 || samples == 4);
    if (array.hasTimeAxis())
      frames = array.shape[0];
    else if (sample.series.isKnown())
      frames = samples > 1 && !sample.areTensors() && !isColour ? array.valueShape()[0] : 1;
    if (frames > 1 || (sample.keepsAxes && sample.components == Components::List))
      channels = std::exchange(samples, 1) / (array.hasTimeAxis() ? 1 : frames);
    // Of the units that TIFF has, this is the one that ImageJ and ITK both honour.
    inCentimetres = facts.grid.millimetres > 0 || isAnatomical(facts.grid.space.view());
    describeForImageJ();
  }

  int64_t pageCount() const { return frames * picture.pages * channels; }

  bool write(Report &report) {
    auto size = int64_t(sizeOf(array.scalar));
    int64_t rowBytes = picture.width * samples * size;
    int64_t rowsPerStrip = std::clamp<int64_t>((1 << 20) / rowBytes, 1, picture.height);
    Block gathered;
    if (!gathered.allocate(rowsPerStrip * rowBytes))
      return report.outOfMemory(rowsPerStrip * rowBytes);
    for (int64_t page = 0; page < pageCount(); ++page) {
      describePage(page);
      set(TIFFTAG_ROWSPERSTRIP, uint32_t(rowsPerStrip));
      // In an ImageJ file, tifffile takes whatever follows the first plane for the second.
      if (page == 0 && !description.empty() && !file.TIFFCheckpointDirectory(file.tiff))
        return false;
      int64_t slice = page / channels % picture.pages;
      int64_t frame = page / channels / picture.pages;
      int64_t frameStride = array.hasTimeAxis() ? array.shape.from(1).count() : channels;
      int64_t component = frame * frameStride + page % channels;
      for (int64_t y = 0; y < picture.height; y += rowsPerStrip) {
        int64_t rows = std::min(rowsPerStrip, picture.height - y);
        int64_t first = (slice * picture.height + y) * picture.width * picture.channels + component;
        // libtiff changes the samples only to swap or compress them, and it is asked for neither.
        void *strip = const_cast<char *>(static_cast<const char *>(array.data)) + first * size;
        if (samples < picture.channels) {
          copyStrided(strip, picture.channels, gathered.data(), 1, size, rows * picture.width);
          strip = gathered.data();
        }
        if (file.TIFFWriteEncodedStrip(file.tiff, y / rowsPerStrip, strip, rows * rowBytes) < 0)
          return false;
      }
      if (!file.TIFFWriteDirectory(file.tiff))
        return false;
    }
    return true;
  }

private:
  template <typename... Values> void set(uint32_t tag, Values... values) {
    file.TIFFSetField(file.tiff, tag, values...);
  }

  double step(int axis) const { return array.geometry.spacing(axis) / (inCentimetres ? 10 : 1); }

  /// Whether the axes are the world's, so that an origin says all of where the image lies.
  bool isUpright() const {
    for (int axis = 0; axis < array.spaceRank(); ++axis)
      if (!(array.geometry.steps[axis][axis] >= array.geometry.spacing(axis)))
        return false;
    return facts.grid.space.empty();
  }

  /// Holds what the tags cannot. It has no `images=`, after which ImageJ expects no directories
  /// between the planes.
  void describeForImageJ() {
    Text lines;
    auto add = [&](const char *key, double value, double usual) {
      if (value != usual)
        printReal(lines.print("\n%s=", key), value);
    };
    add("channels", double(channels), 1);
    add("frames", double(frames), 1);
    if (!lines.empty())
      lines.append("\nhyperstack=true");
    if (inCentimetres)
      lines.append("\nunit=cm");
    if (picture.pages > 1 || (frames > 1 && array.spaceRank() == 3))
      add("spacing", step(2), 1);
    const Series &series = facts.samples.series;
    if (frames > 1)
      add("finterval",
          std::fabs(series.step) * (series.unit.empty() ? 1 : secondsIn(series.unit.view())), 0);
    const char *originKeys[] = {"xorigin", "yorigin", "zorigin"};
    for (int axis = 0; axis < array.spaceRank() && isUpright(); ++axis)
      add(originKeys[axis], -array.geometry.origin[axis] / array.geometry.spacing(axis), 0);
    if (lines.empty() && (step(0) == 1 || !isDefaultResolution(1 / step(0))))
      return;
    add("slices", double(picture.pages), 1);
    description.append("ImageJ=1.11a").append(lines.view()).append('\n');
  }

  void describePage(int64_t page) {
    bool hasInks = samples == 4 && areInks(facts.samples);
    int colours = hasInks ? 4 : samples == 3 || samples == 4 ? 3 : 1;
    set(TIFFTAG_IMAGEWIDTH, uint32_t(picture.width));
    set(TIFFTAG_IMAGELENGTH, uint32_t(picture.height));
    set(TIFFTAG_BITSPERSAMPLE, int(8 * sizeOf(array.scalar)));
    set(TIFFTAG_SAMPLEFORMAT, sampleFormatOf(array.scalar));
    set(TIFFTAG_SAMPLESPERPIXEL, int(samples));
    set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    set(TIFFTAG_PHOTOMETRIC, hasInks        ? PHOTOMETRIC_SEPARATED
                             : colours == 3 ? PHOTOMETRIC_RGB
                                            : PHOTOMETRIC_MINISBLACK);
    List<uint16_t> extras;
    for (int64_t sample = colours; sample < samples; ++sample)
      extras.add(colours == 3 ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED);
    if (!extras.empty())
      set(TIFFTAG_EXTRASAMPLES, int(extras.size()), extras.data());
    if (array.layout == Array::Image && step(0) > 0 && step(1) > 0) {
      set(TIFFTAG_RESOLUTIONUNIT, inCentimetres ? RESUNIT_CENTIMETER : RESUNIT_NONE);
      set(TIFFTAG_XRESOLUTION, 1 / step(0));
      set(TIFFTAG_YRESOLUTION, 1 / step(1));
    }
    if (page == 0 && !description.empty())
      set(TIFFTAG_IMAGEDESCRIPTION, description.str());
  }

  TiffFile &file;
  const Array &array;
  const Picture &picture;
  const Facts &facts;
  int64_t samples, frames = 1, channels = 1; // of a pixel, and of the stack
  bool inCentimetres = false;
  Text description;
};

} // namespace

bool canWriteTiff(Report &report) { return TiffFile().check(report); }

bool writeTiff(Output &out, const Array &array) {
  TiffFile file;
  Picture picture;
  if (!file.check(out.report) || !picture.find(out.report, array, true))
    return false;
  if (lseek(out.descriptor, 0, SEEK_CUR) < 0)
    return out.report.fail("is a pipe, to which TIFF cannot be written");
  Facts facts = factsOf(out.outputs.files, array);
  TiffWriter writer(file, array, picture, facts);
  bool needsBigTiff = array.bytes() + writer.pageCount() * 1024 > 4'000'000'000;
  TIFFOpenOptions *options = file.quietOptions();
  errno = 0;
  file.tiff = file.TIFFFdOpenExt(out.descriptor, "TIFF", needsBigTiff ? "w8" : "w", options);
  file.TIFFOpenOptionsFree(options);
  if (file.tiff && writer.write(out.report))
    return true;
  return errno ? out.failToWrite() : out.report.fail("cannot be written: %s", file.problem.str());
}

} // namespace dslc::formats

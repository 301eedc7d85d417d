#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/picture_tags.h"
#include "stdlib/runtime/formats/readers.h"
#include "stdlib/runtime/formats/tiff_file.h"
#include "stdlib/runtime/formats/tiff_header.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace dslc::formats {
namespace {

/// What all the pages of a stack must have in common.
struct PageLayout {
  uint32_t width = 0, height = 0;
  uint16_t bits = 0, channels = 0, sampleFormat = 0, orientation = 0;
  uint16_t photometric = PHOTOMETRIC_MINISBLACK;
  bool isPlanar = false, isPremultiplied = false;

  bool operator==(const PageLayout &) const = default;

  bool isInverted() const { return photometric == PHOTOMETRIC_MINISWHITE; }
  bool hasSmallUnsigned() const { return bits <= 8 && sampleFormat != SAMPLEFORMAT_INT; }
  uint64_t rowBytes() const { return (uint64_t(width) * valuesInPlanePixel() * bits + 7) / 8; }
  int planes() const { return isPlanar ? channels : 1; }
  int64_t valuesInPlanePixel() const { return isPlanar ? 1 : channels; }

  bool findScalar(Scalar &scalar) const {
    using enum Scalar;
    bool isWholeType = bits == 8 || bits == 16 || bits == 32 || bits == 64;
    if (sampleFormat == SAMPLEFORMAT_IEEEFP) {
      scalar = bits == 16 ? Float16 : bits == 32 ? Float32 : Float64;
      return isWholeType && bits > 8;
    }
    if (sampleFormat == SAMPLEFORMAT_INT) {
      scalar = bits == 8 ? Int8 : bits == 16 ? Int16 : bits == 32 ? Int32 : Int64;
      return isWholeType;
    }
    scalar = bits <= 8 ? UInt8 : bits <= 16 ? UInt16 : bits == 32 ? UInt32 : UInt64;
    return (sampleFormat == SAMPLEFORMAT_UINT || sampleFormat == SAMPLEFORMAT_VOID) &&
           (isWholeType || (bits > 0 && bits < 16));
  }
};

/// The name of a colour model whose samples would mislead as they are stored; null for the others.
const char *unreadableColours(const PageLayout &page) {
  if (page.isPremultiplied && (page.bits != 8 || !page.hasSmallUnsigned() || page.isPlanar))
    return "colours premultiplied by alpha, other than as interleaved bytes";
  switch (page.photometric) {
  case PHOTOMETRIC_MINISBLACK:
  case PHOTOMETRIC_RGB:
  case PHOTOMETRIC_PALETTE:
  case PHOTOMETRIC_SEPARATED: return nullptr;
  case PHOTOMETRIC_MINISWHITE:
    return page.hasSmallUnsigned() && page.channels == 1
               ? nullptr
               : "inverted greys (WhiteIsZero) that are more than an unsigned byte";
  case PHOTOMETRIC_YCBCR: return "YCbCr colours";
  case PHOTOMETRIC_CIELAB:
  case PHOTOMETRIC_ICCLAB:
  case PHOTOMETRIC_ITULAB: return "CIELAB colours";
  case PHOTOMETRIC_LOGL:
  case PHOTOMETRIC_LOGLUV: return "LogLuv colours";
  case PHOTOMETRIC_CFA: return "a camera's colour filter array";
  default: return "an unknown colour model";
  }
}

/// A generous bound on how far each compression expands.
double greatestRatio(uint16_t compression) {
  switch (compression) {
  case COMPRESSION_NONE: return 1;
  case COMPRESSION_PACKBITS: return 64;
  case COMPRESSION_DEFLATE:
  case COMPRESSION_ADOBE_DEFLATE: return deflateRatio;
  case COMPRESSION_LZW:
  case COMPRESSION_JPEG: return 4096;
  default: return 65536;
  }
}

class TiffReader : TiffFile {
public:
  TiffReader(Reading &reading, Source &source)
      : reading(reading), report(reading.report), source(source) {}

  bool read() {
    if (!check(report) || !open() || !findPages() || !describe())
      return false;
    if (!reading.wantsSamples())
      return true;
    if (!reading.begin())
      return false;
    if (planesAfterFirst == 0)
      return std::ranges::all_of(pages, [&](uint64_t page) { return readPage(page); });
    return readPage(pages[0]) && readPlanesAfterFirst();
  }

private:
  bool fail() {
    if (readPastEnd)
      return report.fail("is truncated: it ends after %" PRIu64 " bytes", source.size());
    return report.fail("cannot be read as TIFF: %s", problem.str());
  }

  bool open() {
    auto read = [](thandle_t handle, void *out, tmsize_t bytes) {
      auto *self = static_cast<TiffReader *>(handle);
      auto got = tmsize_t(self->source.peek(self->offset, static_cast<char *>(out), bytes).size());
      self->offset += got;
      self->readPastEnd |= got < bytes;
      return got;
    };
    auto seek = [](thandle_t handle, toff_t offset, int whence) -> toff_t {
      auto *self = static_cast<TiffReader *>(handle);
      return self->offset = offset + (whence == SEEK_CUR   ? self->offset
                                      : whence == SEEK_END ? self->source.size()
                                                           : 0);
    };
    TIFFOpenOptions *options = quietOptions();
    tiff = TIFFClientOpenExt(
        "TIFF", "rm", this, read, [](thandle_t, void *, tmsize_t) { return tmsize_t(-1); }, seek,
        [](thandle_t) { return 0; },
        [](thandle_t handle) -> toff_t { return static_cast<TiffReader *>(handle)->source.size(); },
        nullptr, nullptr, options);
    TIFFOpenOptionsFree(options);
    return tiff || fail();
  }

  template <typename T> T tag(uint32_t name) {
    T value = {};
    TIFFGetFieldDefaulted(tiff, name, &value);
    return value;
  }

  bool enterPage(PageLayout &page) {
    page = {tag<uint32_t>(TIFFTAG_IMAGEWIDTH),    tag<uint32_t>(TIFFTAG_IMAGELENGTH),
            tag<uint16_t>(TIFFTAG_BITSPERSAMPLE), tag<uint16_t>(TIFFTAG_SAMPLESPERPIXEL),
            tag<uint16_t>(TIFFTAG_SAMPLEFORMAT),  tag<uint16_t>(TIFFTAG_ORIENTATION)};
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &page.photometric);
    if (page.photometric == PHOTOMETRIC_YCBCR &&
        tag<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG) {
      TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
      page.photometric = PHOTOMETRIC_RGB;
    }
    page.isPlanar =
        page.channels > 1 && tag<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    uint16_t extraCount = 0, *extras = nullptr;
    page.isPremultiplied = page.photometric == PHOTOMETRIC_RGB && page.channels > 3 &&
                           TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extraCount, &extras) &&
                           extraCount > 0 && extras[0] == EXTRASAMPLE_ASSOCALPHA;
    if (const char *colours = unreadableColours(page))
      return report.fail("holds %s; save it as plain greys or RGB", colours);
    return tag<uint32_t>(TIFFTAG_IMAGEDEPTH) <= 1 ||
           report.fail("holds a volume in one page; save it with a page for each slice");
  }

  bool checkClaim(const PageLayout &page) {
    bool isTiled = TIFFIsTiled(tiff);
    uint32_t pieces = isTiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    double stored = 0;
    for (uint32_t piece = 0; piece < pieces; ++piece) {
      uint64_t start = TIFFGetStrileOffset(tiff, piece),
               bytes = TIFFGetStrileByteCount(tiff, piece);
      if (start > source.size() || bytes > source.size() - start || bytes == 0)
        return report.fail("is truncated: it ends before the pixels of page %zu do",
                           pages.size() + 1);
      stored += double(bytes);
    }
    double claimed = isTiled ? double(TIFFTileSize64(tiff)) * pieces
                             : double(page.width) * page.height * page.channels * page.bits / 8;
    double ratio = greatestRatio(tag<uint16_t>(TIFFTAG_COMPRESSION));
    leastFileSize += claimed / ratio;
    return (claimed <= stored * ratio && leastFileSize <= double(source.size())) ||
           report.fail("is truncated or corrupt: it is too short for %u by %u pixels", page.width,
                       page.height);
  }

  bool findPages() {
    do {
      bool isThumbnail =
          tag<uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
      if (isThumbnail)
        continue;
      PageLayout page;
      if (!enterPage(page) || !checkClaim(page))
        return false;
      if (pages.empty())
        layout = page;
      if (page != layout)
        return report.fail("is not a stack: page %zu differs from the first in size or type",
                           pages.size() + 1);
      pages.add(TIFFCurrentDirOffset(tiff));
      problem.clear();
    } while (TIFFReadDirectory(tiff));
    if (!problem.empty() || readPastEnd)
      return fail();
    return !pages.empty() || report.fail("holds only thumbnails");
  }

  /// ImageJ beyond 4 GB, and tifffile on request, describe only the first of their raw planes.
  bool findPlanesAfterFirst(int64_t planes) {
    uint64_t planeBytes = layout.rowBytes() * layout.height * layout.planes();
    uint64_t start = TIFFGetStrileOffset(tiff, 0);
    if (pages.size() > 1 || TIFFIsTiled(tiff) ||
        tag<uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE || planeBytes == 0 ||
        (source.size() - start) / planeBytes < uint64_t(planes))
      return false;
    // A page that was cut out of a stack is followed by its directory, or by nothing.
    if (pages[0] > start && pages[0] < start + planeBytes * planes)
      return false;
    offsetAfterFirst = start + planeBytes;
    planesAfterFirst = planes - 1;
    return true;
  }

  /// Makes `pages` the planes of the stack, in its order.
  bool matchPages(TiffStack &stack) {
    int64_t planes = stack.planes();
    auto count = int64_t(pages.size());
    if (planes > count && stack.dialect != TiffStack::Ome && findPlanesAfterFirst(planes))
      return true;
    if (planes == count) {
      List<uint64_t> stored;
      for (uint64_t page : pages)
        stored.add(page);
      for (auto [plane, page, run] : stack.placements) {
        if (std::max(plane, page) + run > count)
          return report.fail("is corrupt: its OME description names a page that it lacks");
        std::copy_n(&stored[page], run, &pages[plane]);
      }
      return true;
    }
    // Tools that split or join stacks keep the description, which is harmless if it has one axis.
    bool isPlain = stack.counts[TiffStack::Channels] == 1 && !stack.hasUnnamedAxes &&
                   std::ranges::count(stack.counts, 1) >= 2;
    if (count > 1 && (!isPlain || (stack.dialect == TiffStack::Ome && count > planes)))
      return report.fail("has %" PRId64 " pages, but its description is of %" PRId64
                         " slices, %" PRId64 " frames and %" PRId64
                         " channels; save one whole image in one file",
                         count, stack.counts[0], stack.counts[1], stack.counts[2]);
    if (planes > count)
      report.warn("has only %" PRId64 " of the %" PRId64 " planes in its description", count,
                  planes);
    std::ranges::fill(stack.counts, 1);
    stack.counts[TiffStack::Slices] = count;
    stack.hasUnnamedAxes = false;
    return true;
  }

  string_view textTag(uint32_t name) {
    const char *text = nullptr;
    return TIFFGetField(tiff, name, &text) && text ? text : "";
  }

  TiffResolution resolution() {
    float across = 0, down = 0;
    TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &across);
    TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &down);
    auto unit = tag<uint16_t>(TIFFTAG_RESOLUTIONUNIT);
    double millimetres = unit == RESUNIT_INCH ? 25.4 : unit == RESUNIT_CENTIMETER ? 10 : 0;
    return {across, down, across > 0 ? millimetres : 0,
            textTag(TIFFTAG_SOFTWARE).empty() && textTag(TIFFTAG_IMAGEDESCRIPTION).empty()};
  }

  bool describe() {
    Header &header = reading.header;
    if (!layout.findScalar(header.scalar))
      return report.fail("has an unsupported sample type (%d bits, TIFF sample format %d)",
                         layout.bits, layout.sampleFormat);
    if (!TIFFSetSubDirectory(tiff, pages[0]))
      return fail();
    TiffStack stack = TiffStack::parse(textTag(TIFFTAG_IMAGEDESCRIPTION),
                                       int64_t(uint64_t(layout.width) * layout.height),
                                       std::max<int>(layout.channels, 1));
    if (!matchPages(stack) || (layout.photometric == PHOTOMETRIC_SEPARATED && stack.planes() == 1 &&
                               !acceptInks(reading, layout.channels)))
      return false;
    // A microscope's palette only tints its measurements.
    expandsPalette =
        layout.photometric == PHOTOMETRIC_PALETTE && layout.channels == 1 && layout.bits <= 16 &&
        stack.counts[TiffStack::Channels] == 1 &&
        (stack.counts[TiffStack::Frames] == 1 ||
         reading.wantedComponents() != stack.counts[TiffStack::Frames]) &&
        wantsColours(reading, stack.planes() > 1 ? 3 : 2, stack.dialect == TiffStack::None);
    if (expandsPalette)
      header.scalar = Scalar::UInt8;
    if (layout.channels > 1 || expandsPalette)
      header.facts.samples.components = layout.photometric == PHOTOMETRIC_RGB || expandsPalette
                                            ? Components::Colour
                                            : Components::List;
    if (!arrangeAxes(reading, stack, layout.height, layout.width,
                     expandsPalette ? 3 : layout.channels, layout.isPlanar))
      return false;
    calibrate(reading, std::move(stack), resolution());
    orient(header, layout.orientation);
    return true;
  }

  bool readPlanesAfterFirst() {
    uint64_t rowBytes = layout.rowBytes(), next = offsetAfterFirst;
    if (!buffer.allocate(rowBytes))
      return report.outOfMemory(rowBytes);
    for (uint64_t rows = planesAfterFirst * layout.planes() * layout.height; rows > 0; --rows) {
      if (!source.read(std::exchange(next, next + rowBytes), buffer.data(), rowBytes))
        return false;
      if (TIFFIsByteSwapped(tiff) && layout.bits % 16 == 0)
        swapBytes(buffer.data(), layout.bits / 8, rowBytes / (layout.bits / 8));
      if (!putPixels(buffer.data(), layout.width))
        return false;
    }
    return true;
  }

  bool readPage(uint64_t page) {
    if (!TIFFSetSubDirectory(tiff, page))
      return fail();
    if (PageLayout again; !enterPage(again))
      return false;
    if (expandsPalette &&
        !TIFFGetField(tiff, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]))
      return report.fail("is corrupt: it lacks its palette");
    for (int plane = 0; plane < layout.planes(); ++plane)
      if (!(TIFFIsTiled(tiff) ? readTiles(plane) : readStrips(plane)))
        return false;
    return true;
  }

  /// Guards against a layout of which libtiff has another idea.
  bool checkRowSize(uint64_t bytes, uint64_t pixels) {
    return bytes >= (pixels * layout.valuesInPlanePixel() * layout.bits + 7) / 8 ||
           report.fail("has an unsupported layout of pixels");
  }

  bool readStrips(int plane) {
    uint64_t rowBytes = TIFFScanlineSize64(tiff);
    if (!checkRowSize(rowBytes, layout.width))
      return false;
    if (!buffer.allocate(rowBytes))
      return report.outOfMemory(rowBytes);
    for (uint32_t y = 0; y < layout.height; ++y) {
      if (TIFFReadScanline(tiff, buffer.data(), y, plane) < 0)
        return fail();
      if (!putPixels(buffer.data(), layout.width))
        return false;
    }
    return true;
  }

  /// Decodes a row of tiles at a time.
  bool readTiles(int plane) {
    uint64_t width = tag<uint32_t>(TIFFTAG_TILEWIDTH), height = tag<uint32_t>(TIFFTAG_TILELENGTH);
    uint64_t tileBytes = TIFFTileSize64(tiff), rowBytes = TIFFTileRowSize64(tiff);
    if (width == 0 || height == 0)
      return report.fail("is corrupt: its tiles are empty");
    if (!checkRowSize(std::min(rowBytes, tileBytes / height), width))
      return false;
    uint64_t across = (layout.width + width - 1) / width;
    if (!buffer.allocate(across * tileBytes))
      return report.outOfMemory(across * tileBytes);
    for (uint64_t y = 0; y < layout.height; ++y) {
      for (uint64_t column = 0; column < across; ++column) {
        uint8_t *tile = buffer.data() + column * tileBytes;
        if (y % height == 0 && TIFFReadTile(tiff, tile, column * width, y, 0, plane) < 0)
          return fail();
        if (!putPixels(tile + y % height * rowBytes,
                       std::min(width, layout.width - column * width)))
          return false;
      }
    }
    return true;
  }

  /// A sample of at most 16 bits; those of odd widths are packed with the high bit first.
  uint16_t sampleAt(const uint8_t *row, uint64_t index) const {
    uint16_t sample = 0;
    if (layout.bits == 16)
      std::memcpy(&sample, row + 2 * index, 2);
    else
      for (uint64_t bit = index * layout.bits; bit < (index + 1) * layout.bits; ++bit)
        sample = sample << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
    return sample;
  }

  bool putPixels(uint8_t *row, uint64_t pixels) {
    uint64_t count = pixels * layout.valuesInPlanePixel();
    for (uint64_t index = 0; layout.isInverted() && index < (count * layout.bits + 7) / 8; ++index)
      row[index] = ~row[index];
    for (uint64_t index = 0; layout.isPremultiplied && index < count; index += layout.channels)
      for (int alpha = row[index + 3]; uint8_t &level : std::span(row + index, 3))
        level = alpha ? std::min(level * 255 / alpha, 255) : 0;
    if (layout.bits % 8 == 0 && !expandsPalette)
      return reading.put(row, count);
    unpacked.resize(count * 3);
    size_t used = 0;
    for (uint64_t index = 0; index < count; ++index) {
      uint16_t sample = sampleAt(row, index);
      if (expandsPalette) {
        for (const uint16_t *levels : palette)
          unpacked[used++] = levels[sample] >> 8;
      } else if (layout.bits < 8) {
        unpacked[used++] = sample;
      } else {
        std::memcpy(&unpacked[2 * used++], &sample, 2);
      }
    }
    return reading.put(unpacked.data(), used);
  }

  Reading &reading;
  Report &report;
  Source &source;
  uint64_t offset = 0;
  bool readPastEnd = false;

  PageLayout layout;
  List<uint64_t> pages; // where their directories are
  uint64_t offsetAfterFirst = 0, planesAfterFirst = 0;
  double leastFileSize = 0;
  bool expandsPalette = false;
  uint16_t *palette[3] = {};
  Block buffer;
  List<uint8_t> unpacked;
};

} // namespace

bool readTiff(Reading &reading, Source &source) { return TiffReader(reading, source).read(); }

} // namespace dslc::formats

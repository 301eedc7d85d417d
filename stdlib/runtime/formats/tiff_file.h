// An open TIFF file, through libtiff 4.5 or later.
#pragma once

#include "stdlib/runtime/formats/codec_library.h"

#include <tiffio.h>

namespace dslc::formats {

struct TiffFile : CodecLibrary {
  TiffFile() : CodecLibrary({"libtiff.so.6"}) {}
  TiffFile(const TiffFile &) = delete;
  ~TiffFile() {
    if (tiff)
      TIFFCleanup(tiff);
  }

  /// Options under which libtiff prints nothing, and keeps its first error in `problem`.
  TIFFOpenOptions *quietOptions() {
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
      stopForLackOfMemory();
    TIFFOpenOptionsSetErrorHandlerExtR(options, onError, this);
    TIFFOpenOptionsSetWarningHandlerExtR(
        options, [](TIFF *, void *, const char *, const char *, va_list) { return 1; }, nullptr);
    return options;
  }

  [[gnu::format(printf, 4, 0)]] static int onError(TIFF *, void *self, const char *,
                                                   const char *format, va_list arguments) {
    if (Text &problem = static_cast<TiffFile *>(self)->problem; problem.empty())
      problem.printList(format, arguments);
    return 1;
  }

  TIFF *tiff = nullptr;
  Text problem;

  DSLC_CODEC_FUNCTION(TIFFOpenOptionsAlloc);
  DSLC_CODEC_FUNCTION(TIFFOpenOptionsFree);
  DSLC_CODEC_FUNCTION(TIFFOpenOptionsSetErrorHandlerExtR);
  DSLC_CODEC_FUNCTION(TIFFOpenOptionsSetWarningHandlerExtR);
  DSLC_CODEC_FUNCTION(TIFFClientOpenExt);
  DSLC_CODEC_FUNCTION(TIFFFdOpenExt);
  DSLC_CODEC_FUNCTION(TIFFCleanup);
  DSLC_CODEC_FUNCTION(TIFFGetField);
  DSLC_CODEC_FUNCTION(TIFFGetFieldDefaulted);
  DSLC_CODEC_FUNCTION(TIFFSetField);
  DSLC_CODEC_FUNCTION(TIFFReadDirectory);
  DSLC_CODEC_FUNCTION(TIFFSetSubDirectory);
  DSLC_CODEC_FUNCTION(TIFFCurrentDirOffset);
  DSLC_CODEC_FUNCTION(TIFFIsTiled);
  DSLC_CODEC_FUNCTION(TIFFIsByteSwapped);
  DSLC_CODEC_FUNCTION(TIFFNumberOfStrips);
  DSLC_CODEC_FUNCTION(TIFFNumberOfTiles);
  DSLC_CODEC_FUNCTION(TIFFGetStrileOffset);
  DSLC_CODEC_FUNCTION(TIFFGetStrileByteCount);
  DSLC_CODEC_FUNCTION(TIFFScanlineSize64);
  DSLC_CODEC_FUNCTION(TIFFTileSize64);
  DSLC_CODEC_FUNCTION(TIFFTileRowSize64);
  DSLC_CODEC_FUNCTION(TIFFReadScanline);
  DSLC_CODEC_FUNCTION(TIFFReadTile);
  DSLC_CODEC_FUNCTION(TIFFWriteEncodedStrip);
  DSLC_CODEC_FUNCTION(TIFFCheckpointDirectory);
  DSLC_CODEC_FUNCTION(TIFFWriteDirectory);
};

} // namespace dslc::formats

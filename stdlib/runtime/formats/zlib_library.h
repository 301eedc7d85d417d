#pragma once

#include "stdlib/runtime/formats/codec_library.h"

#define ZLIB_CONST
#include <zlib.h>

namespace dslc::formats {

struct Zlib : CodecLibrary {
  Zlib() : CodecLibrary({"libz.so.1"}) {}

  static constexpr int gzipWindow = 16 + MAX_WBITS, rawWindow = -MAX_WBITS;
  static constexpr int eitherWindow = 32 + MAX_WBITS; // zlib's wrapper, or gzip's

  DSLC_CODEC_FUNCTION(inflateInit2_);
  DSLC_CODEC_FUNCTION(inflate);
  DSLC_CODEC_FUNCTION(inflateEnd);
  DSLC_CODEC_FUNCTION(deflateInit2_);
  DSLC_CODEC_FUNCTION(deflate);
  DSLC_CODEC_FUNCTION(deflateEnd);
};

} // namespace dslc::formats

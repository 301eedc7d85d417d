// An open PNG file, through libpng. It reports errors by longjmp, so the functions that call setjmp
// own nothing.
#pragma once

#include "stdlib/runtime/formats/codec_library.h"

#include <csetjmp>
#include <png.h>

namespace dslc::formats {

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
  DSLC_CODEC_FUNCTION(png_get_sCAL_s);
  DSLC_CODEC_FUNCTION(png_set_sCAL_s);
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
struct PngFile {
  PngFile(Report &report, const char *trouble) : report(report), trouble(trouble) {
    current = this;
  }

  [[noreturn]] static void onError(png_structp, const char *message) {
    current->report.fail("%s: %s", current->trouble, message);
    std::longjmp(current->escape, 1);
  }
  static void onWarning(png_structp, const char *) {}

  static inline thread_local PngFile *current = nullptr;
  Report &report;
  const char *trouble;
  LibPng lib;
  png_structp png = nullptr;
  png_infop info = nullptr;
  std::jmp_buf escape;
  Block rows;
};

} // namespace dslc::formats

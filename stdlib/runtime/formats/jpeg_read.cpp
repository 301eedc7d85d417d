// JPEG, through libjpeg-turbo. It reports errors by longjmp, so read() owns nothing.
#include "stdlib/runtime/formats/codec_library.h"
#include "stdlib/runtime/formats/picture_tags.h"
#include "stdlib/runtime/formats/readers.h"

#include <csetjmp>
#include <cstdio>

// jpeglib.h needs FILE declared, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

namespace dslc::formats {
namespace {

struct LibJpeg : CodecLibrary {
  LibJpeg()
      : CodecLibrary({JPEG_LIB_VERSION == 62   ? "libjpeg.so.62"
                      : JPEG_LIB_VERSION == 80 ? "libjpeg.so.8"
                                               : "libjpeg.so.9"}) {}

  DSLC_CODEC_FUNCTION(jpeg_std_error);
  DSLC_CODEC_FUNCTION(jpeg_CreateDecompress);
  DSLC_CODEC_FUNCTION(jpeg_destroy_decompress);
  DSLC_CODEC_FUNCTION(jpeg_mem_src);
  DSLC_CODEC_FUNCTION(jpeg_save_markers);
  DSLC_CODEC_FUNCTION(jpeg_read_header);
  DSLC_CODEC_FUNCTION(jpeg_start_decompress);
  DSLC_CODEC_FUNCTION(jpeg_read_scanlines);
  DSLC_CODEC_FUNCTION(jpeg_finish_decompress);
};

class JpegReader {
public:
  explicit JpegReader(Reading &reading) : reading(reading), report(reading.report) {}
  ~JpegReader() {
    if (state.err)
      lib.jpeg_destroy_decompress(&state);
  }

  bool read(Source &source) {
    if (!lib.check(report) || !source.readRest(0, storage, contents))
      return false;
    state.err = lib.jpeg_std_error(&errors);
    state.client_data = this;
    errors.error_exit = onError;
    errors.emit_message = onMessage;
    if (setjmp(escape))
      return false;
    lib.jpeg_CreateDecompress(&state, JPEG_LIB_VERSION, sizeof state);
    lib.jpeg_mem_src(&state, storage.data(), contents.size());
    return readHeader() && (!reading.wantsSamples() || (reading.begin() && readRows()));
  }

private:
  [[noreturn]] static void onError(j_common_ptr state) {
    auto *self = static_cast<JpegReader *>(state->client_data);
    char message[JMSG_LENGTH_MAX];
    state->err->format_message(state, message);
    if (state->err->msg_code == JWRN_JPEG_EOF)
      self->report.fail("is truncated: it ends inside its JPEG data");
    else
      self->report.fail("cannot be read as JPEG: %s", message);
    std::longjmp(self->escape, 1);
  }

  /// After most warnings libjpeg would go on with invented pixels.
  static void onMessage(j_common_ptr state, int level) {
    int code = state->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
        code != JWRN_ADOBE_XFORM && code != JWRN_NOT_SEQUENTIAL)
      onError(state);
  }

  bool readHeader() {
    lib.jpeg_save_markers(&state, JPEG_APP0 + 1, 0xffff);
    lib.jpeg_read_header(&state, TRUE);
    // With Huffman coding each block of 64 pixels takes at least one bit.
    if (!state.arith_code &&
        uint64_t(state.image_width) * state.image_height / 512 > contents.size())
      return report.fail("is truncated or corrupt: it is too short for %u by %u pixels",
                         state.image_width, state.image_height);
    Header &header = reading.header;
    header.shape = {state.num_components > 1 ? 3 : 2,
                    {state.image_height, state.image_width, state.num_components}};
    header.gridRank = 2;
    if (state.num_components > 1)
      header.facts.samples.components =
          state.out_color_space == JCS_RGB ? Components::Colour : Components::List;
    double unit = state.density_unit == 1 ? 25.4 : state.density_unit == 2 ? 10 : 0; // in mm
    if (unit > 0 && !(isDefaultResolution(state.X_density * 25.4 / unit) &&
                      isDefaultResolution(state.Y_density * 25.4 / unit)))
      setSpacing(reading, unit / state.X_density, unit / state.Y_density, true);
    orient(header, orientation());
    return !hasInks() || acceptInks(reading, 4);
  }

  bool hasInks() const { return state.out_color_space == JCS_CMYK; }

  int orientation() const {
    constexpr string_view start("Exif\0\0", 6);
    for (jpeg_saved_marker_ptr marker = state.marker_list; marker; marker = marker->next)
      if (string_view data(reinterpret_cast<char *>(marker->data), marker->data_length);
          data.starts_with(start))
        return exifOrientation(drop(data, start.size()));
    return 1;
  }

  bool readRows() {
    lib.jpeg_start_decompress(&state);
    size_t length = size_t(state.output_width) * state.output_components;
    if (!row.allocate(length))
      return report.outOfMemory(length);
    for (JSAMPROW start = row.data(); state.output_scanline < state.output_height;) {
      lib.jpeg_read_scanlines(&state, &start, 1);
      for (size_t index = 0; hasInks() && index < length; ++index)
        start[index] = ~start[index]; // Adobe stores them inverted, and all others follow
      if (!reading.put(start, length))
        return false;
    }
    lib.jpeg_finish_decompress(&state);
    return true;
  }

  Reading &reading;
  Report &report;
  LibJpeg lib;
  jpeg_decompress_struct state = {};
  jpeg_error_mgr errors = {};
  std::jmp_buf escape;
  Block storage, row;
  string_view contents;
};

} // namespace

bool readJpeg(Reading &reading, Source &source) { return JpegReader(reading).read(source); }

} // namespace dslc::formats

// Compresses an output as it is written.
#pragma once

#include "stdlib/runtime/formats/codec_library.h"
#include "stdlib/runtime/formats/output.h"

#include <bzlib.h>

namespace dslc::formats {

class Bzip2Packer : public CodecLibrary {
public:
  explicit Bzip2Packer(Output &out) : CodecLibrary({"libbz2.so.1.0", "libbz2.so.1"}), out(out) {}
  Bzip2Packer(const Bzip2Packer &) = delete;
  ~Bzip2Packer();

  /// From here to finish(), all that is written to the output passes through.
  [[nodiscard]] bool start();
  [[nodiscard]] bool write(const void *data, size_t bytes);
  [[nodiscard]] bool finish() { return pack(BZ_FINISH); }

private:
  bool pack(int action);

  Output &out;
  bz_stream state = {};

  DSLC_CODEC_FUNCTION(BZ2_bzCompressInit);
  DSLC_CODEC_FUNCTION(BZ2_bzCompress);
  DSLC_CODEC_FUNCTION(BZ2_bzCompressEnd);
};

} // namespace dslc::formats

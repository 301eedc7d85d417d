#include "stdlib/runtime/formats/gzip_packer.h"

#include "stdlib/runtime/formats/writers.h"

namespace dslc::formats {

bool canWriteGzip(Report &report) { return Zlib().check(report); }

GzipPacker::~GzipPacker() {
  if (isPacking)
    zlib->deflateEnd(&state);
}

bool GzipPacker::start(bool compresses) {
  if (!compresses)
    return true;
  if (!zlib.emplace().check(out.report))
    return false;
  // Higher levels are much slower and gain little on a scan.
  isPacking = zlib->deflateInit2_(&state, Z_BEST_SPEED, Z_DEFLATED, Zlib::gzipWindow, 8,
                                  Z_DEFAULT_STRATEGY, ZLIB_VERSION, sizeof state) == Z_OK;
  return isPacking || out.report.outOfMemory(0);
}

bool GzipPacker::pack(const void *data, unsigned bytes, int flush) {
  state.next_in = static_cast<const Bytef *>(data);
  state.avail_in = bytes;
  do {
    Bytef packed[1 << 15];
    state.next_out = packed;
    state.avail_out = sizeof packed;
    zlib->deflate(&state, flush);
    if (!out.write(packed, sizeof packed - state.avail_out))
      return false;
  } while (state.avail_out == 0);
  return true;
}

} // namespace dslc::formats

#include "stdlib/runtime/formats/bzip2_packer.h"

#include <algorithm>

namespace dslc::formats {

Bzip2Packer::~Bzip2Packer() {
  if (std::exchange(out.packer, nullptr))
    BZ2_bzCompressEnd(&state);
}

bool Bzip2Packer::start() {
  if (!check(out.report))
    return false;
  if (BZ2_bzCompressInit(&state, 9, 0, 0) != BZ_OK)
    return out.report.outOfMemory(0);
  out.packer = this;
  return true;
}

bool Bzip2Packer::write(const void *data, size_t bytes) {
  state.next_in = const_cast<char *>(static_cast<const char *>(data));
  while (bytes > 0) {
    state.avail_in = std::min<size_t>(bytes, 1 << 30);
    bytes -= state.avail_in;
    if (!pack(BZ_RUN))
      return false;
  }
  return true;
}

bool Bzip2Packer::pack(int action) {
  char buffer[1 << 14];
  int status = BZ_OK;
  do {
    state.next_out = buffer;
    state.avail_out = sizeof buffer;
    if ((status = BZ2_bzCompress(&state, action)) < 0)
      return out.report.fail("cannot be written: bzip2 failed with the code %d", status);
    if (!out.store(buffer, sizeof buffer - state.avail_out))
      return false;
  } while (action == BZ_RUN ? state.avail_in > 0 : status != BZ_STREAM_END);
  return true;
}

} // namespace dslc::formats

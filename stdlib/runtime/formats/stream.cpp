#include "stdlib/runtime/formats/stream.h"

#include "stdlib/runtime/formats/crc32.h"
#include "stdlib/runtime/formats/zlib_library.h"

#include <algorithm>
#include <bzlib.h>
#include <cstring>
#include <optional>

namespace dslc::formats {
namespace {

struct Bzip2 : CodecLibrary {
  Bzip2() : CodecLibrary({"libbz2.so.1.0", "libbz2.so.1"}) {}

  DSLC_CODEC_FUNCTION(BZ2_bzDecompressInit);
  DSLC_CODEC_FUNCTION(BZ2_bzDecompress);
  DSLC_CODEC_FUNCTION(BZ2_bzDecompressEnd);
};

/// A claim up to this size is simply tried.
constexpr uint64_t modestSize = 16 << 20;

} // namespace

/// Decodes one member after another, since parallel compressors write several.
struct Stream::Decoder {
  enum Status { Going, MemberEnded, Corrupt };

  Decoder() {} // leaves the buffer alone
  ~Decoder() { endMember(); }

  bool startMember(Compression compression, Report &report) {
    if (compression == Compression::Bzip2) {
      if (!bzip2 && !bzip2.emplace().check(report))
        return false;
      inMember = bzip2->BZ2_bzDecompressInit(&bzipState, 0, 0) == BZ_OK;
    } else {
      if (!zlib && !zlib.emplace().check(report))
        return false;
      int window = compression == Compression::Gzip   ? Zlib::gzipWindow
                   : compression == Compression::Zlib ? Zlib::eitherWindow
                                                      : Zlib::rawWindow;
      inMember = zlib->inflateInit2_(&zlibState, window, ZLIB_VERSION, sizeof zlibState) == Z_OK;
    }
    return inMember || report.outOfMemory(0);
  }

  void endMember() {
    if (!std::exchange(inMember, false))
      return;
    if (bzip2)
      bzip2->BZ2_bzDecompressEnd(&bzipState);
    else
      zlib->inflateEnd(&zlibState);
  }

  /// Lowers `room` by what it writes.
  Status step(char *out, unsigned &room) {
    if (bzip2) {
      bzipState.next_in = input;
      bzipState.avail_in = available;
      bzipState.next_out = out;
      bzipState.avail_out = room;
      int status = bzip2->BZ2_bzDecompress(&bzipState);
      consumeAllBut(bzipState.avail_in);
      room = bzipState.avail_out;
      return status == BZ_STREAM_END ? MemberEnded : status == BZ_OK ? Going : Corrupt;
    }
    zlibState.next_in = reinterpret_cast<Bytef *>(input);
    zlibState.avail_in = available;
    zlibState.next_out = reinterpret_cast<Bytef *>(out);
    zlibState.avail_out = room;
    int status = zlib->inflate(&zlibState, Z_NO_FLUSH);
    consumeAllBut(zlibState.avail_in);
    room = zlibState.avail_out;
    if (status == Z_STREAM_END)
      return MemberEnded;
    return status == Z_OK || status == Z_BUF_ERROR ? Going : Corrupt;
  }

  void consumeAllBut(unsigned left) {
    input += available - left;
    available = left;
  }

  std::optional<Zlib> zlib;
  std::optional<Bzip2> bzip2;
  z_stream zlibState = {};
  bz_stream bzipState = {};
  bool inMember = false;
  int membersDone = 0;
  char buffer[1 << 17];
  char *input = buffer;
  unsigned available = 0;
};

Stream::Stream(Source &source, Compression compression, uint64_t first, uint64_t last)
    : source(source), compression(compression), begin(std::min(first, source.size())),
      end(std::clamp(last, begin, source.size())), next(begin) {}

Stream::~Stream() {
  if (decoder)
    std::destroy_at(decoder);
}

bool Stream::refill() {
  if (decoder->available > 0)
    return true;
  decoder->input = decoder->buffer;
  decoder->available = std::min<uint64_t>(sizeof decoder->buffer, end - next);
  next += decoder->available;
  return source.read(next - decoder->available, decoder->buffer, decoder->available);
}

bool Stream::decode(char *out, size_t bytes, size_t &got) {
  if (!decoder) {
    if (!decoderMemory.allocate(sizeof(Decoder)))
      return source.report.outOfMemory(sizeof(Decoder));
    decoder = std::construct_at(reinterpret_cast<Decoder *>(decoderMemory.data()));
  }
  bool isBzip2 = compression == Compression::Bzip2;
  while (got < bytes && !atEnd) {
    if (!refill())
      return false;
    bool isDry = decoder->available == 0;
    if (!decoder->inMember) {
      // What follows the last member is padding.
      atEnd = decoder->membersDone > 0 && (isDry || compression == Compression::Deflate ||
                                           *decoder->input != (isBzip2 ? 'B' : '\x1f'));
      if (!atEnd && !decoder->startMember(compression, source.report))
        return false;
      continue;
    }
    unsigned asked = std::min<size_t>(bytes - got, 1 << 30), room = asked;
    Decoder::Status status = decoder->step(out + got, room);
    got += asked - room;
    if (status == Decoder::Corrupt) {
      const char *cause = decoder->zlibState.msg;
      return source.report.fail("is corrupt: its %s data cannot be decoded (%s)",
                                isBzip2 ? "bzip2" : "gzip", cause ? cause : "invalid data");
    }
    if (status == Decoder::MemberEnded) {
      decoder->endMember();
      ++decoder->membersDone;
    } else if (isDry && room == asked) {
      atEnd = isCutOff = true;
    }
  }
  return true;
}

bool Stream::readSome(void *out, size_t bytes, size_t &got) {
  got = 0;
  if (compression == Compression::None) {
    got = std::min<uint64_t>(bytes, end - offsetInFile());
    if (!source.read(offsetInFile(), out, got))
      return false;
  } else if (!decode(static_cast<char *>(out), bytes, got)) {
    return false;
  }
  if (checksum)
    checksum->add(out, got);
  delivered += got;
  return true;
}

bool Stream::failTruncated(uint64_t available) {
  if (promised == 0)
    return source.report.fail("is truncated: it ends before its data begin");
  return source.report.fail("is truncated: its header promises %" PRIu64
                            " bytes of data, but it ends after %" PRIu64,
                            promised, available - std::min(available, promisedFrom));
}

bool Stream::read(void *out, size_t bytes) {
  size_t got = 0;
  return readSome(out, bytes, got) && (got == bytes || failTruncated(delivered));
}

bool Stream::skip(uint64_t bytes) {
  if (compression == Compression::None) {
    if (bytes > end - offsetInFile())
      return failTruncated(end - begin);
    delivered += bytes;
    return true;
  }
  char discarded[1 << 14];
  for (size_t piece = 0; bytes > 0; bytes -= piece) {
    piece = std::min<uint64_t>(bytes, sizeof discarded);
    if (!read(discarded, piece))
      return false;
  }
  return true;
}

bool Stream::measure(uint64_t limit, uint64_t &total) {
  if (compression == Compression::None) {
    total = std::min(limit, end - begin);
    return true;
  }
  Stream again(source, compression, begin, end);
  char discarded[1 << 15];
  for (size_t got = 0; !again.atEnd && again.delivered < limit;)
    if (!again.readSome(discarded, sizeof discarded, got))
      return false;
  total = std::min(limit, again.delivered);
  return true;
}

/// A gzip file ends with the low 32 bits of its length.
bool Stream::trailerAgrees(uint64_t total) const {
  uint8_t last[4];
  if (compression != Compression::Gzip || total / deflateRatio > end - begin || end - begin < 4 ||
      !source.tryRead(end - 4, last, 4))
    return false;
  return (last[0] | last[1] << 8 | last[2] << 16 | uint32_t(last[3]) << 24) == uint32_t(total);
}

void Stream::expect(uint64_t bytes) {
  promisedFrom = delivered;
  promised = bytes;
}

bool Stream::promise(uint64_t bytes) {
  expect(bytes);
  uint64_t needed = delivered + bytes, total = 0;
  if (compression != Compression::None && (bytes <= modestSize || trailerAgrees(needed)))
    return true;
  return measure(needed, total) && (total == needed || failTruncated(total));
}

bool Stream::finish() {
  if (compression == Compression::None)
    return true;
  char discarded[1 << 14];
  for (size_t got = 0; !atEnd;)
    if (!readSome(discarded, sizeof discarded, got))
      return false;
  return !isCutOff || source.report.fail("is truncated: its compressed data end too early");
}

} // namespace dslc::formats

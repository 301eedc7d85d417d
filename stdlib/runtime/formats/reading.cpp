#include "stdlib/runtime/formats/reading.h"

#include "stdlib/runtime/formats/admission.h"
#include "stdlib/runtime/formats/convert.h"

#include <algorithm>
#include <pthread.h>

namespace dslc::formats {
namespace {

/// Elements converted at once, and bytes read at once; both stay in the cache.
constexpr size_t pieceLength = 2048, bufferSize = 1 << 17;

/// Gives the fourth axis the positions of the file's series, in seconds.
void placeInTime(Geometry::Time &time, const Series &series) {
  double seconds = secondsIn(series.unit.view()) > 0 ? secondsIn(series.unit.view()) : 1;
  bool lacksStep = series.step == 0 && time.isApart();
  time.step = lacksStep ? 1 : series.step * seconds;
  time.start = series.start * seconds;
  for (double &delay : time.delays)
    delay *= seconds;
}

} // namespace

int64_t Reading::wantedComponents() const { return wantsImage() ? type->inner().count() : 0; }

bool Reading::checkSize() {
  return header.shape.count() >= 0 ||
         report.fail("is corrupt: its header claims the impossible sizes %s",
                     header.shape.text().str());
}

bool Reading::begin() {
  if (!checkSize() || !fitToType(report, header, *type, fit))
    return false;
  if ((header.scalar == Scalar::String) != (type->scalar == Scalar::String))
    return report.fail("holds %s values, expected %s", nameOf(header.scalar), nameOf(type->scalar));
  uint64_t bytes = std::max(header.shape.count(), fit.shape.count()) * sizeOf(type->scalar);
  if (!samples.allocate(bytes))
    return report.outOfMemory(bytes);

  int previous = -1;
  for (int position = 0; position < header.storageOrder.rank; ++position) {
    int axis = int(header.storageOrder[position]);
    if (header.shape[axis] == 1)
      continue;
    storedExtents.add(header.shape[axis]);
    int64_t stride = header.shape.from(axis + 1).count();
    bool isReversed = header.reversedAxes >> axis & 1;
    strides.add(isReversed ? -stride : stride);
    firstOffset += isReversed ? (header.shape[axis] - 1) * stride : 0;
    isInOrder &= axis > std::exchange(previous, axis) && !isReversed;
  }
  return true;
}

size_t Reading::convertPiece(void *stored, size_t count, void *out, Text *misfit) const {
  Scalar scalar = header.scalar;
  if (header.swapsBytes)
    swapBytes(stored, sizeOf(scalar), count);
  double scaled[pieceLength];
  if (header.isScaled()) {
    convert(std::exchange(scalar, Scalar::Float64), stored, Scalar::Float64, scaled, count);
    for (size_t index = 0; index < count; ++index)
      scaled[index] = scaled[index] * header.slope + header.intercept;
    stored = scaled;
  }
  size_t converted = convert(scalar, stored, type->scalar, out, count);
  if (converted < count && misfit)
    printScalar(*misfit, scalar, static_cast<char *>(stored) + converted * sizeOf(scalar));
  return converted;
}

void Reading::scatter(const uint8_t *converted, size_t count) {
  size_t size = sizeOf(type->scalar);
  int last = storedExtents.rank - 1;
  for (size_t used = 0, run = 0; used < count; used += run) {
    uint64_t rest = done + used, offset = firstOffset;
    run = std::min<uint64_t>(count - used, storedExtents[last] - rest % storedExtents[last]);
    for (int axis = last; axis >= 0; rest /= storedExtents[axis--])
      offset += rest % storedExtents[axis] * strides[axis];
    copyStrided(converted + used * size, 1, samples.data() + offset * size, strides[last], size,
                run);
  }
}

bool Reading::put(void *stored, size_t count) {
  if (count > header.shape.count() - done)
    return report.fail("is corrupt: it holds more samples than its header says");
  uint8_t staged[pieceLength * sizeof(double)];
  for (size_t used = 0; used < count; used += pieceLength) {
    size_t length = std::min(count - used, pieceLength);
    uint8_t *out = isInOrder ? samples.data() + done * sizeOf(type->scalar) : staged;
    Text misfit;
    char *piece = static_cast<char *>(stored) + used * sizeOf(header.scalar);
    if (convertPiece(piece, length, out, &misfit) < length)
      return report.fail("holds the value %s, which does not fit in %s", misfit.str(),
                         nameOf(type->scalar));
    if (!isInOrder)
      scatter(staged, length);
    done += length;
  }
  return true;
}

/// One thread's part of a large uncompressed array.
struct Reading::Share {
  const Reading *reading;
  const Source *source;
  uint64_t offset, count;
  uint8_t *out;
  pthread_t thread;
  bool hasThread, succeeded;

  static void *run(void *self) {
    auto *share = static_cast<Share *>(self);
    share->succeeded = share->read();
    return nullptr;
  }

  bool read() const {
    constexpr size_t windowSize = 2 << 20;
    const Header &header = reading->header;
    Scalar wanted = reading->type->scalar;
    size_t inSize = sizeOf(header.scalar), outSize = sizeOf(wanted);
    Block buffer;
    for (uint64_t first = 0; first < count; first += windowSize / inSize) {
      size_t length = std::min<uint64_t>(count - first, windowSize / inSize);
      if (!header.swapsBytes && !header.isScaled()) {
        if (MappedBytes window(*source, offset + first * inSize, length * inSize); window.data) {
          if (convert(header.scalar, window.data, wanted, out + first * outSize, length) < length)
            return false;
          continue;
        }
      }
      if ((!buffer.data() && !buffer.allocate(windowSize)) ||
          !source->tryRead(offset + first * inSize, buffer.data(), length * inSize))
        return false;
      for (size_t used = 0; used < length; used += pieceLength) {
        size_t piece = std::min(length - used, pieceLength);
        if (reading->convertPiece(buffer.data() + used * inSize, piece,
                                  out + (first + used) * outSize, nullptr) < piece)
          return false;
      }
    }
    return true;
  }
};

/// Most of the time goes to the kernel's clearing of fresh pages, which threads can share.
/// On a failure nothing has moved, and reading in turn will find the cause.
bool Reading::putInParallel(Stream &stream, uint64_t count) {
  constexpr uint64_t leastShare = 1 << 22;
  Share shares[8];
  uint64_t threads =
      std::min<uint64_t>({count / leastShare, uint64_t(report.files.threads), std::size(shares)});
  if (threads == 0 || count > header.shape.count() - done)
    return false;
  for (uint64_t index = threads; index-- > 0;) {
    uint64_t first = count * index / threads;
    Share &share = shares[index] = {this, &stream.source,
                                    stream.offsetInFile() + first * sizeOf(header.scalar),
                                    count * (index + 1) / threads - first,
                                    samples.data() + (done + first) * sizeOf(type->scalar)};
    share.hasThread = index > 0 && pthread_create(&share.thread, nullptr, Share::run, &share) == 0;
    if (!share.hasThread)
      Share::run(&share);
  }
  bool succeeded = true;
  for (Share &share : std::span(shares, threads)) {
    if (share.hasThread)
      pthread_join(share.thread, nullptr);
    succeeded &= share.succeeded;
  }
  return succeeded;
}

bool Reading::putFrom(Stream &stream, uint64_t count) {
  size_t size = sizeOf(header.scalar);
  if (isInOrder && stream.compression == Compression::None && !stream.checksum &&
      putInParallel(stream, count)) {
    done += count;
    return stream.skip(count * size);
  }
  Block buffer;
  if (!buffer.allocate(bufferSize))
    return report.outOfMemory(bufferSize);
  for (size_t length = 0; count > 0; count -= length) {
    length = std::min<uint64_t>(count, bufferSize / size);
    if (!stream.read(buffer.data(), length * size) || !put(buffer.data(), length))
      return false;
  }
  return true;
}

bool Reading::readAll(Stream &stream) {
  if (!checkSize() || !stream.promise(header.storedBytes()))
    return false;
  return !wantsSamples() || (begin() && putFrom(stream, header.shape.count()) && stream.finish());
}

bool Reading::enterWorld() {
  Facts facts = header.facts;
  facts.grid.unitAxes |= fit.unitAxes;
  facts.samples.packing = fit.unpacksMatrices ? MatrixPacking() : header.matrix;
  // ITK calls the pixels of a photograph vectors too, but no vector lacks a sign.
  if (header.scalar >= Scalar::UInt8 && header.scalar <= Scalar::UInt64 && !header.isScaled())
    facts.samples.declared = Declared::Multichannel;
  if (type->outerRank == spaceTime)
    placeInTime(fit.geometry.time, facts.samples.series);
  else
    fit.geometry.time = {};
  TensorMap change;
  if (!admitImage(report, *type, fit.shape, fit.geometry, facts, change))
    return false;
  change.apply(type->scalar, samples.data(), fit.shape.count());
  return true;
}

bool Reading::addGeometry() {
  int dim = type->outerRank;
  Block &block = value.storage.add();
  constexpr int directionsAt = 8; // keeps them aligned like any other leaf
  if (!block.allocate((directionsAt + dim * dim) * sizeof(double)))
    return report.outOfMemory(0);
  double *origin = reinterpret_cast<double *>(block.data()), *directions = origin + directionsAt;
  fit.geometry.storeIn(dim, origin, directions);
  value.leaves.add({Scalar::Float64, {1, {dim}}, origin});
  value.leaves.add({Scalar::Float64, {2, {dim, dim}}, directions});
  return true;
}

bool Reading::finish() {
  if (int64_t(done) != header.shape.count())
    return report.fail("is truncated: it ends after %" PRIu64 " of its %" PRId64 " values", done,
                       header.shape.count());
  if (const MatrixPacking &packing = header.matrix; fit.unpacksMatrices)
    repackMatrices(samples.data(), packing, samples.data(), {packing.side}, sizeOf(type->scalar),
                   header.shape.count() / packing.storedCount());
  if (wantsImage() && !enterWorld())
    return false;
  value.leaves.add({type->scalar, fit.shape, samples.data()});
  value.storage.add(std::move(samples));
  return !wantsImage() || addGeometry();
}

} // namespace dslc::formats

// FreeSurfer's volumes: a big-endian header of 284 bytes, the frames, and then the time between
// them.
#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/gzip_packer.h"
#include "stdlib/runtime/formats/inheritance.h"
#include "stdlib/runtime/formats/readers.h"
#include "stdlib/runtime/formats/writers.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace dslc::formats {
namespace {

void swapIfNeeded(void *data, size_t elementSize, size_t count) {
  if (!hostIsBigEndian)
    swapBytes(data, elementSize, count);
}

struct [[gnu::packed]] MghHeader {
  int32_t version = 1, sizes[3] = {1, 1, 1}, frames = 1, type = 0, freedom = 0;
  int16_t hasGeometry = 1;
  float spacing[3] = {}, axes[3][3] = {}, centre[3] = {};
  char unused[194] = {};

  void swap() {
    auto *bytes = reinterpret_cast<char *>(this);
    swapIfNeeded(bytes, 4, 7);
    swapIfNeeded(bytes + offsetof(MghHeader, hasGeometry), 2, 1);
    swapIfNeeded(bytes + offsetof(MghHeader, spacing), 4, 15);
  }

  /// How far the centre lies from the first sample.
  double halfway(const Geometry &geometry, int row) const {
    double length = 0;
    for (int axis = 0; axis < 3; ++axis)
      length += geometry.steps[axis][row] * sizes[axis] / 2;
    return length;
  }
};
static_assert(sizeof(MghHeader) == 284);

struct MghType {
  int32_t code;
  Scalar scalar;
};
constexpr MghType mghTypes[] = {{0, Scalar::UInt8},
                                {1, Scalar::Int32},
                                {3, Scalar::Float32},
                                {4, Scalar::Int16},
                                {10, Scalar::UInt16}};

Geometry geometryOf(const MghHeader &mgh) {
  Geometry geometry = {.steps = {{-1, 0, 0}, {0, 0, -1}, {0, 1, 0}}}; // FreeSurfer's coronal slices
  for (int axis = 0; axis < 3 && mgh.hasGeometry > 0; ++axis)
    for (int row = 0; row < 3; ++row)
      geometry.steps[axis][row] = double(mgh.axes[axis][row]) * mgh.spacing[axis];
  for (int row = 0; row < 3; ++row)
    geometry.origin[row] = (mgh.hasGeometry > 0 ? mgh.centre[row] : 0) - mgh.halfway(geometry, row);
  return geometry;
}

/// Older programs do not know unsigned shorts.
Scalar storedAs(Scalar scalar) {
  return isFloating(scalar)                                  ? Scalar::Float32
         : scalar == Scalar::Bool || scalar == Scalar::UInt8 ? Scalar::UInt8
         : scalar == Scalar::Int8 || scalar == Scalar::Int16 ? Scalar::Int16
                                                             : Scalar::Int32;
}

bool writeFrames(GzipPacker &packer, Report &report, const Array &array, Scalar stored) {
  constexpr int64_t pieceLength = 1 << 11;
  int64_t count = array.grid().count(), frames = array.valueShape().count();
  size_t size = sizeOf(array.scalar);
  for (int64_t frame = 0; frame < frames; ++frame)
    for (int64_t first = 0; first < count; first += pieceLength) {
      size_t length = std::min(count - first, pieceLength);
      double own[pieceLength], piece[pieceLength];
      copyStrided(static_cast<const char *>(array.data) + (first * frames + frame) * size, frames,
                  own, 1, size, length);
      if (convert(array.scalar, own, stored, piece, length) < length)
        return report.fail("cannot hold values beyond %s; name it *.nii or *.nrrd", nameOf(stored));
      swapIfNeeded(piece, sizeOf(stored), length);
      if (!packer.write(piece, length * sizeOf(stored)))
        return false;
    }
  return true;
}

} // namespace

bool isMgh(string_view start) {
  MghHeader mgh;
  if (start.size() < offsetof(MghHeader, freedom))
    return false;
  std::memcpy(static_cast<void *>(&mgh), start.data(), offsetof(MghHeader, freedom));
  mgh.swap();
  return mgh.version == 1 && mgh.type >= 0 && mgh.type < 16;
}

bool readMgh(Reading &reading, Stream &stream) {
  Header &header = reading.header;
  MghHeader mgh;
  if (!stream.read(&mgh, sizeof mgh))
    return false;
  mgh.swap();
  const MghType *type = std::ranges::find(mghTypes, int32_t(mgh.type), &MghType::code);
  if (type == std::end(mghTypes))
    return reading.report.fail("has the unsupported MGH data type %d", mgh.type);
  header.scalar = type->scalar;
  header.swapsBytes = !hostIsBigEndian;
  header.gridRank = 3;
  header.shape = {4, {mgh.frames, mgh.sizes[2], mgh.sizes[1], mgh.sizes[0]}};
  if (*std::min_element(header.shape.extents, header.shape.extents + 4) < 1)
    return reading.report.fail("is corrupt: its header claims the sizes %s",
                               header.shape.text().str());
  if (mgh.frames > 1) {
    header.moveAxis(0, 3);
    header.facts.samples.components = Components::List;
  } else {
    header.shape = header.shape.from(1);
  }
  header.geometry = geometryOf(mgh);
  header.facts.grid.space = "RAS";
  header.facts.grid.millimetres = 1;

  if (!reading.checkSize() || !stream.promise(header.storedBytes()))
    return false;
  if (!reading.wantsSamples())
    return true;
  float repetition = 0;
  size_t got = 0;
  if (!reading.begin() || !reading.putFrom(stream, header.shape.count()) ||
      !stream.readSome(&repetition, sizeof repetition, got))
    return false;
  swapIfNeeded(&repetition, sizeof repetition, 1);
  if (mgh.frames > 1 && got == sizeof repetition && repetition > 0 && std::isfinite(repetition)) {
    header.facts.samples.series.step = repetition;
    header.facts.samples.series.unit = "ms";
  }
  return stream.finish();
}

bool writeMgh(Output &out, const Array &original) {
  if (original.shape.count() == 0)
    return out.report.fail("cannot hold an empty image");
  Outgoing image(out.report, original);
  Array &array = image.array;
  if (!array.geometry.time.isApart() || array.geometry.time.step < 0)
    return out.report.fail("cannot hold axes that mix space and time, or time that runs backwards; "
                           "name it *.nrrd or *.npz");
  image.nameSpace();
  if (!image.convertTo("RAS", "RAS"))
    return false;
  image.restoreVolume(/*leastRank=*/1);

  MghHeader mgh;
  int dim = array.spaceRank();
  for (int axis = 0; axis < dim; ++axis)
    mgh.sizes[axis] = int32_t(array.shape[array.gridRank - 1 - axis]);
  mgh.frames = int32_t(array.valueShape().count() * (array.hasTimeAxis() ? array.shape[0] : 1));
  Scalar stored = storedAs(array.scalar);
  mgh.type = std::ranges::find(mghTypes, stored, &MghType::scalar)->code;
  const Geometry &geometry = array.geometry;
  for (int row = 0; row < 3; ++row) {
    mgh.spacing[row] = float(geometry.spacing(row));
    mgh.centre[row] = float(geometry.origin[row] + mgh.halfway(geometry, row));
    for (int axis = 0; axis < 3; ++axis)
      mgh.axes[axis][row] = float(geometry.steps[axis][row] / geometry.spacing(axis));
  }
  mgh.swap();
  const Series &series = image.facts.samples.series;
  // The repetition time, and four more settings of the scanner.
  float footer[5] = {float(series.step * secondsIn(series.unit.view()) * 1000)};
  swapIfNeeded(footer, sizeof(float), 1);

  GzipPacker packer(out);
  return packer.start(!hasEnding(out.path, ".mgh")) && packer.write(&mgh, sizeof mgh) &&
         writeFrames(packer, out.report, array, stored) && packer.write(footer, sizeof footer) &&
         packer.finish();
}

} // namespace dslc::formats

#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/gzip_packer.h"
#include "stdlib/runtime/formats/inheritance.h"
#include "stdlib/runtime/formats/nifti_header.h"
#include "stdlib/runtime/formats/writers.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>

namespace dslc::formats {
namespace {

/// Sets the qform, unless the axes are sheared, which it cannot express.
void setQform(NiftiHeader &nifti, const Geometry &geometry, int code) {
  double r[3][3]; // a rotation, by row and column
  nifti.pixdim[0] = geometry.determinant() < 0 ? -1 : 1;
  for (int row = 0; row < 3; ++row)
    for (int axis = 0; axis < 3; ++axis)
      r[row][axis] =
          geometry.steps[axis][row] / geometry.spacing(axis) * (axis == 2 ? nifti.pixdim[0] : 1);
  for (int a = 0; a < 3; ++a) {
    int b = (a + 1) % 3;
    if (!(std::fabs(r[0][a] * r[0][b] + r[1][a] * r[1][b] + r[2][a] * r[2][b]) < 1e-4))
      return;
  }
  // Four times the products of the quaternion's parts; the largest square gives the best row.
  const double products[4][4] = {
      {1 + r[0][0] + r[1][1] + r[2][2], r[2][1] - r[1][2], r[0][2] - r[2][0], r[1][0] - r[0][1]},
      {r[2][1] - r[1][2], 1 + r[0][0] - r[1][1] - r[2][2], r[0][1] + r[1][0], r[0][2] + r[2][0]},
      {r[0][2] - r[2][0], r[0][1] + r[1][0], 1 - r[0][0] + r[1][1] - r[2][2], r[1][2] + r[2][1]},
      {r[1][0] - r[0][1], r[0][2] + r[2][0], r[1][2] + r[2][1], 1 - r[0][0] - r[1][1] + r[2][2]}};
  int best = 0;
  for (int part = 1; part < 4; ++part)
    if (products[part][part] > products[best][best])
      best = part;
  const double *q = products[best];
  double norm = std::sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
  for (int part = 0; part < 3; ++part) {
    nifti.quaternion[part] = q[part + 1] / (q[0] < 0 ? -norm : norm);
    nifti.qformOrigin[part] = geometry.origin[part];
    nifti.pixdim[part + 1] = geometry.spacing(part);
  }
  nifti.qformCode = code;
}

/// `geometry` is in RAS.
void setGeometry(NiftiHeader &nifti, const Geometry &geometry, const GridFacts &grid) {
  for (int row = 0; row < 3; ++row) {
    nifti.pixdim[row + 1] = geometry.spacing(row);
    nifti.sform[row][3] = geometry.origin[row];
    for (int axis = 0; axis < 3; ++axis)
      nifti.sform[row][axis] = geometry.steps[axis][row];
  }
  setQform(nifti, grid.sformToQform.after(geometry), grid.qformCode);
  nifti.sformCode =
      grid.sformCode > 0 || nifti.qformCode > 0 ? grid.sformCode : std::max(grid.qformCode, 1);
}

void setUnits(NiftiHeader &nifti, const Facts &facts) {
  constexpr int millimetreCode = 2;
  const Series &series = facts.samples.series;
  Word unit = series.unit;
  double scale = 1;
  if (double seconds = secondsIn(unit.view());
      seconds > 0 && !isOneOf(unit.view(), {"s", "ms", "us"})) {
    scale = seconds;
    unit = "s";
  }
  auto code = std::ranges::find(NiftiHeader::seriesUnits, unit.view()) - NiftiHeader::seriesUnits;
  nifti.units = (code & 7) << 3 | (facts.grid.millimetres > 0 ? millimetreCode : 0);
  nifti.pixdim[4] = series.step > 0 ? series.step * scale : unit.empty() ? 1 : 0;
  nifti.timeOffset = series.start * scale;
}

/// The type that holds all of the last axis in one voxel, if there is one, or else one number.
const NiftiType &typeOf(const Array &array, Components components) {
  Scalar scalar = array.scalar == Scalar::Bool ? Scalar::UInt8 : array.scalar;
  bool mayPack = components == Components::Colour || components == Components::Complex;
  for (const NiftiType &type : niftiTypes)
    if (mayPack && array.shape.rank > array.gridRank && type.scalar == scalar &&
        type.components > 1 && type.components == array.shape[array.shape.rank - 1])
      return type;
  return *std::ranges::find(niftiTypes, scalar, &NiftiType::scalar);
}

/// Vectors that nothing declares keep their numbers where the standard has a way to say so.
bool hasRasVectors(const Facts &facts) {
  const SampleFacts &samples = facts.samples;
  return samples.components != Components::Vector ||
         samples.intent == NiftiHeader::DisplacementIntent ||
         (samples.declared == Declared::Nothing && samples.intent != NiftiHeader::VectorIntent &&
          facts.grid.space.view() == "RAS");
}

/// `axes` are those of a sample that the voxel's type does not hold.
void setIntent(NiftiHeader &nifti, const SampleFacts &samples, const Shape &axes, bool inRas,
               const NiftiType &type) {
  nifti.intent = samples.intent;
  std::ranges::copy(samples.intentParameters, nifti.intentParameters);
  std::snprintf(nifti.intentName, sizeof nifti.intentName, "%.16s", samples.intentName.str());
  const MatrixPacking &packing = samples.packing;
  bool isUnpackedColour = samples.components == Components::Colour && type.components == 1;
  int64_t last = axes.rank ? axes[axes.rank - 1] : 0;
  if (samples.components == Components::Vector) {
    nifti.intent = inRas ? NiftiHeader::DisplacementIntent : NiftiHeader::VectorIntent;
  } else if (packing.side && !packing.isMasked) {
    nifti.intent = packing.isSymmetric ? NiftiHeader::SymmetricIntent : NiftiHeader::MatrixIntent;
    nifti.intentParameters[0] = packing.side;
    nifti.intentParameters[1] = packing.isSymmetric ? 0 : packing.side;
  } else if (isUnpackedColour && (last == 3 || last == 4)) {
    nifti.intent = last == 3 ? NiftiHeader::RgbIntent : NiftiHeader::RgbaIntent;
  }
}

/// The fourth axis is for a series, and the fifth for the components that an intent describes.
void setSizes(NiftiHeader &nifti, const Shape &grid, const Shape &axes,
              const SampleFacts &samples) {
  nifti.dim[0] = std::max(grid.rank, 1);
  for (int axis = 0; axis < grid.rank; ++axis)
    nifti.dim[grid.rank - axis] = grid[axis];
  if (axes.rank == 0)
    return;
  bool hasComponents =
      (nifti.intent >= NiftiHeader::MatrixIntent && nifti.intent <= NiftiHeader::VectorIntent) ||
      nifti.intent == NiftiHeader::RgbIntent || nifti.intent == NiftiHeader::RgbaIntent;
  bool skipsFourth = grid.rank == spaceTime || (hasComponents && axes.rank == 1) ||
                     (samples.isOnFifthAxis && axes.rank < 4 && axes[0] > 1);
  nifti.dim[0] = 3 + skipsFourth;
  for (int axis = 0; axis < axes.rank; ++axis)
    nifti.dim[++nifti.dim[0]] = axes[axis];
}

bool writeHeader(GzipPacker &packer, NiftiHeader &nifti) {
  // Many programs read only version 1.
  int version = std::ranges::max(nifti.dim) > INT16_MAX ? 2 : 1;
  uint8_t bytes[NiftiHeader::size2 + 4] = {};
  nifti.dataOffset = (version == 1 ? NiftiHeader::size1 : NiftiHeader::size2) + 4;
  nifti.encode(bytes, version);
  if (version == 1)
    std::memcpy(bytes + 344, "n+1", 4);
  else
    std::memcpy(bytes + 4, "n+2\0\r\n\x1a\n", 8);
  return packer.write(bytes, nifti.dataOffset);
}

/// One whole volume for each element of `axes`, of which the file has the first fastest.
bool writeSamples(GzipPacker &packer, Report &report, const Array &array, const Shape &axes) {
  constexpr int64_t pieceLength = 1 << 16;
  int64_t count = array.grid().count(), volumes = axes.count();
  size_t size = array.bytes() / (count * volumes);
  Block piece;
  if (!piece.allocate(pieceLength * size))
    return report.outOfMemory(pieceLength * size);
  size_t each = sizeOf(array.scalar), parts = size / each;
  for (int64_t volume = 0; volume < volumes; ++volume) {
    int64_t element = 0, rest = volume;
    for (int axis = 0; axis < axes.rank; rest /= axes[axis++])
      element = element * axes[axis] + rest % axes[axis];
    for (int64_t first = 0; first < count; first += pieceLength) {
      int64_t length = std::min(count - first, pieceLength);
      const char *start =
          static_cast<const char *>(array.data) + (first * volumes + element) * size;
      for (size_t part = 0; part < parts; ++part)
        copyStrided(start + part * each, volumes * int64_t(parts), piece.data() + part * each,
                    int64_t(parts), each, length);
      if (!packer.write(piece.data(), length * size))
        return false;
    }
  }
  return true;
}

} // namespace

bool writeNifti(Output &out, const Array &original) {
  if (original.shape.count() == 0)
    return out.report.fail("cannot hold an empty image");
  Outgoing image(out.report, original);
  Array &array = image.array;
  const SampleFacts &samples = image.facts.samples;
  const Geometry::Time &time = array.geometry.time;
  if (!time.isApart() || time.step < 0)
    return out.report.fail("cannot hold axes that mix space and time, or time that runs backwards; "
                           "name it *.nrrd or *.npz");
  if (array.layout == Array::Tensor || array.spaceRank() > 3)
    array.gridRank = std::min(array.shape.rank, 3);
  bool isPlaced = array.layout == Array::Image || image.isSpatial();
  bool hasSpace = isPlaced && image.nameSpace();
  bool inRas = hasRasVectors(image.facts);
  if (!image.convertTo(hasSpace ? "RAS" : "LPS", inRas && hasSpace ? "RAS" : "LPS") ||
      !image.packMatrices(/*listsLowerTriangle=*/true))
    return false;
  image.restoreVolume(/*leastRank=*/1);

  NiftiHeader nifti;
  std::ranges::fill(nifti.dim, 1);
  std::ranges::fill(nifti.pixdim, 1);
  const NiftiType &type = typeOf(array, samples.components);
  nifti.datatype = type.code;
  nifti.bitpix = 8 * int64_t(sizeOf(type.scalar)) * type.components;
  nifti.slope = 1;
  Shape axes = array.shape.first(array.shape.rank - (type.components > 1)).from(array.gridRank);
  if (axes.count() == 1 && !array.declared.isDynamic())
    axes = {};
  else if (axes.rank > 4 - array.hasTimeAxis() ||
           (axes.rank > 1 && !(samples.keepsAxes || samples.areTensors())))
    axes = {1, {axes.count()}};
  setIntent(nifti, samples, axes, inRas, type);
  setSizes(nifti, array.grid(), axes, samples);
  setUnits(nifti, image.facts);
  if (array.layout == Array::Image)
    setGeometry(nifti, array.geometry, image.facts.grid);
  if (!hasSpace)
    nifti.sformCode = nifti.qformCode = 0;

  GzipPacker packer(out);
  return packer.start(hasEnding(out.path, ".gz")) && writeHeader(packer, nifti) &&
         writeSamples(packer, out.report, array, axes) && packer.finish();
}

} // namespace dslc::formats

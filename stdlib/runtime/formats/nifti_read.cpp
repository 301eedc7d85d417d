#include "stdlib/runtime/formats/nifti_header.h"
#include "stdlib/runtime/formats/readers.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <unistd.h>

namespace dslc::formats {
namespace {

/// A header starts with its own size, which gives the version and the byte order.
int versionOf(const void *start, bool &swapsBytes) {
  uint32_t size = 0;
  std::memcpy(&size, start, sizeof size);
  swapsBytes = size > 0xffff;
  size = swapsBytes ? __builtin_bswap32(size) : size;
  return size == NiftiHeader::size1 ? 1 : size == NiftiHeader::size2 ? 2 : 0;
}

double spacingOf(const NiftiHeader &nifti, int axis) {
  double spacing = std::fabs(nifti.pixdim[axis + 1]);
  return spacing > 0 && std::isfinite(spacing) ? spacing : 1;
}

Geometry qformOf(const NiftiHeader &nifti) {
  auto [b, c, d] = nifti.quaternion;
  double squares = b * b + c * c + d * d;
  // For a half turn, rounding leaves `a` a little off 0, or its square below 0.
  double a = 1 - squares < 1e-7 ? 0 : std::sqrt(1 - squares), s = 2 / (a * a + squares);
  Geometry geometry = {
      .steps = {{1 - s * (c * c + d * d), s * (b * c + a * d), s * (b * d - a * c)},
                {s * (b * c - a * d), 1 - s * (b * b + d * d), s * (c * d + a * b)},
                {s * (b * d + a * c), s * (c * d - a * b), 1 - s * (b * b + c * c)}}};
  for (int axis = 0; axis < 3; ++axis) {
    geometry.origin[axis] = nifti.qformOrigin[axis];
    for (double &component : geometry.steps[axis])
      component *= spacingOf(nifti, axis) * (axis == 2 && nifti.pixdim[0] < 0 ? -1 : 1);
  }
  return geometry;
}

Geometry sformOf(const NiftiHeader &nifti) {
  Geometry geometry;
  for (int row = 0; row < 3; ++row) {
    geometry.origin[row] = nifti.sform[row][3];
    for (int axis = 0; axis < 3; ++axis)
      geometry.steps[axis][row] = nifti.sform[row][axis];
  }
  return geometry;
}

/// Whether they differ by more than the rounding of a quaternion explains.
bool differ(const Geometry &sform, const Geometry &qform) {
  for (int row = 0; row < 3; ++row) {
    if (std::fabs(sform.origin[row] - qform.origin[row]) > 1e-3 * sform.spacing(row))
      return true;
    for (int axis = 0; axis < 3; ++axis)
      if (std::fabs(sform.steps[axis][row] - qform.steps[axis][row]) > 1e-3 * sform.spacing(axis))
        return true;
  }
  return false;
}

void readGeometry(const NiftiHeader &nifti, Header &header) {
  GridFacts &grid = header.facts.grid;
  grid.millimetres = NiftiHeader::millimetresOfCode[nifti.units & 7];
  if (nifti.sformCode <= 0 && nifti.qformCode <= 0) {
    grid.orientation = Orientation::Spacing;
    for (int axis = 0; axis < 3; ++axis)
      header.geometry.steps[axis][axis] = spacingOf(nifti, axis);
    return;
  }
  grid.space = "RAS";
  grid.sformCode = int(std::clamp<int64_t>(nifti.sformCode, 0, INT16_MAX));
  grid.qformCode = int(std::clamp<int64_t>(nifti.qformCode, 0, INT16_MAX));
  Geometry qform = qformOf(nifti);
  header.geometry = grid.sformCode ? sformOf(nifti) : qform;
  if (Geometry map = qform.after(header.geometry.inverse());
      grid.qformCode && map.isFinite() && differ(header.geometry, qform))
    grid.sformToQform = map;
}

bool readAxes(Report &report, const NiftiHeader &nifti, Header &header) {
  const NiftiType *type = std::ranges::find(niftiTypes, nifti.datatype, &NiftiType::code);
  if (type == std::end(niftiTypes))
    return report.fail("has the unsupported NIfTI data type %" PRId64, nifti.datatype);
  header.scalar = type->scalar;
  if (nifti.dim[0] < 1 || nifti.dim[0] > 7)
    return report.fail("is corrupt: its header claims %" PRId64 " axes", nifti.dim[0]);
  int rank = int(nifti.dim[0]);
  for (int axis = 1; axis <= rank; ++axis)
    if (nifti.dim[axis] < 1)
      return report.fail("is corrupt: its header gives axis %d the size %" PRId64, axis,
                         nifti.dim[axis]);

  header.gridRank = std::min(rank, 3);
  for (int axis = header.gridRank; axis >= 1; --axis)
    header.shape.add(nifti.dim[axis]);
  for (int axis = 4; axis <= rank; ++axis)
    if (nifti.dim[axis] > 1)
      header.shape.add(nifti.dim[axis]);
  for (int axis = header.shape.rank - 1; axis >= header.gridRank; --axis)
    header.storageOrder.add(axis);
  for (int axis = 0; axis < header.gridRank; ++axis)
    header.storageOrder.add(axis);
  if (type->components > 1) {
    header.storageOrder.add(header.shape.rank);
    header.shape.add(type->components);
  }

  bool isColour = type->components > 2;
  if (nifti.slope != 0 && std::isfinite(nifti.slope) && !isColour) {
    header.slope = nifti.slope;
    header.intercept = std::isfinite(nifti.intercept) ? nifti.intercept : 0;
  }
  return true;
}

double finiteOrZero(double number) { return std::isfinite(number) ? number : 0; }

Series seriesOf(const NiftiHeader &nifti) {
  Series series = {std::max(finiteOrZero(nifti.pixdim[4]), 0.0), finiteOrZero(nifti.timeOffset)};
  series.unit = NiftiHeader::seriesUnits[nifti.units >> 3 & 7];
  if (series.step == 1 && series.unit.empty()) // as writers leave it
    series.step = 0;
  return series;
}

Components componentsOf(const NiftiHeader &nifti, Header &header) {
  int packed = std::ranges::find(niftiTypes, nifti.datatype, &NiftiType::code)->components;
  if (packed > 1)
    return packed == 2 ? Components::Complex : Components::Colour;
  if (header.shape.rank == header.gridRank)
    return Components::Unstated;
  int64_t last = header.shape[header.shape.rank - 1];
  switch (nifti.intent) {
  case NiftiHeader::DisplacementIntent:
  case NiftiHeader::VectorIntent: return Components::Vector;
  case NiftiHeader::RgbIntent:
  case NiftiHeader::RgbaIntent: return Components::Colour;
  case NiftiHeader::SymmetricIntent:
    if (last != 3 && last != 6)
      break;
    header.matrix = {.side = last == 3 ? 2 : 3, .isSymmetric = true, .isLower = true};
    return Components::Symmetric;
  case NiftiHeader::MatrixIntent:
    if ((last != 4 && last != 9) || nifti.intentParameters[0] != nifti.intentParameters[1])
      break;
    header.matrix = {.side = last == 4 ? 2 : 3};
    return Components::Matrix;
  default: break;
  }
  return Components::List;
}

void readSampleFacts(const NiftiHeader &nifti, Header &header) {
  SampleFacts &samples = header.facts.samples;
  samples.components = componentsOf(nifti, header);
  samples.series = seriesOf(nifti);
  samples.isOnFifthAxis = nifti.dim[0] >= 5 && nifti.dim[4] == 1 && nifti.dim[5] > 1;
  samples.keepsAxes = header.shape.rank - header.gridRank > 1;
  samples.intent = int16_t(nifti.intent);
  samples.intentName = nifti.intentName;
  std::ranges::transform(nifti.intentParameters, samples.intentParameters, finiteOrZero);
  // ITK and ANTs store LPS components; the standard's own displacement intent means RAS.
  bool isListOnFifthAxis = samples.components == Components::List && samples.isOnFifthAxis;
  if (nifti.intent == NiftiHeader::VectorIntent || isListOnFifthAxis)
    samples.vectorSpace = "LPS";
}

bool checkWarp(Report &report, const NiftiHeader &nifti, const Facts &facts) {
  if (nifti.intent >= NiftiHeader::FirstFslWarpIntent &&
      nifti.intent <= NiftiHeader::LastFslWarpIntent)
    return report.fail("is one of FSL's warps, whose vectors follow the voxel axes of two images; "
                       "convert it to ITK's form");
  if (!facts.samples.areTensors() && facts.samples.vectorSpace.empty() && !facts.grid.space.empty())
    report.warn("is not marked as a displacement field; its vectors are taken to be RAS");
  return true;
}

/// The samples of `scan.hdr` are in `scan.img`; either may be compressed.
bool readPair(Reading &reading, string_view path, uint64_t offset) {
  if (hasEnding(path, ".gz"))
    path.remove_suffix(3);
  if (!hasEnding(path, ".hdr"))
    return reading.report.fail("is a NIfTI header without data, and is not named *.hdr");
  Text plain(take(path, path.size() - 3));
  plain.append(path.ends_with("HDR") ? "IMG" : "img");
  Text packed(plain.view());
  packed.append(".gz");
  bool isPacked = access(plain.str(), F_OK) != 0 && access(packed.str(), F_OK) == 0;
  Source data(reading.report);
  if (!data.openDataFile(isPacked ? packed.str() : plain.str()))
    return false;
  Stream stream(data, isPacked ? Compression::Gzip : Compression::None, 0);
  return stream.skip(offset) && reading.readAll(stream);
}

} // namespace

bool isNifti(string_view start) {
  bool swapsBytes = false;
  return start.size() >= 4 && versionOf(start.data(), swapsBytes) != 0;
}

bool readNifti(Reading &reading, Stream &stream, const char *path) {
  Report &report = reading.report;
  Header &header = reading.header;
  uint8_t bytes[NiftiHeader::size2];
  if (!stream.read(bytes, 4))
    return false;
  int version = versionOf(bytes, header.swapsBytes);
  int size = version == 1 ? NiftiHeader::size1 : NiftiHeader::size2;
  if (!stream.read(bytes + 4, size - 4))
    return false;
  string_view magic(reinterpret_cast<char *>(bytes) + (version == 1 ? 344 : 4), 3);
  if (!isOneOf(magic, {"n+1", "n+2", "ni1", "ni2"}))
    return report.fail("lacks NIfTI's magic: it is corrupt, or an Analyze file, which does not "
                       "say left from right; save it as NIfTI");
  NiftiHeader nifti;
  nifti.decode(bytes, version, header.swapsBytes);
  if (!readAxes(report, nifti, header))
    return false;
  readGeometry(nifti, header);
  readSampleFacts(nifti, header);
  bool isSpatial = reading.type && reading.type->port.declared == Declared::Spatial;
  if (isSpatial && !checkWarp(report, nifti, header.facts))
    return false;

  bool isPair = magic[1] == 'i';
  if (!isPair && nifti.dataOffset == 0)
    nifti.dataOffset = size + 4; // as old writers leave it
  if (nifti.dataOffset < (isPair ? 0 : size))
    return report.fail("is corrupt: its header gives an impossible offset for the data");
  if (isPair)
    return readPair(reading, path, nifti.dataOffset);
  return stream.skip(nifti.dataOffset - size) && reading.readAll(stream);
}

} // namespace dslc::formats

#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/nifti_header.h"
#include "stdlib/runtime/formats/writers.h"
#include "stdlib/runtime/formats/zlib_library.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

namespace dslc::formats {
namespace {

/// Passes bytes on to a file, through gzip if its name asks for that.
class Packer {
public:
  explicit Packer(Output &out) : out(out) {}
  ~Packer() {
    if (isPacking)
      zlib->deflateEnd(&state);
  }

  bool start() {
    if (!hasEnding(out.path, ".gz"))
      return true;
    if (!zlib.emplace().check(out.report))
      return false;
    // Higher levels are much slower and gain little on a scan.
    isPacking = zlib->deflateInit2_(&state, Z_BEST_SPEED, Z_DEFLATED, Zlib::gzipWindow, 8,
                                    Z_DEFAULT_STRATEGY, ZLIB_VERSION, sizeof state) == Z_OK;
    return isPacking || out.report.outOfMemory(0);
  }

  bool write(const void *data, unsigned bytes) {
    return isPacking ? pack(data, bytes, Z_NO_FLUSH) : out.write(data, bytes);
  }
  bool finish() { return !isPacking || pack(nullptr, 0, Z_FINISH); }

private:
  bool pack(const void *data, unsigned bytes, int flush) {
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

  Output &out;
  std::optional<Zlib> zlib;
  z_stream state = {};
  bool isPacking = false;
};

/// Sets the qform, unless the axes are sheared, which it cannot express.
void setQform(NiftiHeader &nifti, const Geometry &geometry) {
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
  }
  nifti.qformCode = nifti.sformCode;
}

void setGeometry(NiftiHeader &nifti, const Geometry &geometry) {
  constexpr int scannerCoordinates = 1, millimetres = 2;
  nifti.sformCode = scannerCoordinates;
  nifti.units = millimetres;
  for (int row = 0; row < 3; ++row) {
    nifti.pixdim[row + 1] = geometry.spacing(row);
    nifti.sform[row][3] = geometry.origin[row];
    for (int axis = 0; axis < 3; ++axis)
      nifti.sform[row][axis] = geometry.steps[axis][row];
  }
  setQform(nifti, geometry);
}

NiftiHeader describe(const Array &array, bool isDisplacement) {
  NiftiHeader nifti;
  std::ranges::fill(nifti.dim, 1);
  std::ranges::fill(nifti.pixdim, 1);
  nifti.dim[0] = std::max(array.gridRank, 1);
  for (int axis = 0; axis < array.gridRank; ++axis)
    nifti.dim[array.gridRank - axis] = array.shape[axis];
  if (int64_t components = array.valueShape().count(); components > 1 || isDisplacement) {
    nifti.dim[0] = isDisplacement ? 5 : 4;
    nifti.dim[nifti.dim[0]] = components;
  }
  nifti.intent = isDisplacement ? NiftiHeader::vectorIntent : 0;
  Scalar scalar = array.scalar == Scalar::Bool ? Scalar::UInt8 : array.scalar;
  nifti.datatype = std::ranges::find(niftiTypes, scalar, &NiftiType::scalar)->code;
  nifti.bitpix = 8 * int64_t(sizeOf(scalar));
  nifti.slope = 1;
  return nifti;
}

bool writeHeader(Packer &packer, NiftiHeader &nifti) {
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

/// One whole volume for each component.
bool writeSamples(Packer &packer, Report &report, const Array &array, const Flips &vectorFlips) {
  constexpr int64_t pieceLength = 1 << 16;
  int64_t count = array.grid().count(), components = array.valueShape().count();
  size_t size = sizeOf(array.scalar);
  Block piece;
  if (!piece.allocate(pieceLength * size))
    return report.outOfMemory(pieceLength * size);
  for (int64_t component = 0; component < components; ++component) {
    Flips flip = {{component < 3 && vectorFlips.negates[component]}};
    for (int64_t first = 0; first < count; first += pieceLength) {
      int64_t length = std::min(count - first, pieceLength);
      copyStrided(static_cast<const char *>(array.data) + (first * components + component) * size,
                  components, piece.data(), 1, size, length);
      flip.apply(array.scalar, piece.data(), length, 1);
      if (!packer.write(piece.data(), length * size))
        return false;
    }
  }
  return true;
}

} // namespace

bool canWriteGzip(Report &report) { return Zlib().check(report); }

bool writeNifti(Output &out, const Array &original, const WriteOptions &options) {
  Array array = original;
  if (array.shape.count() == 0)
    return out.report.fail("cannot hold an empty image");
  if (array.layout == Array::Tensor || array.gridRank > 3)
    array.gridRank = std::min(array.shape.rank, 3);
  NiftiHeader nifti = describe(array, options.displacement);

  // Coordinates in no named space are written as they are, which makes them RAS.
  const char *space = spaceOf(out.outputs.files, array);
  Flips toRas, toLps;
  if (space && !toRas.find(space, "RAS")) {
    out.report.warn("is labelled RAS, as NIfTI has no %s space", space);
    space = nullptr;
  }
  toRas.apply(array.geometry, array.gridRank);
  if (array.layout == Array::Image)
    setGeometry(nifti, array.geometry);
  if (array.layout == Array::Grid && out.outputs.files.space[0])
    space = out.outputs.files.space;
  if (options.displacement && !toLps.find(space ? space : "RAS", "LPS"))
    out.report.warn("has vectors in %s space, which cannot be converted to LPS", space);

  Packer packer(out);
  return packer.start() && writeHeader(packer, nifti) &&
         writeSamples(packer, out.report, array, toLps) && packer.finish();
}

} // namespace dslc::formats

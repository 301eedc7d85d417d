#include "stdlib/runtime/formats/nifti_header.h"

#include "stdlib/runtime/formats/convert.h"

#include <cstring>

namespace dslc::formats {
namespace {

struct Place {
  int offset;
  Scalar scalar;
};

/// Calls visit(place, scalar, field, count) for each field.
template <typename Visit> void forEachField(NiftiHeader &header, int version, Visit visit) {
  using enum Scalar;
  auto whole = [&](int64_t *field, int count, Place first, Place second) {
    visit(version == 1 ? first : second, Int64, field, count);
  };
  auto real = [&](double *field, int count, int first, int second) {
    visit(version == 1 ? Place{first, Float32} : Place{second, Float64}, Float64, field, count);
  };
  whole(header.dim, 8, {40, Int16}, {16, Int64});
  whole(&header.intent, 1, {68, Int16}, {504, Int32});
  whole(&header.datatype, 1, {70, Int16}, {12, Int16});
  whole(&header.bitpix, 1, {72, Int16}, {14, Int16});
  whole(&header.dataOffset, 1, {108, Float32}, {168, Int64});
  whole(&header.units, 1, {123, UInt8}, {500, Int32});
  whole(&header.qformCode, 1, {252, Int16}, {344, Int32});
  whole(&header.sformCode, 1, {254, Int16}, {348, Int32});
  real(header.pixdim, 8, 76, 104);
  real(&header.slope, 1, 112, 176);
  real(&header.intercept, 1, 116, 184);
  real(&header.timeOffset, 1, 136, 216);
  real(header.intentParameters, 3, 56, 80);
  real(header.quaternion, 3, 256, 352);
  real(header.qformOrigin, 3, 268, 376);
  for (int row = 0; row < 3; ++row)
    real(header.sform[row], 4, 280 + 16 * row, 400 + 32 * row);
}

int placeOfIntentName(int version) { return version == 1 ? 328 : 508; }

} // namespace

void NiftiHeader::decode(const uint8_t *bytes, int version, bool swapsBytes) {
  dataOffset = -1; // stays so if it is not a whole number
  std::memcpy(intentName, bytes + placeOfIntentName(version), sizeof intentName - 1);
  forEachField(*this, version, [&](Place place, Scalar scalar, void *field, int count) {
    uint8_t stored[64];
    std::memcpy(stored, bytes + place.offset, count * sizeOf(place.scalar));
    if (swapsBytes)
      swapBytes(stored, sizeOf(place.scalar), count);
    convert(place.scalar, stored, scalar, field, count);
  });
}

void NiftiHeader::encode(uint8_t *bytes, int version) {
  int32_t size = version == 1 ? size1 : size2;
  std::memcpy(bytes, &size, sizeof size);
  std::memcpy(bytes + placeOfIntentName(version), intentName, sizeof intentName - 1);
  forEachField(*this, version, [&](Place place, Scalar scalar, void *field, int count) {
    convert(scalar, field, place.scalar, bytes + place.offset, count);
  });
}

} // namespace dslc::formats

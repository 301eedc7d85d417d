// The headers of NIfTI-1 and NIfTI-2, which have the same fields at other places and widths.
#pragma once

#include "stdlib/runtime/formats/type.h"

namespace dslc::formats {

struct NiftiHeader {
  static constexpr int size1 = 348, size2 = 540;
  enum Intent : int16_t {
    MatrixIntent = 1004,
    SymmetricIntent = 1005,
    DisplacementIntent = 1006,
    VectorIntent = 1007,
    RgbIntent = 2003,
    RgbaIntent = 2004,
    FirstFslWarpIntent = 2006,
    LastFslWarpIntent = 2009
  };
  /// `units` has a code for lengths in its low three bits, and one for the fourth axis above them.
  static constexpr double millimetresOfCode[8] = {0, 1e3, 1, 1e-3};
  static constexpr const char *seriesUnits[8] = {"", "s", "ms", "us", "Hz", "ppm", "rad/s", ""};

  int64_t dim[8] = {};
  int64_t datatype = 0, bitpix = 0, intent = 0, units = 0, qformCode = 0, sformCode = 0;
  int64_t dataOffset = 0;
  double pixdim[8] = {};
  double slope = 0, intercept = 0, timeOffset = 0;
  double intentParameters[3] = {};
  char intentName[17] = "";
  double quaternion[3] = {}, qformOrigin[3] = {};
  double sform[3][4] = {};

  /// `bytes` has the size of that version's header. Neither function touches the magic.
  void decode(const uint8_t *bytes, int version, bool swapsBytes);
  void encode(uint8_t *bytes, int version);
};

struct NiftiType {
  int code;
  Scalar scalar;
  int components;
};
inline constexpr NiftiType niftiTypes[] = {
    {2, Scalar::UInt8, 1},     {4, Scalar::Int16, 1},    {8, Scalar::Int32, 1},
    {16, Scalar::Float32, 1},  {64, Scalar::Float64, 1}, {256, Scalar::Int8, 1},
    {512, Scalar::UInt16, 1},  {768, Scalar::UInt32, 1}, {1024, Scalar::Int64, 1},
    {1280, Scalar::UInt64, 1}, {32, Scalar::Float32, 2}, {1792, Scalar::Float64, 2},
    {128, Scalar::UInt8, 3},   {2304, Scalar::UInt8, 4}};

} // namespace dslc::formats

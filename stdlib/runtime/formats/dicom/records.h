// What the DICOM reader, a process of its own, tells the one that started it.
//
//   reader PATH SERIES header|samples
//
// Its standard output is a row of records, each followed by `bytes` bytes.
#pragma once

#include "stdlib/runtime/formats/type.h"

namespace dslc::formats::dicom {

struct Record {
  enum Kind : uint64_t {
    File,        // the path of the file that is read from now on
    FileProblem, // what is wrong with that file, such as "is truncated"
    Problem,     // what is wrong with the whole
    Warning,     // likewise
    Layout,      // a dicom::Layout
    Samples,     // the next slice
    End
  };

  Kind kind = End;
  uint64_t bytes = 0;
};

/// The axes are listed as the samples come, slowest first. Nothing else of a file's header leaves
/// the reader, so nothing about the patient can reach an output.
struct Layout {
  Scalar scalar = Scalar::UInt8;
  int64_t volumes = 1, slices = 1, rows = 1, columns = 1, channels = 1;
  bool isPlaced = false, hasLengths = false; // in LPS; in millimetres
  double origin[3] = {}, steps[3][3] = {};
};

/// A file has "DICM" after a preamble, or starts at once with a low tag of group 2 or 8.
inline bool isDicom(std::string_view start) {
  if (start.size() >= 132 && std::string_view(&start[128], 4) == "DICM")
    return true;
  auto startsWithTag = [&](int low) {
    return (start[low] == 2 || start[low] == 8) && start[1 - low] == 0 &&
           uint8_t(start[2 + low]) <= 0x20 && start[3 - low] == 0;
  };
  return start.size() >= 8 && (startsWithTag(0) || startsWithTag(1));
}

} // namespace dslc::formats::dicom

#pragma once

#include "stdlib/runtime/formats/header.h"
#include "stdlib/runtime/formats/nrrd_fields.h"

namespace dslc::formats {

constexpr int maxNrrdRank = 16;

/// Fills in the header's axes and geometry. `sizes` lists the axes as the file does, fastest first.
/// `wantedDim` is the dimension of an image with components that is to be read, or else 0.
[[nodiscard]] bool readNrrdAxes(Report &report, const NrrdFields &fields, int wantedDim,
                                Header &header, Shape &sizes);

} // namespace dslc::formats

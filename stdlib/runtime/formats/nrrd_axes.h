#pragma once

#include "stdlib/runtime/formats/header.h"
#include "stdlib/runtime/formats/nrrd_fields.h"

namespace dslc::formats {

constexpr int maxNrrdRank = 16;

/// Fills in the header's axes and geometry. `sizes` lists the axes as the file does, fastest first.
/// `image` is the type of the image that is to be read, or else null.
[[nodiscard]] bool readNrrdAxes(Report &report, const NrrdFields &fields, const LeafType *image,
                                Header &header, Shape &sizes);

} // namespace dslc::formats

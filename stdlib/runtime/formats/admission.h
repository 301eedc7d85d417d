// Brings an image, from a file or from a caller's memory, into the world of the run.
#pragma once

#include "stdlib/runtime/formats/report.h"
#include "stdlib/runtime/formats/tensors.h"

namespace dslc::formats {

/// Checks the geometry, and changes it and the facts to those that the program holds: millimetres,
/// the run's space, and for a slice coordinates in its plane. The run then knows the image, and the
/// caller applies `change` to its samples.
[[nodiscard]] bool admitImage(Report &report, const LeafType &type, const Shape &shape,
                              Geometry &geometry, Facts facts, TensorMap &change);

} // namespace dslc::formats

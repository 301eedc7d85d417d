// One writer for each format.
#pragma once

#include "stdlib/runtime/formats/array.h"
#include "stdlib/runtime/formats/output.h"

namespace dslc::formats {

[[nodiscard]] bool writeNrrd(Output &out, const Array &array);
[[nodiscard]] bool writeMetaImage(Output &out, const Array &array);
[[nodiscard]] bool writeMgh(Output &out, const Array &array);
[[nodiscard]] bool writeNifti(Output &out, const Array &array);
[[nodiscard]] bool writePng(Output &out, const Array &array, const WriteOptions &options);
[[nodiscard]] bool writeTiff(Output &out, const Array &array);
[[nodiscard]] bool writeNpy(Output &out, const Array &array);
[[nodiscard]] bool writeNpz(Output &out, std::span<const Array> arrays);
/// Several arrays are the members of a sequence of structs, and get a header row.
[[nodiscard]] bool writeTable(Output &out, std::span<const Array> arrays, char delimiter);

// Each checks that the codec is installed.
[[nodiscard]] bool canWriteGzip(Report &report);
[[nodiscard]] bool canWritePng(Report &report);
[[nodiscard]] bool canWriteTiff(Report &report);

} // namespace dslc::formats

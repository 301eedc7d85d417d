// Formats that hold a struct of the standard modules, or a list of images.
#pragma once

#include "stdlib/runtime/formats/array.h"
#include "stdlib/runtime/formats/output.h"
#include "stdlib/runtime/formats/source.h"

namespace dslc::formats {

/// Adds the next leaf of `type` to a value that is being read, from numbers of this shape.
[[nodiscard]] bool addMember(Report &report, const Type &type, Value &value, const Shape &shape,
                             const double *numbers);

/// The space of the run. If no image has named one yet, it becomes `space`.
string_view settleSpace(Files &files, string_view space);

// ---- register.Affine, as ITK's transforms ----

inline bool isAffine(const Type &type) { return type.hasMembers({"matrix", "offset"}); }
bool isTransformFile(string_view start);
[[nodiscard]] bool readTransform(Source &source, const Type &type, Value &value);
[[nodiscard]] bool writeTransform(Output &out, std::span<const Array> arrays);

// ---- diffusion.Gradients ----

inline bool areGradients(const Type &type) { return type.hasMembers({"b", "directions"}); }
/// Such as dwi.bvec, or bvals.
bool namesFslTable(string_view path);
/// `path` is that of either table, or of the series beside them.
[[nodiscard]] bool readFslGradients(Report &report, const char *path, const Type &type,
                                    Value &value);
[[nodiscard]] bool readNrrdGradients(Report &report, const struct Header &header, const Type &type,
                                     Value &value);

// ---- measure.Mesh ----

bool isMesh(std::span<const Array> arrays);
[[nodiscard]] bool writeStl(Output &out, std::span<const Array> arrays);
[[nodiscard]] bool writeObj(Output &out, std::span<const Array> arrays);
[[nodiscard]] bool writePly(Output &out, std::span<const Array> arrays);

// ---- Lists of images ----

/// Each line of each word is a file, or else a pattern.
[[nodiscard]] bool readImageList(Files &files, const Type &type, std::span<const char *const> words,
                                 Value &value);

} // namespace dslc::formats

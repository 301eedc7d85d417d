// One reader for each format.
#pragma once

#include "stdlib/runtime/formats/reading.h"

namespace dslc::formats {

bool isNifti(string_view start);

// `path` leads to the data files that lie beside a header.
[[nodiscard]] bool readNrrd(Reading &reading, Source &source, const char *path);
[[nodiscard]] bool readNifti(Reading &reading, Stream &stream, const char *path);
[[nodiscard]] bool readPng(Reading &reading, Source &source);
[[nodiscard]] bool readJpeg(Reading &reading, Source &source);
[[nodiscard]] bool readTiff(Reading &reading, Source &source);
[[nodiscard]] bool readNpy(Reading &reading, Stream &stream);
[[nodiscard]] bool readTable(Reading &reading, Source &source);

/// An empty `member` stands for the only one.
[[nodiscard]] bool readNpzMember(Reading &reading, Source &source, string_view member);
[[nodiscard]] bool readNpzStruct(Source &source, const Type &type, string_view member,
                                 Value &value);
/// Reads a struct from each row.
[[nodiscard]] bool readTableOfStructs(Source &source, const Type &type, Value &value);

} // namespace dslc::formats

// One reader for each format.
#pragma once

#include "stdlib/runtime/formats/reading.h"

namespace dslc::formats {

bool isNifti(string_view start);
bool isMgh(string_view start);
bool isMetaImage(string_view start);

/// What a file of any format says of its array.
[[nodiscard]] bool readHeader(Files &files, const char *path, Header &header,
                              const ReadOptions &options = {});

// `path` leads to the data files that lie beside a header.
[[nodiscard]] bool readNrrd(Reading &reading, Source &source, const char *path);
[[nodiscard]] bool readNifti(Reading &reading, Stream &stream, const char *path);
[[nodiscard]] bool readMetaImage(Reading &reading, Source &source, const char *path);
[[nodiscard]] bool readMgh(Reading &reading, Stream &stream);
[[nodiscard]] bool readDicom(Reading &reading, Source &source, const char *path);
[[nodiscard]] bool readPng(Reading &reading, Source &source);
[[nodiscard]] bool readJpeg(Reading &reading, Source &source);
[[nodiscard]] bool readTiff(Reading &reading, Source &source);
[[nodiscard]] bool readNpy(Reading &reading, Stream &stream);
[[nodiscard]] bool readTable(Reading &reading, Source &source);

/// The folder that "FOLDER" or "FOLDER#SERIES" names; empty for any other path.
string_view dicomFolderOf(const char *path);
[[nodiscard]] bool readDicomFolder(Reading &reading, const char *path);

/// An empty `member` stands for the only one.
[[nodiscard]] bool readNpzMember(Reading &reading, Source &source, string_view member);
[[nodiscard]] bool listNpzMembers(Source &source, List<Text> &names);
[[nodiscard]] bool readNpzStruct(Source &source, const Type &type, string_view member,
                                 Value &value);
/// Reads a struct from each row.
[[nodiscard]] bool readTableOfStructs(Source &source, const Type &type, Value &value);

} // namespace dslc::formats

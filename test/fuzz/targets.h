// The parsers under test. A target takes any bytes, says whether they were accepted, and aborts if
// a promise is broken. Its seeds and past findings are in Inputs/NAME.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace dslc::fuzz {

bool withDataFiles(std::string_view bytes);
bool image(std::string_view bytes);
bool dicom(std::string_view bytes);
bool transform(std::string_view bytes);
bool numpy(std::string_view bytes);
bool csv(std::string_view bytes);
bool optionWords(std::string_view bytes);
bool editorMessages(std::string_view bytes);
bool source(std::string_view bytes);
bool irText(std::string_view bytes);
bool onnxModel(std::string_view bytes);

struct Target {
  const char *name;
  bool (*run)(std::string_view);
};
/// A file's content picks its reader, so some targets differ only in their seeds.
inline constexpr Target targets[] = {{"nrrd", withDataFiles},
                                     {"metaimage", withDataFiles},
                                     {"nifti", image},
                                     {"mgh", image},
                                     {"picture", image},
                                     {"dicom", dicom},
                                     {"transform", transform},
                                     {"numpy", numpy},
                                     {"csv", csv},
                                     {"words", optionWords},
                                     {"source", source},
                                     {"editor", editorMessages},
                                     {"ir", irText},
                                     {"onnx", onnxModel}};

inline void require(bool holds, const char *promise) {
  if (holds)
    return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

} // namespace dslc::fuzz

// The parsers under test. A target takes any bytes, says whether they were accepted, and aborts if
// a promise is broken. Its seeds and past findings are in Inputs/NAME.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace dslc::fuzz {

bool nrrd(std::string_view bytes);
bool nifti(std::string_view bytes);
bool numpy(std::string_view bytes);
bool csv(std::string_view bytes);
bool source(std::string_view bytes);
bool irText(std::string_view bytes);
bool onnxModel(std::string_view bytes);

struct Target {
  const char *name;
  bool (*run)(std::string_view);
};
inline constexpr Target targets[] = {{"nrrd", nrrd},     {"nifti", nifti},   {"numpy", numpy},
                                     {"csv", csv},       {"source", source}, {"ir", irText},
                                     {"onnx", onnxModel}};

inline void require(bool holds, const char *promise) {
  if (holds)
    return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

} // namespace dslc::fuzz

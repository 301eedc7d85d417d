#pragma once

#include "stdlib/runtime/formats/containers.h"

namespace dslc::runtime {

/// Finds the name that a misspelt one was probably meant to be.
class Suggestion {
public:
  explicit Suggestion(std::string_view misspelt);

  /// `dashes` go before the name if it is suggested.
  void consider(const char *dashes, std::string_view name);
  /// "; did you mean 'x'?", or nothing if no name came close.
  formats::Text question() const;

private:
  std::string_view misspelt;
  size_t bestDistance;
  formats::Text best;
};

} // namespace dslc::runtime

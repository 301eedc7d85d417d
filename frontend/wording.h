// Pieces of the messages of the parser, the checker and the driver.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <string>
#include <string_view>

namespace dslc {

inline std::string quoted(std::string_view name) { return "'" + std::string(name) + "'"; }

/// "1 argument", "2 arguments"
inline std::string counted(size_t count, std::string_view one, std::string_view many = {}) {
  std::string plural = many.empty() ? std::string(one) + "s" : std::string(many);
  return std::to_string(count) + " " + (count == 1 ? std::string(one) : plural);
}

/// "a, b and c", with `conjunction` before the last.
inline std::string listed(llvm::ArrayRef<std::string> items, const std::string &conjunction) {
  std::string text;
  for (size_t at = 0; at < items.size(); ++at) {
    if (at > 0)
      text += at + 1 == items.size() ? " " + conjunction + " " : ", ";
    text += items[at];
  }
  return text;
}

/// "[2,3]", or with `open` in the place of each -1.
inline std::string shapeText(llvm::ArrayRef<int64_t> shape, const char *open = "?") {
  std::string text;
  for (int64_t extent : shape)
    text += (text.empty() ? "" : ",") + (extent == -1 ? open : std::to_string(extent));
  return "[" + text + "]";
}

} // namespace dslc

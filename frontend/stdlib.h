// The prelude and the standard modules, whose text is part of the compiler.
#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace dslc {

/// The file `stdlib/NAME.dsl`.
struct StdlibFile {
  std::string_view name;
  std::string_view text;
};

/// Every such file, in the order of their names.
std::span<const StdlibFile> stdlibFiles();

inline std::optional<std::string_view> findStdlibFile(std::string_view name) {
  for (const StdlibFile &file : stdlibFiles())
    if (file.name == name)
      return file.text;
  return std::nullopt;
}

} // namespace dslc

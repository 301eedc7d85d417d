// The words that the printer and the parser share. Each list is in the order of its enumeration.
#pragma once

#include <array>
#include <string_view>

namespace dslc::ir::words {

using Word = std::string_view;

/// Entry i is the flag `1 << i`.
inline constexpr auto flags =
    std::to_array<Word>({"nowrap", "plain", "quiet", "threads", "extern", "view", "gang"});
inline constexpr auto combines =
    std::to_array<Word>({"stack", "add", "mul", "min", "max", "and", "or"});
inline constexpr auto portRoles = std::to_array<Word>({"input", "load", "output", "strand_output"});
inline constexpr auto strandKinds = std::to_array<Word>({"none", "grid", "collection"});

} // namespace dslc::ir::words

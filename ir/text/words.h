// The words that the printer and the parser share. Each list is in the order of its enumeration.
#pragma once

#include "ir/ir.h"

#include <array>
#include <string_view>

namespace dslc::ir::words {

using Word = std::string_view;

/// Entry i is the flag `1 << i`.
inline constexpr auto flags = std::to_array<Word>(
    {"nowrap", "fusable", "bilinear", "unsplit", "ieee", "quiet", "tape_length", "threads", "gang",
     "extern", "view", "exclusive", "cast", "repeatable", "layout", "streams"});

struct Number {
  Word name;
  int Attributes::*field;
};
inline constexpr auto numbers = std::to_array<Number>({{"axis", &Attributes::axis},
                                                       {"port", &Attributes::port},
                                                       {"leaf", &Attributes::leaf},
                                                       {"status", &Attributes::status},
                                                       {"likelihood", &Attributes::likelihood},
                                                       {"directions", &Attributes::directions},
                                                       {"length", &Attributes::length},
                                                       {"callee", &Attributes::callee},
                                                       {"lanes", &Attributes::lanes}});

inline constexpr auto combines =
    std::to_array<Word>({"stack", "add", "mul", "min", "max", "and", "or"});
inline constexpr auto portRoles = std::to_array<Word>({"input", "load", "output", "strand_output"});
inline constexpr auto strandKinds = std::to_array<Word>({"none", "grid", "collection"});

} // namespace dslc::ir::words

// Finds the extents that a type leaves open, from the shape of what is given for it.
#pragma once

#include "stdlib/runtime/formats/type.h"

namespace dslc::formats {

/// Whether the ranks are equal, and so is each extent that `wanted` has.
bool matchesExactly(const Shape &given, const Shape &wanted);

/// What becomes of a dynamic axis for which none is given.
enum class Missing : uint8_t { IsRefused, HasLengthOne };

/// Matches the axes in order, skipping those of length 1 on either side where it must.
[[nodiscard]] bool matchAxes(const Shape &given, const Shape &wanted, Missing missing,
                             Shape &result);

/// Gives `count` elements the wanted shape, which may have one dynamic axis.
[[nodiscard]] bool matchCount(int64_t count, const Shape &wanted, Shape &result);

/// The shape with this length for each dynamic axis.
Shape withDynamicAs(int64_t length, Shape shape);

} // namespace dslc::formats

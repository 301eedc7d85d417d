// Which of a table's headings stands for which member of a struct.
#pragma once

#include "stdlib/runtime/formats/table.h"

namespace dslc::formats {

/// The heading of one component of a struct's member: "mass", or "position[2]".
Text columnName(string_view member, const Shape &shape, int64_t component);

/// Gives each dynamic axis of a member room for the greatest index that a heading has there.
Shape shapeInHeadings(const List<Cell> &headings, string_view member, const Shape &declared);

struct NamedColumns {
  List<size_t> columns;        // of the names in their order, up to the first that is absent
  const Text *twice = nullptr; // a name that fits two headings equally well
};

/// An exact heading is preferred to one that differs in case, in blanks and underscores, or by a
/// unit in brackets.
NamedColumns findColumns(const List<Cell> &headings, const List<Text> &names);

/// Whether a name is a word of some heading, but not of the one in its own place.
bool namesOtherColumn(std::span<const Cell> headings, const List<Text> &names);
/// Whether some of the names are words of the text, in another order than theirs.
bool mentionsOutOfOrder(string_view text, const List<Text> &names);

} // namespace dslc::formats

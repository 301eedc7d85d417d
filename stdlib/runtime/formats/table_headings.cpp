#include "stdlib/runtime/formats/table_headings.h"

#include "stdlib/runtime/formats/matching.h"

#include <algorithm>

namespace dslc::formats {
namespace {

/// "Sepallength" for "Sepal length (cm)". An index, as in "at[0]", is no unit.
Text essenceOf(string_view heading) {
  size_t open = heading.find_last_of("([");
  if (open != string_view::npos && (heading.ends_with(')') || heading.ends_with(']')) &&
      drop(heading, open + 1).find_first_not_of("0123456789)]") != string_view::npos)
    heading = take(heading, open);
  Text essence;
  for (char c : heading)
    if (!contains(" _.\r\n", c))
      essence.append(c);
  return essence;
}

/// 0 if the heading is not the name's.
int likeness(string_view heading, string_view name) {
  if (sameWord(heading, name))
    return 3;
  Text a = essenceOf(heading), b = essenceOf(name);
  return a.view() == b.view() ? 2 : sameWord(a.view(), b.view());
}

bool isLower(char c) { return c >= 'a' && c <= 'z'; }
bool isUpper(char c) { return c >= 'A' && c <= 'Z'; }

/// Words meet at anything but a letter, and where "massKg" has its capital.
bool isWordBoundary(string_view text, size_t at) {
  if (at == 0 || at == text.size())
    return true;
  char before = text[at - 1], after = text[at];
  return !(isLower(after) ? isLower(before) || isUpper(before) : isUpper(after) && isUpper(before));
}

size_t findWord(string_view text, string_view name) {
  for (size_t at = 0; at + name.size() <= text.size(); ++at)
    if (sameWord(take(drop(text, at), name.size()), name) && isWordBoundary(text, at) &&
        isWordBoundary(text, at + name.size()))
      return at;
  return string_view::npos;
}

} // namespace

Text columnName(string_view member, const Shape &shape, int64_t component) {
  Text name(member);
  for (int axis = 0; axis < shape.rank; ++axis)
    name.print("[%" PRId64 "]", component / shape.from(axis + 1).count() % shape[axis]);
  return name;
}

Shape shapeInHeadings(const List<Cell> &headings, string_view member, const Shape &declared) {
  Shape shape = withDynamicAs(0, declared);
  for (const Cell &heading : headings) {
    string_view indices = drop(heading.text, heading.text.find('['));
    if (!likeness(take(heading.text, heading.text.size() - indices.size()), member))
      continue;
    for (int axis = 0; axis < shape.rank; ++axis)
      if (int64_t index = 0; parseInteger(nextWord(indices, "[] "), index) && index < INT32_MAX &&
                             declared[axis] == dynamicExtent)
        shape.extents[axis] = std::max(shape[axis], index + 1);
  }
  return shape;
}

NamedColumns findColumns(const List<Cell> &headings, const List<Text> &names) {
  NamedColumns found;
  for (const Text &name : names) {
    int best = 0, equals = 0;
    size_t bestColumn = 0;
    bool hasExact = std::ranges::count(headings, name.view(), &Cell::text) > 0;
    for (size_t column = 0; column < headings.size(); ++column) {
      string_view heading = headings[column].text;
      int score = hasExact ? heading == name.view() : likeness(heading, name.view());
      if (score > best) {
        best = score;
        bestColumn = column;
        equals = 0;
      }
      equals += score == best;
    }
    if (best == 0 || std::ranges::count(found.columns, bestColumn) > 0)
      break;
    if (equals > 1)
      found.twice = &name;
    found.columns.add(bestColumn);
  }
  return found;
}

bool namesOtherColumn(std::span<const Cell> headings, const List<Text> &names) {
  for (size_t index = 0; index < names.size(); ++index) {
    auto mentions = [&](const Cell &cell) {
      return findWord(cell.text, names[index].view()) != string_view::npos;
    };
    if (std::ranges::any_of(headings, mentions) &&
        !(index < headings.size() && mentions(headings[index])))
      return true;
  }
  return false;
}

bool mentionsOutOfOrder(string_view text, const List<Text> &names) {
  size_t previous = 0;
  return std::ranges::any_of(names, [&](const Text &name) {
    size_t at = findWord(text, name.view());
    return at != string_view::npos && at < std::exchange(previous, at);
  });
}

} // namespace dslc::formats

#include "stdlib/runtime/formats/table_layout.h"

#include <algorithm>

namespace dslc::formats {
namespace {

/// How far down a struct's headings are looked for.
constexpr int64_t lastHeadingLine = 100;

bool isLetter(char c) { return uint8_t(c) >= 0x80 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }
bool hasLetter(const Cell &cell) { return std::ranges::any_of(cell.text, isLetter); }

/// As names and units do, and "1.5x" does not.
bool startsLikeWord(const Cell &cell) {
  return !isFilled(cell) || isLetter(cell.text[0]) || contains("([%_", cell.text[0]);
}

size_t leadingEmpty(const List<Cell> &cells) {
  return std::ranges::find_if(cells, isFilled) - cells.begin();
}

/// pandas heads columns that have no names with 0, 1, 2 and so on.
bool countsUp(std::span<const Cell> row) {
  int expected = 0;
  return !row.empty() && std::ranges::all_of(row, [&](const Cell &cell) {
    return cell.text == Text().print("%d", expected++).view();
  });
}

/// Rising years, as head the columns of a table in wide form.
bool areYears(const List<Cell> &row) {
  string_view last = "1799";
  return row.size() > 1 && std::ranges::all_of(row, [&](const Cell &cell) {
           return cell.text.size() == 4 &&
                  cell.text.find_first_not_of("0123456789") == string_view::npos &&
                  std::exchange(last, cell.text) < cell.text && cell.text < "2200";
         });
}

/// With its row labels, such a header is ",0,1,2".
bool isNumberedHeader(const List<Cell> &cells) {
  return !isFilled(cells[0]) && countsUp({cells.begin() + 1, cells.end()});
}

/// The next line as it stands, comment or not.
bool nextLine(RowCursor &rows, string_view &line) {
  List<Cell> cells;
  RowCursor lines = rows;
  lines.delimiter = RowCursor::noDelimiter;
  lines.skipsComments = false;
  if (!lines.next(cells))
    return false;
  line = trim(take(rows.rest, rows.rest.size() - lines.rest.size()));
  rows.rest = lines.rest;
  rows.line = lines.line;
  rows.linesRead = lines.linesRead;
  return true;
}

} // namespace

bool TableLayout::open(Source &source) {
  if (!openTable(source, storage, top))
    return false;
  start = top;
  return true;
}

Scalar TableLayout::typeOf(size_t column) const {
  if (column < firstColumn)
    return Scalar::String;
  return column - firstColumn < types.size() ? types[column - firstColumn] : otherType;
}

bool TableLayout::nextRow(RowCursor &rows, List<Cell> &row) const {
  while (rows.next(row)) {
    // Where text may start with #, a comment has a blank after it, and is not a row's width.
    bool isComment = !row[0].isQuoted && (row[0].text == "#" || row[0].text.starts_with("# ")) &&
                     row.size() != width;
    if (!isBlank(row) && !isComment)
      return true;
  }
  return false;
}

bool TableLayout::failNotANumber(string_view text, int64_t line, size_t column,
                                 const char *more) const {
  return report.fail("has %s on line %" PRId64 ", column %zu, which is not a number%s",
                     quoted(text).str(), line, column + 1, more);
}

bool TableLayout::isValue(size_t column) const {
  Scalar scalar = typeOf(column);
  uint8_t flag = 0;
  return scalar != Scalar::String &&
         (isNumber(cells[column].text) ||
          (scalar == Scalar::Bool && parseScalar(cells[column].text, scalar, &flag) == Parsed::Ok));
}

/// The first cell that has text in a column of numbers, or the number of cells.
size_t TableLayout::firstMisfit() const {
  size_t column = 0;
  while (column < cells.size() &&
         (typeOf(column) == Scalar::String || isMissing(cells[column].text) || isValue(column)))
    ++column;
  return column;
}

bool TableLayout::hasValue() const {
  for (size_t column = 0; column < cells.size(); ++column)
    if (isValue(column))
      return true;
  return false;
}

/// Looks for a line with all the names, split at the delimiter of `rows`.
bool TableLayout::tryHeadings(RowCursor rows, bool inComments, const List<Text> &names,
                              NamedColumns &found) {
  for (string_view line; rows.line < lastHeadingLine;) {
    if (!(inComments ? nextLine(rows, line) : rows.next(headings)))
      break;
    if (inComments &&
        !(line.starts_with('#') && RowCursor{drop(line, 1), rows.delimiter}.next(headings)))
      continue;
    found = findColumns(headings, names);
    if (found.columns.size() < names.size())
      continue;
    start = rows;
    if (inComments)
      start.delimiter = top.delimiter;
    else if (headings.size() == 1)
      start.delimiter = RowCursor::noDelimiter;
    headingLine = rows.line;
    width = headings.size();
    // A sentence may hold the names too, but is hardly as wide as the rows.
    RowCursor below = start;
    if (!nextRow(below, cells) || cells.size() == width ||
        (!inComments && rows.delimiter == top.delimiter && top.delimiter != RowCursor::anyBlanks))
      return true;
  }
  return false;
}

/// The headings settle the delimiter. numpy.savetxt puts them in a comment, with any.
bool TableLayout::findHeadings(const List<Text> &names, NamedColumns &found) {
  for (bool inComments : {false, true})
    for (char delimiter : {top.delimiter, '\t', ';', ',', '|', RowCursor::anyBlanks}) {
      RowCursor rows = top;
      rows.delimiter = delimiter;
      if (tryHeadings(rows, inComments, names, found))
        return true;
    }
  start = top;
  headings.clear();
  headingLine = 0;
  width = 0;
  return false;
}

const List<Cell> *TableLayout::headingsWith(const List<Text> &names) {
  NamedColumns found;
  return findHeadings(names, found) ? &headings : nullptr;
}

void TableLayout::warnOfRowsAboveHeadings() {
  RowCursor rows = top;
  rows.delimiter = start.delimiter;
  while (rows.next(cells) && rows.line < headingLine)
    if (filledWidth(cells) == width && firstMisfit() == cells.size())
      return report.warn("has what may be a row on line %" PRId64 ", which is skipped, since the "
                         "header is on line %" PRId64,
                         rows.line, headingLine);
}

bool TableLayout::isAsWideAsData() const {
  size_t end = filledWidth(cells);
  return end >= filledInFirstRow && end <= width &&
         std::all_of(cells.begin() + leadingEmpty(cells), cells.begin() + end, isFilled);
}

/// A row of data with a bad cell must not pass for a title or a header.
bool TableLayout::checkTitle(int64_t line) {
  size_t first = leadingEmpty(cells), misfit = firstMisfit();
  bool isHeader = headingLine || isAsWideAsData(), isLast = line == start.line;
  bool areWords = std::ranges::all_of(cells, startsLikeWord);
  bool isBad = isValue(first) || ((isHeader || (isLast && cells.size() == width)) && hasValue()) ||
               std::ranges::any_of(cells, isSpreadsheetError, &Cell::text) ||
               ((isHeader || isLast) && std::ranges::none_of(cells, hasLetter)) ||
               (headingLine && !areWords);
  if (isBad && misfit < cells.size())
    return failNotANumber(cells[misfit].text, line, misfit);
  if (headingLine || (isHeader && !startsLikeWord(cells[first])))
    report.warn("has %s on line %" PRId64 ", which is taken for a header and not for a row; a # "
                "in front of the line says so",
                quoted(cells[first].text).str(), line);
  return true;
}

/// The data start after the last line of text above the first row of numbers. The first of those
/// lines that is as wide as the data is the header, and the columns left of its headings are
/// labels.
bool TableLayout::findData(const List<Text> &names) {
  top.skipsComments = typeOf(0) != Scalar::String;
  bool isAllText =
      !types.empty() && size_t(std::ranges::count(types, Scalar::String)) == types.size();
  auto namesMember = [&](const Cell &cell) {
    return std::ranges::any_of(names, [&](const Text &n) { return sameWord(cell.text, n.view()); });
  };
  start = top;
  int textRows = 0;
  bool isFirst = true, hasNumbers = false;
  for (RowCursor rows = top; !hasNumbers && nextRow(rows, cells); isFirst = false) {
    if (firstMisfit() < cells.size() ||
        (isFirst &&
         (isNumberedHeader(cells) || (isAllText && std::ranges::any_of(cells, namesMember))))) {
      start = rows;
      firstColumn = leadingEmpty(cells);
      ++textRows;
    } else {
      hasNumbers = hasValue() || isAllText;
    }
    width = cells.size();
    filledInFirstRow = filledWidth(cells);
  }

  firstColumn = 0;
  for (RowCursor rows = top; nextRow(rows, cells) && rows.line <= start.line;) {
    bool isNumbered = textRows == 1 && isNumberedHeader(cells);
    if (filledWidth(cells) == 0)
      continue;
    if (!isNumbered && !checkTitle(rows.line))
      return false;
    // R leaves out the heading of its row names. Split at blanks, a title has any number of cells.
    if (!headingLine && rows.line == start.line && cells.size() > 1 &&
        filledWidth(cells) + 1 == filledInFirstRow && cells.size() < width &&
        (top.delimiter != RowCursor::anyBlanks || cells[0].isQuoted))
      return report.fail("has %zu headings on line %" PRId64 ", but %zu cells in the row below",
                         cells.size(), rows.line, filledInFirstRow);
    if (!headingLine && isAsWideAsData()) {
      headingLine = rows.line;
      firstColumn = leadingEmpty(cells);
      std::swap(headings, cells);
    }
  }
  return hasNumbers || textRows == 1 || (textRows == 0 && width > 0) ||
         report.fail("holds text, but no table of numbers");
}

/// One column of decimal commas looks like two of integers, unless its header or a whole number
/// shows otherwise.
bool TableLayout::considerOneColumn() {
  if (start.delimiter != ',' || headings.size() > 1)
    return true;
  int64_t pairs = 0, pairLine = 0;
  bool hasLoneCell = false;
  for (RowCursor rows = top; nextRow(rows, cells);) {
    if (rows.line <= start.line) {
      hasLoneCell = cells.size() == 1;
      continue;
    }
    if (cells.size() > 2 || std::ranges::any_of(cells, [](const Cell &cell) {
          return cell.isQuoted || contains(cell.text, '.');
        }))
      return true;
    hasLoneCell |= cells.size() == 1;
    if (cells.size() == 2 && isFilled(cells[0]) && isFilled(cells[1]) && pairs++ == 0)
      pairLine = rows.line;
  }
  if (hasLoneCell && pairs > 0)
    start.delimiter = RowCursor::noDelimiter;
  return hasLoneCell || pairs < 2 ||
         report.fail("has two columns on line %" PRId64 ", where one is expected; if its commas "
                     "mark decimals, add a header line or save it with decimal points",
                     pairLine);
}

/// Counts the rows and columns. Rows may differ by empty cells at the end, but not by a value.
bool TableLayout::measure() {
  size_t fewest = headingLine ? std::max(headings.size(), width) : SIZE_MAX;
  int64_t narrowLine = headingLine, wideLine = headingLine, emptyLine = 0, gapLine = 0;
  endColumn = filledWidth(headings);
  RowCursor rows = start;
  rows.numberedComment = 0;
  for (RowCursor above = rows; nextRow(rows, cells); above = rows) {
    if (rows.sawOpenQuote)
      return report.fail("has a quote on line %" PRId64 " that is never closed", rows.line);
    if (List<Cell> gap; rowCount++ > 0 && !gapLine && cells.size() == 1 &&
                        rows.line > above.linesRead + 1 && above.next(gap) && isBlank(gap))
      gapLine = above.line;
    size_t filled = filledWidth(cells);
    if (filled == 0) {
      emptyLine = emptyLine || cells.size() == 1 ? emptyLine : rows.line;
      continue;
    }
    if (filled > fewest || cells.size() < endColumn) {
      if (size_t misfit = firstMisfit(); types.empty() && misfit < cells.size())
        return failNotANumber(cells[misfit].text, rows.line, misfit);
      bool isLong = filled > fewest;
      return report.fail("has %zu cell%s on line %" PRId64 ", but %zu on line %" PRId64 "%s",
                         cells.size(), cells.size() == 1 ? "" : "s", rows.line,
                         isLong ? fewest : endColumn, isLong ? narrowLine : wideLine,
                         start.delimiter == ',' ? "; a comma within a value needs quotes" : "");
    }
    if (cells.size() < fewest) {
      fewest = cells.size();
      narrowLine = rows.line;
    }
    if (filled > endColumn) {
      endColumn = filled;
      wideLine = rows.line;
    }
    firstFilled = std::min(firstFilled, leadingEmpty(cells));
  }
  if (endColumn == 0)
    endColumn = width;
  if (gapLine)
    report.warn("has an empty row on line %" PRId64
                ", which is skipped; write NaN for a missing value",
                gapLine);
  if (emptyLine)
    report.warn("has only empty cells on line %" PRId64 ", which are a row of missing values",
                emptyLine);
  if (rows.numberedComment && start.delimiter != RowCursor::anyBlanks)
    report.warn("has # before a number on line %" PRId64 ", which is skipped as a comment",
                rows.numberedComment);
  return true;
}

/// Nothing tells such a header from data, and our own tables start with data.
void TableLayout::warnOfFirstRow() {
  RowCursor rows = top;
  if (start.line > 0 || rowCount < 2 || !rows.next(cells) || rows.line > top.linesRead + 1)
    return;
  bool isNumbered = countsUp(cells) && typeOf(0) != Scalar::Bool &&
                    (cells.size() == 1 || start.delimiter != RowCursor::anyBlanks);
  bool isWords = std::ranges::all_of(
      cells, [](const Cell &cell) { return isFilled(cell) && isMissing(cell.text); });
  List<Cell> second;
  RowCursor below = rows;
  if (isNumbered || isWords || (areYears(cells) && nextRow(below, second) && !areYears(second)))
    report.warn("has no header, so the %s%s on line %" PRId64 " is read as a row; if that is the "
                "header, put a # in front of it, and if not, put a header above it",
                quoted(cells[0].text).str(), cells.size() > 1 ? ", ..." : "", rows.line);
}

bool TableLayout::findArray(Scalar scalar, int64_t wanted, bool hasFixedLength) {
  otherType = scalar;
  if (scalar == Scalar::String) {
    start.skipsComments = false;
    if (wanted == 1)
      start.delimiter = RowCursor::noDelimiter;
    width = std::max<int64_t>(wanted, 0);
  } else if (!findData({}) || (wanted == 1 && !considerOneColumn())) {
    return false;
  }
  start.skipsComments &= firstColumn == 0;
  if (!measure())
    return false;
  if (scalar != Scalar::String && !hasFixedLength)
    warnOfFirstRow();
  // Columns with neither a heading nor a value are margins, unless the type has a use for them.
  if (!headingLine && int64_t(width) == wanted)
    endColumn = std::max(endColumn, width);
  else if (!headingLine && firstFilled < endColumn)
    firstColumn = firstFilled;
  return true;
}

bool TableLayout::failNoColumn(const List<Text> &names, int64_t line) const {
  size_t found = findColumns(headings, names).columns.size();
  return report.fail("has no column named \"%s\" on line %" PRId64
                     ", nor just the %zu members' columns in their order",
                     names[found < names.size() ? found : 0].str(), line, names.size());
}

/// Columns can go by position unless their number, or the text above them, speaks against it.
bool TableLayout::checkPositions(const List<Text> &names) {
  RowCursor rows = start;
  size_t end = firstColumn + names.size();
  if (endColumn != end && (endColumn > end || width != end))
    return failNoColumn(names, headingLine || !nextRow(rows, cells) ? headingLine : rows.line);
  if (namesOtherColumn({headings.begin() + firstColumn, headings.end()}, names))
    return failNoColumn(names, headingLine);
  int64_t firstRow = nextRow(rows, cells) ? rows.line : 0;
  rows = top;
  for (string_view line; nextLine(rows, line) && rows.line < firstRow;) {
    bool mayBeHeader = RowCursor{drop(line, line.starts_with('#')), top.delimiter}.next(cells) &&
                       cells.size() == names.size();
    if (mayBeHeader ? namesOtherColumn(cells, names) : mentionsOutOfOrder(line, names))
      return failNoColumn(names, rows.line);
  }
  if (!headingLine)
    return true;
  report.warn("has headings on line %" PRId64 " that are not the members' names, so the columns go "
              "in the members' order, from %s for \"%s\"",
              headingLine, quoted(headings[firstColumn].text).str(), names[0].str());
  return true;
}

bool TableLayout::findMembers(const List<Text> &names, const List<Scalar> &scalars,
                              List<size_t> &columns) {
  if (NamedColumns found; findHeadings(names, found)) {
    if (found.twice)
      return report.fail("has two columns for \"%s\" on line %" PRId64, found.twice->str(),
                         headingLine);
    columns = std::move(found.columns);
    otherType = Scalar::String;
    types.resize(width);
    std::ranges::fill(types, otherType);
    for (size_t index = 0; index < names.size(); ++index)
      types[columns[index]] = scalars[index];
    start.skipsComments = types[0] != Scalar::String;
    warnOfRowsAboveHeadings();
    return measure();
  }
  // Taken by position, the cells below such a header would be blamed for their types.
  if (RowCursor rows = top; rows.next(headings) && headings.size() >= names.size() &&
                            isFilled(headings[0]) && namesOtherColumn(headings, names))
    return failNoColumn(names, rows.line);
  headings.clear();
  for (Scalar scalar : scalars)
    types.add(scalar);
  if (!findData(names))
    return false;
  start.skipsComments &= firstColumn == 0;
  if (!measure() || !checkPositions(names))
    return false;
  warnOfFirstRow();
  for (size_t index = 0; index < names.size(); ++index)
    columns.add(firstColumn + index);
  return true;
}

} // namespace dslc::formats

// Finds the data of a table under its title and header, and reads them. Whatever could be read in
// two ways is refused or draws a warning.
#include "stdlib/runtime/formats/readers.h"
#include "stdlib/runtime/formats/string_leaves.h"
#include "stdlib/runtime/formats/table.h"

#include <algorithm>

namespace dslc::formats {
namespace {

/// Such as "1.5x" or "12%", which is more likely a bad value than a heading.
bool resemblesNumber(string_view text) {
  if (text.empty() || (text[0] | 0x20) >= 'a')
    return isNumber(text);
  bool isSpreadsheetError = text.starts_with('#') && (text.ends_with('!') || text.ends_with('?'));
  return isSpreadsheetError || 2 * std::ranges::count_if(text, isDigit) >= std::ssize(text);
}

/// Such as "about 0.5". The two bytes start a full-width digit.
bool mentionsNumber(string_view text) {
  for (string_view word; !(word = nextWord(text)).empty();)
    if (isNumber(word) || word.starts_with("\xef\xbc"))
      return true;
  return false;
}

/// A row of one quoted, empty cell is how a missing value is kept in a single column.
bool isBlank(const List<Cell> &cells) {
  return std::ranges::none_of(cells, isFilled) && !(cells.size() == 1 && cells[0].isQuoted);
}

class Table {
public:
  explicit Table(Report &report) : report(report) {}

  bool open(Source &source) { return openTable(source, storage, start); }

  /// Moves to the first row of data: the first whose numeric columns hold numbers.
  bool findData(Scalar scalar) {
    RowCursor top = start;
    for (RowCursor rows = start; rows.next(cells);) {
      if (std::ranges::none_of(cells, isFilled))
        continue; // a quoted empty cell is data only if no heading follows
      if (isData(scalar) && !isPandasHeader(rows)) {
        // In a single column, nothing else tells a bad first value from a heading.
        const Cell *odd = std::ranges::find_if(headings, mentionsNumber, &Cell::text);
        if (cells.size() == 1 && odd != headings.end())
          report.warn("has %s above its numbers, in a line that is taken for a heading",
                      quoted(odd->text).str());
        return checkPreamble(top, rows.line, cells.size());
      }
      std::swap(headings, cells);
      start = rows;
    }
    if (!checkPreamble(top, INT64_MAX, 0))
      return false;
    return hasOnlyHeader(top) || report.fail("holds text, but no table of numbers");
  }

  /// Moves past the row that has all these headings, and gives their columns.
  bool findHeadings(const List<Text> &names, List<size_t> &columns) {
    for (RowCursor rows = start; rows.next(cells) && rows.line < 100;) {
      columns.clear();
      for (const Text &name : names) {
        const Cell *cell = std::ranges::find(cells, name.view(), &Cell::text);
        if (cell == cells.end())
          cell = std::ranges::find_if(cells,
                                      [&](const Cell &c) { return sameWord(c.text, name.view()); });
        if (cell == cells.end())
          break;
        columns.add(cell - cells.begin());
      }
      if (columns.size() == names.size()) {
        start = rows;
        std::swap(headings, cells);
        return true;
      }
    }
    return false;
  }

  /// One column of decimal commas looks like two of integers, unless its header or a whole number
  /// shows otherwise.
  void considerOneColumn() {
    bool hasLoneCell = headings.size() == 1, hasPair = false;
    if (start.delimiter != ',' || headings.size() > 1)
      return;
    for (RowCursor rows = start; rows.next(cells);) {
      if (cells.size() > 2 || std::ranges::any_of(cells, [](const Cell &cell) {
            return cell.isQuoted || contains(cell.text, '.');
          }))
        return;
      hasLoneCell |= cells.size() == 1 && !isBlank(cells);
      hasPair |= cells.size() == 2 && isFilled(cells[1]);
    }
    if (hasLoneCell && hasPair)
      start.delimiter = RowCursor::noDelimiter;
    else
      mayHaveDecimalCommas = hasPair;
  }

  /// Counts the rows and columns, and finds the decimal mark.
  bool survey() {
    RowCursor rows = start;
    int64_t firstLine = 0, blankLine = 0, gapLine = 0;
    while (rows.next(cells)) {
      if (rows.sawOpenQuote)
        return report.fail("has a quote on line %" PRId64 " that is never closed", rows.line);
      if (isBlank(cells)) {
        if (rowCount > 0 && !blankLine && cells.size() == width)
          blankLine = rows.line;
        continue;
      }
      gapLine = blankLine;
      if (rowCount++ == 0) {
        firstLine = rows.line;
        width = cells.size();
      }
      if (!checkWidth(rows.line, firstLine))
        return false;
      surveyCells(rows.line);
    }
    if (rowCount == 0)
      width = endColumn = headings.size();
    if (gapLine)
      report.warn("has an empty row on line %" PRId64
                  ", which is skipped; write NaN for a missing value",
                  gapLine);
    return chooseDecimalMark();
  }

  /// Leaves out margins of empty columns, and the row numbers that pandas and R put first.
  void trimColumns(int64_t wanted) {
    if (int64_t(width) == wanted && endColumn <= width) {
      firstColumn = 0;
      endColumn = width;
      return;
    }
    if (headings.size() >= width) {
      for (size_t column = 0; column < width; ++column)
        if (isFilled(headings[column]) && std::ranges::count_if(headings, isFilled) > 1)
          noteFilled(column);
      if (firstColumn == 0 && endColumn > 1 && countsRows && !isFilled(headings[0]))
        firstColumn = 1;
    }
    firstColumn = std::min(firstColumn, endColumn);
  }

  /// Columns can go by position unless their number or a heading speaks against it.
  bool checkPositions(const List<Text> &names) {
    auto columnOf = [&](const Text &name) -> size_t {
      return std::ranges::find_if(
                 headings, [&](const Cell &cell) { return sameWord(cell.text, name.view()); }) -
             headings.begin();
    };
    bool fits = width == names.size() || endColumn == names.size();
    const Text *absent = nullptr;
    for (size_t index = 0; index < names.size(); ++index) {
      size_t column = columnOf(names[index]);
      if (column < headings.size())
        fits &= column == index;
      else if (!absent)
        absent = &names[index];
    }
    return fits ||
           report.fail(
               "has no column named \"%s\", nor just the %zu members' columns in their order",
               (absent ? absent : names.begin())->str(), names.size());
  }

  /// Calls `visit` with each row of data in `cells`.
  template <typename Visit> bool forEachRow(Visit visit) {
    for (RowCursor rows = start; rows.next(cells);) {
      line = rows.line;
      if (!isBlank(cells) && !visit())
        return false;
    }
    return true;
  }

  bool readCell(size_t column, Scalar scalar, Value &value, void *out) {
    Cell cell = column < cells.size() ? cells[column] : Cell();
    if (scalar == Scalar::String) {
      Text text;
      for (size_t index = 0; index < cell.text.size(); ++index) {
        text.append(cell.text[index]);
        index += cell.isQuoted && cell.text[index] == '"';
      }
      storeString(value, text.view(), out);
      return true;
    }
    if (isMissing(cell.text))
      return isFloating(scalar)
                 ? parseScalar("nan", scalar, out) == Parsed::Ok
                 : report.fail("has no value on line %" PRId64 ", column %zu, where %s is expected",
                               line, column + 1, nameOf(scalar));
    Parsed parsed = parseCell(cell.text, decimalMark, scalar, out);
    if (parsed == Parsed::DoesNotFit)
      return report.fail("has %s on line %" PRId64 ", column %zu, which does not fit in %s",
                         quoted(cell.text).str(), line, column + 1, nameOf(scalar));
    return parsed == Parsed::Ok || failNotANumber(line, column);
  }

  size_t columnCount() const { return endColumn - firstColumn; }

  RowCursor start;
  int64_t rowCount = 0;
  size_t firstColumn = SIZE_MAX, endColumn = 0;
  List<Cell> headings;
  List<size_t> textColumns;
  bool holdsText = false, ignoresOtherColumns = false, mayHaveDecimalCommas = false;
  List<size_t> usedColumns;

private:
  /// The first cell that can be read only with one mark, or differently with each.
  struct Witness {
    string_view text;
    int64_t line = 0;
  };

  bool isNumeric(size_t column) const {
    return std::ranges::count(textColumns, column) == 0 &&
           (!ignoresOtherColumns || std::ranges::count(usedColumns, column) > 0);
  }

  /// Whether the current row has text in a column of numbers.
  bool isMisfit(size_t column) const {
    string_view text = cells[column].text;
    return isNumeric(column) && !isMissing(text) && !isNumber(text);
  }

  bool checkNumbers(int64_t line) {
    for (size_t column = 0; column < cells.size(); ++column)
      if (isMisfit(column))
        return failNotANumber(line, column);
    return true;
  }

  bool isData(Scalar scalar) const {
    for (size_t column = 0; column < cells.size(); ++column) {
      uint8_t flag;
      if (isMisfit(column) &&
          !(scalar == Scalar::Bool && parseScalar(cells[column].text, scalar, &flag) == Parsed::Ok))
        return false;
    }
    return true;
  }

  static bool countsUp(std::span<const Cell> row) {
    int64_t expected = 0, number = 0;
    return std::ranges::all_of(row, [&](const Cell &cell) {
      return !contains(cell.text, '.') && parseInteger(cell.text, number) && number == expected++;
    });
  }

  /// pandas numbers the columns of a bare array: ",0,1,2", or "0,1,2" if it leaves out the index.
  bool isPandasHeader(RowCursor rows) {
    List<Cell> below;
    if (!headings.empty() || cells.size() < 2 || rows.line > 1 || !rows.next(below))
      return false;
    if (!isFilled(cells[0]) && below[0].text == "0")
      return countsUp({cells.begin() + 1, cells.end()});
    if (countsUp(cells) &&
        std::ranges::all_of(below, [](const Cell &cell) { return contains(cell.text, '.'); }))
      report.warn(
          "starts with the row 0, 1, ..., which is read as data; remove it if it is a header");
    return false;
  }

  bool failNotANumber(int64_t line, size_t column) {
    string_view text = cells[column].text;
    return report.fail("has %s on line %" PRId64 ", column %zu, which is not a number%s",
                       quoted(text).str(), line, column + 1,
                       !isNumber(text)      ? ""
                       : decimalMark == '.' ? " with a decimal point, as other cells have"
                                            : " with a decimal comma, as other cells have");
  }

  /// A row of data with a bad cell must not pass for a title.
  bool checkPreamble(RowCursor rows, int64_t dataLine, size_t dataWidth) {
    while (rows.next(cells) && rows.line < dataLine) {
      const Cell *first = std::ranges::find_if(cells, isFilled);
      auto filled = size_t(std::ranges::count_if(cells, isFilled));
      bool resembles =
          std::ranges::any_of(cells, [](const Cell &cell) { return resemblesNumber(cell.text); });
      if (filled == 1 && holdsSeveralNumbers(first->text))
        return failNotANumber(rows.line, first - cells.begin());
      // Split at blanks, a title has any number of cells.
      bool isFull = start.delimiter == RowCursor::anyBlanks && dataWidth ? filled == dataWidth
                                                                         : filled >= dataWidth;
      bool startsLikeData = filled > 1 && isNumber(first->text) && cells.size() == dataWidth;
      if (((resembles && isFull) || startsLikeData) && !checkNumbers(rows.line))
        return false;
    }
    return true;
  }

  bool hasOnlyHeader(RowCursor rows) {
    int filledRows = 0;
    while (rows.next(cells))
      filledRows += !isBlank(cells);
    return filledRows == 1 && (headings.size() == 1 || start.delimiter != RowCursor::anyBlanks);
  }

  /// Rows may differ by one delimiter at the end, but not by a value.
  bool checkWidth(int64_t line, int64_t firstLine) {
    size_t needed = cells.size();
    while (needed > width && !isFilled(cells[needed - 1]))
      --needed;
    if (needed == width || (needed < width && needed >= std::max(endColumn, headings.size())))
      return true;
    if (!holdsText && !checkNumbers(line))
      return false;
    return report.fail("has %zu cell%s on line %" PRId64 ", but %zu on line %" PRId64 "%s",
                       cells.size(), cells.size() == 1 ? "" : "s", line, width, firstLine,
                       start.delimiter == ',' ? "; a comma within a value needs quotes" : "");
  }

  void noteFilled(size_t column) {
    firstColumn = std::min(firstColumn, column);
    endColumn = std::max(endColumn, column + 1);
  }

  void surveyCells(int64_t line) {
    int64_t label = 0;
    countsRows = countsRows && parseInteger(cells[0].text, label) && label > lastLabel;
    lastLabel = label;
    for (size_t column = 0; column < cells.size(); ++column) {
      string_view text = cells[column].text;
      if (!text.empty() || cells.size() == 1)
        noteFilled(column);
      // Once there is a witness, a cell that disagrees is found when it is read.
      if (needsPoint.line || needsComma.line || holdsText || !isNumeric(column) ||
          text.find_first_of(".,") == string_view::npos)
        continue;
      bool withPoint = isNumberWith(text, '.'), withComma = isNumberWith(text, ',');
      Witness &witness = !withComma            ? needsPoint
                         : !withPoint          ? needsComma
                         : contains(text, ',') ? unclearComma
                                               : unclearPoint;
      if ((withPoint || withComma) && !witness.line)
        witness = {text, line};
    }
  }

  bool chooseDecimalMark() {
    bool hasSemicolons = start.delimiter == ';';
    if (needsPoint.line || needsComma.line) {
      decimalMark = needsComma.line ? ',' : '.';
    } else if (unclearComma.line) {
      decimalMark = ',';
      if (!hasSemicolons || unclearPoint.line)
        return report.fail("has %s on line %" PRId64 ", where the comma may mark decimals or "
                           "thousands; save it with decimal points and no thousands separators",
                           quoted(unclearComma.text).str(), unclearComma.line);
    } else if (unclearPoint.line && hasSemicolons) {
      report.warn("has %s on line %" PRId64
                  ", where the point is taken to mark decimals, not thousands",
                  quoted(unclearPoint.text).str(), unclearPoint.line);
    }
    return true;
  }

  Report &report;
  Block storage;
  List<Cell> cells;
  int64_t line = 0;
  size_t width = 0;
  bool countsRows = true; // the first column holds rising integers
  int64_t lastLabel = -1;
  Witness needsPoint, needsComma, unclearPoint, unclearComma;
  char decimalMark = '.';
};

/// How many columns the type calls for, or -1 if it leaves that open.
int64_t wantedColumns(const LeafType *type) {
  return type && type->shape.rank > 0 ? type->shape.from(1).count() : -1;
}

} // namespace

bool readTable(Reading &reading, Source &source) {
  Table table(reading.report);
  Scalar scalar = reading.type ? reading.type->scalar : Scalar::Float64;
  int64_t wanted = wantedColumns(reading.type);
  table.holdsText = scalar == Scalar::String;
  if (!table.open(source) || (!table.holdsText && !table.findData(scalar)))
    return false;
  if (wanted == 1 && table.holdsText)
    table.start.delimiter = RowCursor::noDelimiter;
  else if (wanted == 1)
    table.considerOneColumn();
  if (!table.survey())
    return false;
  if (table.mayHaveDecimalCommas && table.rowCount > 1)
    return reading.report.fail("has two columns where one is expected; if its commas mark "
                               "decimals, add a header line or save it with decimal points");
  table.trimColumns(wanted);

  Header &header = reading.header;
  header.scalar = scalar;
  header.axes = Header::Table;
  auto columns = int64_t(table.columnCount());
  header.shape = {columns == 1 ? 1 : 2, {table.rowCount, columns}};
  header.gridRank = header.shape.rank;
  if (table.rowCount == 0 && wanted != columns)
    return reading.report.fail("holds text, but no table of numbers");
  if (reading.wantsSamples() && !reading.begin())
    return false;
  return table.forEachRow([&] {
    for (size_t column = table.firstColumn; column < table.endColumn; ++column) {
      alignas(8) char element[8];
      if (!table.readCell(column, scalar, reading.value, element) ||
          (reading.wantsSamples() && !reading.put(element, 1)))
        return false;
    }
    return true;
  });
}

bool readTableOfStructs(Source &source, const Type &type, Value &value) {
  Report &report = source.report;
  Table table(report);
  if (!table.open(source))
    return false;
  List<Text> names;
  List<Scalar> scalars;
  for (const LeafType &leaf : type.leaves) {
    Shape shape = leaf.shape.from(1);
    if (shape.count() < 0 || uint64_t(shape.count()) > source.size())
      return report.fail("is a table, which cannot hold the member \"%s\"; use an .npz",
                         leaf.member.str());
    for (int64_t component = 0; component < shape.count(); ++component) {
      names.add(columnName(leaf.member.view(), shape, component));
      scalars.add(leaf.scalar);
    }
  }

  // Columns go by their headings if all are there, and otherwise by position.
  List<size_t> &columns = table.usedColumns;
  bool byName = table.ignoresOtherColumns = table.findHeadings(names, columns);
  if (!byName) {
    columns.clear();
    for (size_t column = 0; column < names.size(); ++column)
      columns.add(column);
  }
  for (size_t index = 0; index < names.size(); ++index)
    if (scalars[index] == Scalar::String)
      table.textColumns.add(columns[index]);
  if ((!byName && !table.findData(Scalar::Bool)) || !table.survey())
    return false;
  if (!byName && !table.checkPositions(names))
    return false;
  int64_t length = type.leaves[0].shape[0];
  if (length != dynamicExtent && length != table.rowCount)
    return report.fail("has %" PRId64 " rows, expected %" PRId64, table.rowCount, length);

  List<uint8_t *> next;
  for (const LeafType &leaf : type.leaves) {
    Shape shape = Shape{1, {table.rowCount}}.then(leaf.shape.from(1));
    Block &block = value.storage.add();
    if (!block.allocate(shape.count() * sizeOf(leaf.scalar)))
      return report.outOfMemory(shape.count() * sizeOf(leaf.scalar));
    value.leaves.add({leaf.scalar, shape, next.add(block.data())});
  }
  return table.forEachRow([&] {
    const size_t *column = columns.begin();
    for (size_t index = 0; index < type.leaves.size(); ++index) {
      const LeafType &leaf = type.leaves[index];
      for (int64_t left = leaf.shape.from(1).count(); left > 0;
           --left, next[index] += sizeOf(leaf.scalar))
        if (!table.readCell(*column++, leaf.scalar, value, next[index]))
          return false;
    }
    return true;
  });
}

} // namespace dslc::formats

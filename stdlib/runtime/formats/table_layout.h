// Where the data of a table lie under its titles and header. Every line below the header is a row,
// and whatever could be taken in two ways gets a message with its line.
#pragma once

#include "stdlib/runtime/formats/table_headings.h"

namespace dslc::formats {

class TableLayout {
public:
  explicit TableLayout(Report &report) : report(report) {}

  [[nodiscard]] bool open(Source &source);
  /// For a table whose columns all have one type. `wanted` is their number, or -1 if any will do.
  [[nodiscard]] bool findArray(Scalar scalar, int64_t wanted, bool hasFixedLength);
  /// Finds a column for each name: by the headings if all are there, and otherwise by position.
  [[nodiscard]] bool findMembers(const List<Text> &names, const List<Scalar> &scalars,
                                 List<size_t> &columns);
  /// The header that has all these names, until the next search; null if there is none.
  const List<Cell> *headingsWith(const List<Text> &names);

  /// Moves `rows`, which began as `start`, to the next row of data.
  bool nextRow(RowCursor &rows, List<Cell> &row) const;
  /// String for a column that is not read.
  Scalar typeOf(size_t column) const;
  bool failNotANumber(string_view text, int64_t line, size_t column, const char *more = "") const;

  Report &report;
  RowCursor start;
  int64_t rowCount = 0;
  size_t firstColumn = 0, endColumn = 0;

private:
  bool isValue(size_t column) const;
  size_t firstMisfit() const;
  bool hasValue() const;

  bool findHeadings(const List<Text> &names, NamedColumns &found);
  bool tryHeadings(RowCursor rows, bool inComments, const List<Text> &names, NamedColumns &found);
  void warnOfRowsAboveHeadings();
  bool findData(const List<Text> &names);
  bool checkTitle(int64_t line);
  bool isAsWideAsData() const;
  bool failNoColumn(const List<Text> &names, int64_t line) const;
  bool checkPositions(const List<Text> &names);
  bool considerOneColumn();
  bool measure();
  void warnOfFirstRow();

  Block storage;
  RowCursor top;
  List<Cell> cells, headings;
  int64_t headingLine = 0;
  List<Scalar> types; // from `firstColumn` on; the other columns have `otherType`
  Scalar otherType = Scalar::Float64;
  size_t width = 0, filledInFirstRow = 0, firstFilled = SIZE_MAX;
};

} // namespace dslc::formats

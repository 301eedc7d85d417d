// Tables as spreadsheets and people save them: rows of cells, and the numbers in those.
#pragma once

#include "stdlib/runtime/formats/source.h"
#include "stdlib/runtime/formats/spelling.h"

namespace dslc::formats {

struct Cell {
  string_view text; // trimmed, and without its quotes; a quote inside is still doubled
  bool isQuoted = false;
};

inline bool isFilled(const Cell &cell) { return !cell.text.empty(); }

/// Goes through the rows of a text. A copy goes on independently.
struct RowCursor {
  static constexpr char anyBlanks = ' ', noDelimiter = '\n';

  /// False at the end.
  bool next(List<Cell> &cells);

  string_view rest;
  char delimiter = ',';
  bool skipsComments = true;
  int64_t line = 0; // on which the last row began
  bool sawOpenQuote = false;
  int64_t linesRead = 0;
  int64_t numberedComment = 0; // the line of the last comment such as "#3,4"
};

/// An empty line. A single column keeps a missing value as one quoted, empty cell.
inline bool isBlank(const List<Cell> &cells) {
  return cells.size() == 1 && !isFilled(cells[0]) && !cells[0].isQuoted;
}

/// Without the empty cells at the end.
size_t filledWidth(const List<Cell> &cells);

/// Reads the file as UTF-8, and finds its delimiter. The cursor lasts as long as `storage`.
[[nodiscard]] bool openTable(Source &source, Block &storage, RowCursor &rows);

/// Whether a spreadsheet would run the text, once any apostrophes in front of it were gone. Writing
/// puts one more apostrophe before such a string, and reading takes it away.
bool needsApostrophe(string_view text);

/// Such as #DIV/0!, or the #### of a column that was too narrow.
bool isSpreadsheetError(string_view text);

/// An empty cell, NA, #N/A and their kin.
bool isMissing(string_view text);

bool isNumberWith(string_view text, char decimalMark);
/// With either decimal mark.
bool isNumber(string_view text);

/// Reads a number with that decimal mark, whose digits may be grouped in threes by the other mark,
/// spaces or apostrophes. TRUE and FALSE are 1 and 0.
Parsed parseCell(string_view text, char decimalMark, Scalar scalar, void *out);

} // namespace dslc::formats

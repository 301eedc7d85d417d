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

/// Goes through the rows of a text, leaving out comment lines. A copy goes on independently.
struct RowCursor {
  static constexpr char anyBlanks = ' ', noDelimiter = '\n';

  /// False at the end.
  bool next(List<Cell> &cells);

  string_view rest;
  char delimiter = ',';
  int64_t line = 0; // on which the last row began
  bool sawOpenQuote = false;
  int64_t linesRead = 0;
};

/// Reads the file as UTF-8, and finds its delimiter. The cursor lasts as long as `storage`.
[[nodiscard]] bool openTable(Source &source, Block &storage, RowCursor &rows);

/// The header of one component of a struct's member: "mass", or "position[2]".
Text columnName(string_view member, const Shape &shape, int64_t component);

/// An empty cell, NA, #N/A and their kin.
bool isMissing(string_view text);

bool isNumberWith(string_view text, char decimalMark);
/// With either decimal mark.
bool isNumber(string_view text);
/// As a row does that was split at the wrong delimiter.
bool holdsSeveralNumbers(string_view text);

/// Reads a number with that decimal mark, whose digits may be grouped in threes by the other mark,
/// spaces or apostrophes. TRUE and FALSE are 1 and 0.
Parsed parseCell(string_view text, char decimalMark, Scalar scalar, void *out);

} // namespace dslc::formats

#include "stdlib/runtime/formats/table.h"

#include <algorithm>
#include <iconv.h>

namespace dslc::formats {
namespace {

constexpr string_view noBreakSpace = "\xc2\xa0", narrowSpace = "\xe2\x80\xaf",
                      minusSign = "\xe2\x88\x92";

bool skip(string_view &text, string_view start) {
  if (!text.starts_with(start))
    return false;
  text.remove_prefix(start.size());
  return true;
}

bool isLineEnd(char c) { return c == '\n' || c == '\r'; }

void skipLine(string_view &text) {
  text = drop(text, text.find_first_of("\r\n"));
  if (!skip(text, "\r\n"))
    text = drop(text, 1);
}

string_view trimCell(string_view text) {
  for (text = trim(text); skip(text, noBreakSpace);)
    text = trim(text);
  while (text.ends_with(noBreakSpace))
    text = trim(take(text, text.size() - noBreakSpace.size()));
  return text;
}

/// Spreadsheets' missing and error values start with # too.
bool isComment(string_view line) {
  if (!line.starts_with('#'))
    return false;
  string_view word = take(line, line.find_first_of(",;|\t\r\n "));
  bool isRule = word.ends_with('#') && drop(line, word.size()).find_first_of(",;|\t") != 0;
  return isRule || (!isMissing(word) && !isSpreadsheetError(word));
}

bool decodeUtf16(Report &report, Block &storage, string_view &text) {
  Block decoded;
  size_t left = text.size(), capacity = 2 * text.size(), room = capacity;
  if (!decoded.allocate(capacity))
    return report.outOfMemory(capacity);
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (converter == iconv_t(-1))
    return report.fail("is UTF-16, which this system cannot convert; save it as UTF-8");
  char *in = reinterpret_cast<char *>(storage.data()),
       *start = reinterpret_cast<char *>(decoded.data());
  char *out = start;
  iconv(converter, &in, &left, &out, &room);
  iconv_close(converter);
  storage = std::move(decoded);
  text = {start, capacity - room};
  return left == 0 || report.fail("is truncated or corrupt: it is not valid UTF-16");
}

/// As a row does that was split at the wrong delimiter.
bool holdsSeveralNumbers(string_view text) {
  int count = 0;
  for (string_view rest = text, word; !(word = nextWord(rest, " ;|")).empty(); ++count)
    if (!isNumber(word))
      return false;
  return count > 1 && !isNumber(text);
}

bool isSplit(const List<Cell> &cells, char delimiter) {
  if (std::ranges::any_of(cells, [&](const Cell &cell) {
        return !cell.isQuoted &&
               ((cell.text.starts_with('"') && contains(drop(cell.text, 1), '"')) ||
                (delimiter == '\t' && holdsSeveralNumbers(cell.text)));
      }))
    return false;
  // Tabs may merely indent or trail the rows of a table with another delimiter.
  return cells.size() > 1 &&
         (delimiter != '\t' || std::ranges::count_if(cells, isFilled) > 1 ||
          std::ranges::find_if(cells, isFilled)->text.find_first_of(",; ") == string_view::npos);
}

/// The candidate that cuts the most of the early rows to one width; of equals, the one that leaves
/// the least text. It must cut the last of them, or most, since a title may hold any.
char findDelimiter(string_view text) {
  char best = RowCursor::anyBlanks;
  std::pair<int64_t, int64_t> bestScore;
  List<Cell> cells;
  bool skipsComments = RowCursor{text}.next(cells); // every row may start with #
  for (char candidate : {'\t', ';', ',', '|'}) {
    List<size_t> widths;
    size_t whole = 0;
    bool lastWasSplit = false;
    int64_t agreeing = 0, words = 0;
    for (RowCursor rows = {text, candidate, skipsComments};
         widths.size() + whole < 100 && rows.next(cells);) {
      if (filledWidth(cells) == 0)
        continue;
      words += std::ranges::count_if(cells, [](const Cell &c) { return !isNumber(c.text); });
      lastWasSplit = isSplit(cells, candidate);
      if (lastWasSplit) {
        widths.add(cells.size());
        agreeing = std::max<int64_t>(agreeing, std::ranges::count(widths, cells.size()));
      }
      whole += !lastWasSplit;
    }
    std::pair score(agreeing, -words);
    bool cuts = widths.size() > whole ||
                (lastWasSplit && (widths.size() > 1 || (whole == 1 && candidate != '\t')));
    if (cuts && score > bestScore) {
      best = candidate;
      bestScore = score;
    }
  }
  return best;
}

/// Removes a mark that groups digits.
bool skipGroupMark(string_view &text, char decimalMark) {
  return skip(text, decimalMark == '.' ? "," : ".") || skip(text, " ") || skip(text, "'") ||
         skip(text, noBreakSpace) || skip(text, narrowSpace) || skip(text, "\xe2\x80\x99");
}

string_view nextDigits(string_view &text) {
  string_view digits = take(text, std::ranges::find_if_not(text, isDigit) - text.begin());
  text.remove_prefix(digits.size());
  return digits;
}

} // namespace

bool RowCursor::next(List<Cell> &cells) {
  auto skipPadding = [&] {
    while (!rest.empty() && (rest[0] == ' ' || (rest[0] == '\t' && delimiter != '\t')))
      rest.remove_prefix(1);
  };
  auto endsCell = [&](char c) {
    return c == delimiter || isLineEnd(c) || (c == '\t' && delimiter == anyBlanks);
  };
  for (skipPadding(); skipsComments && isComment(rest); skipPadding()) {
    ++linesRead;
    if (rest.size() > 1 && isDigit(rest[1]))
      numberedComment = linesRead;
    skipLine(rest);
  }
  if (rest.empty())
    return false;
  line = ++linesRead;
  cells.clear();
  while (true) {
    size_t close = 0;
    if (rest.starts_with('"')) {
      for (close = rest.find('"', 1);
           close != string_view::npos && drop(rest, close).starts_with("\"\"");)
        close = rest.find('"', close + 2);
      sawOpenQuote |= close == string_view::npos;
      close = std::min(close, rest.size() - 1);
      linesRead += std::ranges::count(take(rest, close), '\n');
    }
    size_t length = std::find_if(rest.begin() + close, rest.end(), endsCell) - rest.begin();
    string_view text = trimCell(take(rest, length));
    bool isQuoted = close > 0 && text.size() == close + 1;
    cells.add({isQuoted ? drop(take(text, close), 1) : text, isQuoted});
    rest.remove_prefix(length);
    if (delimiter == anyBlanks)
      skipPadding();
    if (rest.empty() || isLineEnd(rest[0]))
      break;
    rest.remove_prefix(delimiter != anyBlanks);
    skipPadding();
  }
  skipLine(rest);
  return true;
}

bool openTable(Source &source, Block &storage, RowCursor &rows) {
  string_view text;
  if (!source.readRest(0, storage, text))
    return false;
  if ((text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) &&
      !decodeUtf16(source.report, storage, text))
    return false;
  skip(text, "\xef\xbb\xbf");
  text = take(text, text.find_last_not_of('\x1a') + 1); // the end-of-file mark of DOS
  if (text.size() > 5 && text.starts_with("sep=") && isLineEnd(text[5]) && text[4] != '"') {
    rows = {.rest = text, .delimiter = text[4], .linesRead = 1};
    skipLine(rows.rest);
  } else {
    rows = {text, findDelimiter(text)};
  }
  return true;
}

size_t filledWidth(const List<Cell> &cells) {
  size_t width = cells.size();
  while (width > 0 && !isFilled(cells[width - 1]))
    --width;
  return width;
}

bool needsApostrophe(string_view text) {
  text = drop(text, text.find_first_not_of('\''));
  return take(text, 1).find_first_of("\t\r") == 0 || take(trim(text), 1).find_first_of("=+-@") == 0;
}

bool isSpreadsheetError(string_view text) {
  return text.starts_with('#') &&
         (text.ends_with('!') || text.ends_with('?') || (text.size() > 2 && text.ends_with("##")));
}

bool isNumberWith(string_view text, char decimalMark) {
  double unused;
  return parseCell(text, decimalMark, Scalar::Float64, &unused) != Parsed::Malformed;
}

bool isNumber(string_view text) { return isNumberWith(text, '.') || isNumberWith(text, ','); }

bool isMissing(string_view text) {
  // In just these cases, as in pandas: Na is sodium.
  constexpr string_view words[] = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", "None"};
  return text.empty() || (!isDigit(text[0]) && std::ranges::count(words, trim(text)) > 0);
}

Parsed parseCell(string_view text, char decimalMark, Scalar scalar, void *out) {
  text = trimCell(text);
  if (!text.empty() && !isDigit(text[0]) && isOneOf(text, {"true", "false"}))
    text = sameWord(text, "true") ? "1" : "0";
  char plain[400];
  if (text.size() > sizeof plain)
    return Parsed::Malformed;
  char *next = plain;
  if (skip(text, "-") || skip(text, minusSign))
    *next++ = '-';
  else if (skip(text, "+"))
    *next++ = '+';
  string_view lead = nextDigits(text);
  next = std::ranges::copy(lead, next).out;
  while (skipGroupMark(text, decimalMark)) {
    string_view group = nextDigits(text);
    if (lead.empty() || lead.size() > 3 || lead[0] == '0' || group.size() != 3)
      return Parsed::Malformed;
    next = std::ranges::copy(group, next).out;
  }
  if (decimalMark == ',' && skip(text, ","))
    *next++ = '.';
  next = std::ranges::copy(text, next).out;
  return parseScalar({plain, next}, scalar, out);
}

} // namespace dslc::formats

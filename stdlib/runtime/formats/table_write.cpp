#include "stdlib/runtime/formats/string_leaves.h"
#include "stdlib/runtime/formats/table_headings.h"
#include "stdlib/runtime/formats/writers.h"

namespace dslc::formats {
namespace {

/// Always in quotes, as a spreadsheet may split at another delimiter than ours.
void printString(Text &out, string_view text) {
  out.append(needsApostrophe(text) ? "\"'" : "\"");
  for (size_t index = 0; index < text.size(); ++index) {
    out.append(text[index]);
    if (text[index] == '"')
      out.append('"');
  }
  out.append('"');
}

/// How many leading axes count rows; the others count columns.
int rowRank(const Array &array) {
  if (!array.name.empty())
    return array.gridRank;
  if (array.layout == Array::Tensor || array.shape.rank == 1)
    return array.shape.rank > 0;
  return array.valueShape().rank > 0 ? array.gridRank : array.gridRank - 1;
}

} // namespace

bool writeTable(Output &out, std::span<const Array> arrays, char delimiter) {
  Text text;
  bool startsRow = true;
  auto nextCell = [&]() -> Text & {
    return std::exchange(startsRow, false) ? text : text.append(delimiter);
  };
  auto endRow = [&] {
    text.append('\n');
    startsRow = true;
  };

  if (!arrays[0].name.empty()) {
    for (const Array &array : arrays)
      for (int64_t column = 0; column < array.valueShape().count(); ++column)
        nextCell().append(columnName(array.name, array.valueShape(), column).view());
    endRow();
  }
  int64_t rows = arrays[0].shape.first(rowRank(arrays[0])).count();
  for (int64_t row = 0; row < rows; ++row) {
    for (const Array &array : arrays) {
      int64_t columns = array.shape.from(rowRank(array)).count();
      for (int64_t index = row * columns; index < (row + 1) * columns; ++index) {
        if (array.scalar == Scalar::String)
          printString(nextCell(), stringAt(array.data, index));
        else
          printScalar(nextCell(), array.scalar,
                      static_cast<const char *>(array.data) + index * sizeOf(array.scalar));
      }
    }
    endRow();
    if (text.size() > 1 << 16 && !out.write(std::exchange(text, Text()).view()))
      return false;
  }
  return out.write(text.view());
}

} // namespace dslc::formats

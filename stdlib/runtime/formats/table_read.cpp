// Reads the cells of a table, once its layout is known.
#include "stdlib/runtime/formats/matching.h"
#include "stdlib/runtime/formats/readers.h"
#include "stdlib/runtime/formats/string_leaves.h"
#include "stdlib/runtime/formats/table_layout.h"

#include <algorithm>

namespace dslc::formats {
namespace {

class Table : public TableLayout {
public:
  explicit Table(Report &report) : TableLayout(report) {}

  /// Calls `visit` with each row of data in `row`.
  template <typename Visit> bool forEachRow(Visit visit) {
    for (RowCursor rows = start; nextRow(rows, row);) {
      line = rows.line;
      if (!visit())
        return false;
    }
    return true;
  }

  /// The first cell that can be read with only one mark decides. One that disagrees with it is
  /// found when it is read.
  bool findDecimalMark() {
    Witness unclearPoint, unclearComma;
    bool isUnclear = forEachRow([&] {
      for (size_t column = 0; column < row.size(); ++column) {
        string_view text = row[column].text;
        if (typeOf(column) == Scalar::String || text.find_first_of(".,") == string_view::npos)
          continue;
        bool withPoint = isNumberWith(text, '.'), withComma = isNumberWith(text, ',');
        if (withPoint != withComma) {
          decimalMark = withComma ? ',' : '.';
          return false;
        }
        Witness &witness = contains(text, ',') ? unclearComma : unclearPoint;
        if (withPoint && !witness.line)
          witness = {text, line};
      }
      return true;
    });
    bool hasSemicolons = start.delimiter == ';';
    if (isUnclear && unclearComma.line) {
      decimalMark = ',';
      if (!hasSemicolons || unclearPoint.line)
        return report.fail("has %s on line %" PRId64 ", where the comma may mark decimals or "
                           "thousands; save it with decimal points and no thousands separators",
                           quoted(unclearComma.text).str(), unclearComma.line);
    } else if (isUnclear && unclearPoint.line && hasSemicolons) {
      report.warn("has %s on line %" PRId64
                  ", where the point is taken to mark decimals, not thousands",
                  quoted(unclearPoint.text).str(), unclearPoint.line);
    }
    return true;
  }

  bool readCell(size_t column, Scalar scalar, Value &value, void *out) {
    Cell cell = column < row.size() ? row[column] : Cell();
    if (scalar == Scalar::String) {
      Text text;
      bool isGuarded = cell.isQuoted && cell.text.starts_with('\'') && needsApostrophe(cell.text);
      for (size_t index = isGuarded; index < cell.text.size(); ++index) {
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
    return parsed == Parsed::Ok ||
           failNotANumber(cell.text, line, column,
                          !isNumber(cell.text) ? ""
                          : decimalMark == '.' ? " with a decimal point, as other cells have"
                                               : " with a decimal comma, as other cells have");
  }

private:
  /// The first cell that reads differently with each mark.
  struct Witness {
    string_view text;
    int64_t line = 0;
  };

  List<Cell> row;
  int64_t line = 0;
  char decimalMark = '.';
};

/// The shape of a member within one row. The headings give the extents that its type leaves open.
bool findMemberShapes(Table &table, const Type &type, uint64_t fileBytes, List<Shape> &shapes) {
  List<Text> firstNames;
  for (const LeafType &leaf : type.leaves) {
    Shape shape = withDynamicAs(1, shapes.add(leaf.shape.from(type.isSequence)));
    if (leaf.shape.first(leaf.outerRank).from(type.isSequence).isDynamic() || shape.count() < 0 ||
        uint64_t(shape.count()) > fileBytes)
      return table.report.fail("is a table, which cannot hold the member \"%s\"; use an .npz",
                               leaf.member.str());
    if (shape.count() > 0)
      firstNames.add(columnName(leaf.member.view(), shape, 0));
  }
  if (std::ranges::none_of(shapes, &Shape::isDynamic))
    return true;
  const List<Cell> *headings = table.headingsWith(firstNames);
  for (size_t index = 0; index < shapes.size(); ++index) {
    string_view member = type.leaves[index].member.view();
    if (!headings && shapes[index].isDynamic())
      return table.report.fail("needs a header that names every member, since the size of \"%s\" "
                               "comes from headings such as \"%s\"",
                               type.leaves[index].member.str(),
                               columnName(member, withDynamicAs(1, shapes[index]), 0).str());
    if (headings)
      shapes[index] = shapeInHeadings(*headings, member, shapes[index]);
    if (shapes[index].count() < 0 || uint64_t(shapes[index].count()) > fileBytes)
      return table.report.fail("lacks some of the columns of \"%s\"",
                               type.leaves[index].member.str());
  }
  return true;
}

} // namespace

bool readTable(Reading &reading, Source &source) {
  Table table(reading.report);
  const LeafType *type = reading.type;
  Scalar scalar = type ? type->scalar : Scalar::Float64;
  int64_t wanted = type && type->shape.rank > 0 ? type->shape.from(1).count() : -1;
  if (!table.open(source) ||
      !table.findArray(scalar, wanted, type && !type->shape.startsDynamic()) ||
      !table.findDecimalMark())
    return false;

  Header &header = reading.header;
  header.scalar = scalar;
  header.axes = Header::Table;
  auto columns = int64_t(table.endColumn - table.firstColumn);
  header.shape = {columns == 1 ? 1 : 2, {table.rowCount, columns}};
  header.gridRank = header.shape.rank;
  bool takesAnyWidth = type && type->shape.rank > 1 && wanted < 0;
  if (table.rowCount == 0 && wanted != columns && !takesAnyWidth)
    return reading.report.fail("holds text, but no table of numbers");
  if (table.firstColumn > 0 && wanted == int64_t(table.endColumn))
    return reading.report.fail("has %" PRId64 " column%s beside its row labels, expected %" PRId64
                               "; if those are data, give them a heading",
                               columns, columns == 1 ? "" : "s", wanted);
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
  List<Shape> shapes;
  if (!findMemberShapes(table, type, source.size(), shapes))
    return false;
  List<Text> names;
  List<Scalar> scalars;
  for (size_t index = 0; index < type.leaves.size(); ++index) {
    const LeafType &leaf = type.leaves[index];
    const Shape &shape = shapes[index];
    for (int64_t component = 0; component < shape.count(); ++component) {
      names.add(columnName(leaf.member.view(), shape, component));
      scalars.add(leaf.scalar);
    }
  }

  List<size_t> columns;
  if (!table.findMembers(names, scalars, columns) || !table.findDecimalMark())
    return false;
  int64_t length = type.isSequence ? type.leaves[0].shape[0] : 1;
  if (length != dynamicExtent && length != table.rowCount)
    return report.fail("has %" PRId64 " rows, expected %" PRId64, table.rowCount, length);

  List<uint8_t *> next;
  for (size_t index = 0; index < type.leaves.size(); ++index) {
    const LeafType &leaf = type.leaves[index];
    Shape shape = Shape{type.isSequence, {table.rowCount}}.then(shapes[index]);
    Block &block = value.storage.add();
    if (!block.allocate(shape.count() * sizeOf(leaf.scalar)))
      return report.outOfMemory(shape.count() * sizeOf(leaf.scalar));
    value.leaves.add({leaf.scalar, shape, next.add(block.data())});
  }
  return table.forEachRow([&] {
    const size_t *column = columns.begin();
    for (size_t index = 0; index < type.leaves.size(); ++index) {
      const LeafType &leaf = type.leaves[index];
      for (int64_t left = shapes[index].count(); left > 0;
           --left, next[index] += sizeOf(leaf.scalar))
        if (!table.readCell(*column++, leaf.scalar, value, next[index]))
          return false;
    }
    return true;
  });
}

} // namespace dslc::formats

// ITK's linear transforms, as text or in MATLAB's old binary form. They act on points in LPS.
#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/structs.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace dslc::formats {
namespace {

struct Entry {
  Text name; // such as AffineTransform_double_3_3
  List<double> parameters, fixed;
};

/// What precedes each array of a MATLAB file of level 4.
struct ArrayHeader {
  int32_t type, rows, columns, isComplex, nameBytes;

  static constexpr int32_t doubles = 0, singles = 10;
};

bool startsWithArray(string_view bytes, ArrayHeader &array) {
  if (bytes.size() < sizeof array)
    return false;
  std::memcpy(&array, bytes.data(), sizeof array);
  return (array.type == ArrayHeader::doubles || array.type == ArrayHeader::singles) &&
         array.rows >= 0 && array.columns == 1 && !array.isComplex && array.nameBytes > 0;
}

bool parseBinary(Report &report, string_view bytes, List<Entry> &entries) {
  for (ArrayHeader array; !bytes.empty();) {
    if (!startsWithArray(bytes, array))
      return report.fail("is truncated or corrupt: an array of it has no proper header");
    Scalar scalar = array.type == ArrayHeader::doubles ? Scalar::Float64 : Scalar::Float32;
    size_t dataAt = sizeof array + array.nameBytes, end = dataAt + array.rows * sizeOf(scalar);
    if (end > bytes.size())
      return report.fail("is truncated: it ends within an array");
    string_view name = take(drop(bytes, sizeof array), array.nameBytes - 1);
    List<double> &numbers = name == "fixed" && !entries.empty()
                                ? entries.back().fixed
                                : entries.add({Text(name)}).parameters;
    numbers.resize(array.rows);
    convert(scalar, bytes.data() + dataAt, Scalar::Float64, numbers.data(), array.rows);
    bytes = drop(bytes, end);
  }
  return true;
}

bool parseText(Report &report, string_view text, List<Entry> &entries) {
  text = drop(text, text.find('#')); // past any byte-order mark
  for (string_view line; !(line = nextWord(text, "\r\n")).empty();) {
    line = trim(line);
    if (line.empty() || line[0] == '#')
      continue;
    string_view key = trim(take(line, line.find(':'))), rest = drop(line, line.find(':') + 1);
    if (key == "Transform") {
      entries.add({Text(trim(rest))});
      continue;
    }
    if (entries.empty() || (key != "Parameters" && key != "FixedParameters"))
      return report.fail("has the line %s, which is no part of an ITK transform",
                         quoted(line).str());
    List<double> &numbers = key == "Parameters" ? entries.back().parameters : entries.back().fixed;
    for (string_view word; !(word = nextWord(rest)).empty();)
      if (!parseReal(word, numbers.add()))
        return report.fail("has %s among its parameters", quoted(word).str());
  }
  return true;
}

Geometry turnAbout(int axis, double angle) {
  Geometry turn;
  int a = (axis + 1) % 3, b = (axis + 2) % 3;
  turn.steps[a][a] = turn.steps[b][b] = std::cos(angle);
  turn.steps[a][b] = std::sin(angle);
  turn.steps[b][a] = -std::sin(angle);
  return turn;
}

Geometry turnOfQuaternion(const double *v, double w) {
  Geometry turn;
  for (int a = 0; a < 3; ++a) {
    int b = (a + 1) % 3, c = (a + 2) % 3;
    turn.steps[a][a] = 1 - 2 * (v[b] * v[b] + v[c] * v[c]);
    turn.steps[a][b] = 2 * (v[a] * v[b] + v[c] * w);
    turn.steps[b][a] = 2 * (v[a] * v[b] - v[c] * w);
  }
  return turn;
}

Geometry turnOfVersor(const double *v) {
  return turnOfQuaternion(v, std::sqrt(std::max(1 - v[0] * v[0] - v[1] * v[1] - v[2] * v[2], 0.0)));
}

struct Given {
  int dim;
  const double *p;
  const List<double> &fixed;
};

Geometry fullMatrix(Given given) {
  constexpr double origin[3] = {};
  return Geometry::of(given.dim, origin, given.p);
}

Geometry eulerTurn(Given given) {
  Geometry x = turnAbout(0, given.p[0]), y = turnAbout(1, given.p[1]), z = turnAbout(2, given.p[2]);
  bool isZyx = given.fixed.size() > 3 && given.fixed[3] != 0;
  return isZyx ? z.after(y).after(x) : z.after(x).after(y);
}

Geometry stretch(Given given) {
  Geometry map;
  for (int axis = 0; axis < given.dim; ++axis)
    map.steps[axis][axis] = given.p[axis];
  return map;
}

/// Each takes the point x to matrix (x - centre) + centre + shift. The centre is its fixed part.
struct Kind {
  const char *name;
  int dim, parameters, shiftAt; // negative if it has no shift
  Geometry (*matrix)(Given);
};
constexpr auto unchanged = [](Given) { return Geometry(); };
constexpr auto planeTurn = [](Given given) { return turnAbout(2, given.p[0]); };
constexpr auto versorTurn = [](Given given) { return turnOfVersor(given.p); };
constexpr Kind kinds[] = {
    {"AffineTransform", 2, 6, 4, fullMatrix},
    {"AffineTransform", 3, 12, 9, fullMatrix},
    {"MatrixOffsetTransformBase", 2, 6, 4, fullMatrix},
    {"MatrixOffsetTransformBase", 3, 12, 9, fullMatrix},
    {"Rigid3DTransform", 3, 12, 9, fullMatrix},
    {"Euler3DTransform", 3, 6, 3, eulerTurn},
    {"Euler2DTransform", 2, 3, 1, planeTurn},
    {"Rigid2DTransform", 2, 3, 1, planeTurn},
    {"VersorTransform", 3, 3, -1, versorTurn},
    {"VersorRigid3DTransform", 3, 6, 3, versorTurn},
    {"QuaternionRigidTransform", 3, 7, 4, [](Given g) { return turnOfQuaternion(g.p, g.p[3]); }},
    {"Similarity2DTransform", 2, 4, 2,
     [](Given g) { return Geometry::scaling(g.p[0]).after(turnAbout(2, g.p[1])); }},
    {"Similarity3DTransform", 3, 7, 3,
     [](Given g) { return Geometry::scaling(g.p[6]).after(turnOfVersor(g.p)); }},
    {"ScaleTransform", 2, 2, -1, stretch},
    {"ScaleTransform", 3, 3, -1, stretch},
    {"TranslationTransform", 2, 2, 0, unchanged},
    {"TranslationTransform", 3, 3, 0, unchanged},
    {"IdentityTransform", 2, 0, -1, unchanged},
    {"IdentityTransform", 3, 0, -1, unchanged}};

string_view kindOf(const Entry &entry) {
  return take(entry.name.view(), entry.name.view().find('_'));
}
int dimensionOf(const Entry &entry) {
  return entry.name.empty() ? 0 : entry.name.view().back() - '0';
}

bool mapOf(Report &report, const Entry &entry, int dim, Geometry &map) {
  const Kind *kind = std::ranges::find_if(kinds, [&](const Kind &each) {
    return kindOf(entry) == each.name && dim == each.dim && dimensionOf(entry) == dim;
  });
  if (kind == std::end(kinds))
    return report.fail("holds a transform of the kind %s, which is not read; save it as an "
                       "AffineTransform or as a displacement field",
                       quoted(entry.name.view()).str());
  bool lacksCentre = entry.fixed.size() < size_t(dim) && kind->matrix != unchanged;
  if (entry.parameters.size() != size_t(kind->parameters) || lacksCentre)
    return report.fail("is truncated or corrupt: its %s has %zu parameters and %zu fixed ones",
                       kind->name, entry.parameters.size(), entry.fixed.size());
  Geometry toCentre, back;
  for (int row = 0; row < dim; ++row) {
    toCentre.origin[row] = entry.fixed.size() < size_t(dim) ? 0 : -entry.fixed[row];
    back.origin[row] =
        (kind->shiftAt < 0 ? 0 : entry.parameters[kind->shiftAt + row]) - toCentre.origin[row];
  }
  map = back.after(kind->matrix({dim, entry.parameters.data(), entry.fixed})).after(toCentre);
  return map.isFinite() || report.fail("has a parameter that is not a finite number");
}

Geometry inOtherSpace(const Geometry &map, string_view from, string_view to) {
  return conversion(from, to).after(map).after(conversion(to, from));
}

bool writeArray(Output &out, const char *name, std::span<const double> numbers) {
  ArrayHeader array = {ArrayHeader::doubles, int32_t(numbers.size()), 1, 0,
                       int32_t(std::strlen(name) + 1)};
  return out.write(&array, sizeof array) && out.write(name, array.nameBytes) &&
         out.write(numbers.data(), numbers.size_bytes());
}

void printNumbers(Text &text, const char *key, std::span<const double> numbers) {
  text.append(key);
  for (double number : numbers)
    printReal(text.append(' '), number + 0.0); // with no -0
  text.append('\n');
}

} // namespace

bool isTransformFile(string_view start) {
  if (ArrayHeader array; startsWithArray(start, array))
    return take(drop(start, sizeof array), array.nameBytes).find("Transform") != string_view::npos;
  return take(start, 32).find("#Insight Transform File") != string_view::npos;
}

bool readTransform(Source &source, const Type &type, Value &value) {
  Report &report = source.report;
  Block storage;
  string_view bytes;
  List<Entry> entries;
  ArrayHeader first;
  if (!source.readRest(0, storage, bytes) ||
      !(startsWithArray(bytes, first) ? parseBinary : parseText)(report, bytes, entries))
    return false;
  bool isComposite = !entries.empty() && kindOf(entries[0]) == "CompositeTransform";
  if (entries.size() != 1 && !isComposite)
    return report.fail("holds %zu transforms, where one or a composite is expected",
                       entries.size());
  int dim = dimensionOf(entries[0]);
  if (dim != 2 && dim != 3)
    return report.fail("holds a transform that has neither 2 nor 3 dimensions");
  // The last of a composite is applied first.
  Geometry whole, part;
  for (const Entry &entry : std::span(entries.begin() + isComposite, entries.end())) {
    if (!mapOf(report, entry, dim, part))
      return false;
    whole = whole.after(part);
  }
  double matrix[9], offset[3];
  inOtherSpace(whole, "LPS", settleSpace(report.files, "LPS")).storeIn(dim, offset, matrix);
  return addMember(report, type, value, {2, {dim, dim}}, matrix) &&
         addMember(report, type, value, {1, {dim}}, offset);
}

bool writeTransform(Output &out, std::span<const Array> arrays) {
  const Array &matrix = arrays[0], &offset = arrays[1];
  int64_t dim = offset.shape.count();
  if ((dim != 2 && dim != 3) || matrix.shape != Shape{2, {dim, dim}} ||
      !isFloating(matrix.scalar) || !isFloating(offset.scalar))
    return out.report.fail("cannot hold a matrix of shape %s with an offset of shape %s; it takes "
                           "reals in 2 or 3 dimensions",
                           matrix.shape.text().str(), offset.shape.text().str());
  double numbers[12], *shift = numbers + dim * dim;
  convert(matrix.scalar, matrix.data, Scalar::Float64, numbers, dim * dim);
  convert(offset.scalar, offset.data, Scalar::Float64, shift, dim);
  inOtherSpace(Geometry::of(int(dim), shift, numbers), out.report.files.space, "LPS")
      .storeIn(int(dim), shift, numbers);
  constexpr double zeros[3] = {};
  std::span<const double> parameters(numbers, dim * dim + dim), centre(zeros, dim);
  const char *name = dim == 2 ? "AffineTransform_double_2_2" : "AffineTransform_double_3_3";
  if (hasEnding(out.path, ".mat"))
    return writeArray(out, name, parameters) && writeArray(out, "fixed", centre);
  Text text;
  text.print("#Insight Transform File V1.0\n#Transform 0\nTransform: %s\n", name);
  printNumbers(text, "Parameters:", parameters);
  printNumbers(text, "FixedParameters:", centre);
  return out.write(text.view());
}

} // namespace dslc::formats

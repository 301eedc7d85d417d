#include "stdlib/runtime/formats/nrrd_fields.h"

#include <algorithm>

namespace dslc::formats {
namespace {

struct TypeNames {
  Scalar scalar;
  const char *names[6];
};
constexpr TypeNames typeNames[] = {
    {Scalar::Int8, {"signed char", "int8", "int8_t"}},
    {Scalar::UInt8, {"unsigned char", "uchar", "uint8", "uint8_t"}},
    {Scalar::Int16, {"short", "short int", "signed short", "signed short int", "int16", "int16_t"}},
    {Scalar::UInt16, {"unsigned short", "ushort", "unsigned short int", "uint16", "uint16_t"}},
    {Scalar::Int32, {"int", "signed int", "int32", "int32_t"}},
    {Scalar::UInt32, {"unsigned int", "uint", "uint32", "uint32_t"}},
    {Scalar::Int64,
     {"long long int", "longlong", "long long", "signed long long", "int64", "int64_t"}},
    {Scalar::Int64, {"signed long long int"}},
    {Scalar::UInt64,
     {"unsigned long long int", "ulonglong", "unsigned long long", "uint64", "uint64_t"}},
    {Scalar::Float32, {"float"}},
    {Scalar::Float64, {"double"}}};

/// The fields that bear on the samples or their position.
bool isUsed(string_view name) {
  return isOneOf(
      name, {"dimension", "type",           "encoding",    "endian",          "sizes",
             "kinds",     "spacings",       "axismins",    "axismaxs",        "centerings",
             "space",     "spacedimension", "spaceorigin", "spacedirections", "lineskip",
             "byteskip",  "datafile",       "units",       "spaceunits",      "measurementframe"});
}

bool isIgnored(string_view name) {
  return isOneOf(name, {"content", "number", "blocksize", "min", "max", "oldmin", "oldmax",
                        "thicknesses", "labels", "sampleunits"});
}

} // namespace

bool readLine(Source &source, uint64_t &offset, Text &line, size_t limit) {
  line.clear();
  uint64_t start = offset;
  char buffer[256];
  for (string_view piece; !(piece = source.peek(offset, buffer, sizeof buffer)).empty();) {
    size_t length = std::min(piece.find_first_of("\r\n"), piece.size());
    line.append(take(piece, std::min(length, limit - line.size())));
    offset += length;
    if (length < piece.size()) {
      offset += source.peek(offset, buffer, 2) == "\r\n" ? 2 : 1;
      break;
    }
  }
  return offset > start;
}

bool NrrdFields::addLine(Report &report, string_view line, int number) {
  if (inList) {
    listedFiles.add(Text(trim(line)));
    return true;
  }
  size_t colon = line.find(':');
  if (line.starts_with('#') || trim(line).empty())
    return true;
  Text name;
  for (char c : take(line, colon))
    if (c != ' ')
      name.append(c);
  if (sameWord(name.view(), "centers"))
    name = Text("centerings");
  if (colon == string_view::npos)
    return report.fail("has a malformed NRRD header: line %d, %s, is not a field", number,
                       quoted(line).str());
  bool isKey = drop(line, colon).starts_with(":=");
  if (isKey)
    keys.append(line).append('\n');
  if (isKey || isIgnored(name.view()))
    return true;
  if (!isUsed(name.view())) {
    // A misspelt field must not pass, as the image would silently lie elsewhere.
    return line.find(":=") != string_view::npos ||
           report.fail("has an unknown NRRD field %s on line %d", quoted(take(line, colon)).str(),
                       number);
  }
  string_view value = trim(drop(line, colon + 1)), earlier = (*this)[name.view()];
  if (value.empty())
    return isOneOf(name.view(), {"units", "spaceunits"}) ||
           report.fail("has no value for %s on line %d", quoted(take(line, colon)).str(), number);
  if (!earlier.empty())
    return earlier == value || report.fail("has a second, different %s field on line %d",
                                           quoted(take(line, colon)).str(), number);
  string_view words = value;
  inList = sameWord(name.view(), "datafile") && nextWord(words) == "LIST";
  fields.add({std::move(name), Text(value)});
  return true;
}

bool NrrdFields::read(Source &source) {
  constexpr size_t longestLine = 1 << 16;
  Text line;
  readLine(source, dataOffset, line, longestLine); // the magic
  for (int number = 2; readLine(source, dataOffset, line, longestLine); ++number) {
    endsWithBlankLine = line.empty();
    if (endsWithBlankLine)
      break;
    char last = 0;
    bool isCutOff = source.peek(dataOffset - 1, &last, 1).find_first_of("\r\n") != 0;
    // Only a detached header may end without a line end.
    if (isCutOff && (*this)["datafile"].empty() && !sameWord(take(line.view(), 4), "data"))
      break;
    if (!addLine(source.report, line.view(), number))
      return false;
  }
  return endsWithBlankLine || !(*this)["datafile"].empty() ||
         source.report.fail("is truncated: it ends inside its header, and names no data file");
}

string_view NrrdFields::operator[](string_view name) const {
  for (const Field &field : fields)
    if (sameWord(field.name.view(), name))
      return field.value.view();
  return {};
}

string_view standardNumber(string_view word) {
  bool isNegative = word.starts_with('-');
  string_view rest = drop(word, isNegative || word.starts_with('+'));
  if (rest.starts_with("1.#INF"))
    return isNegative ? "-inf" : "inf";
  for (string_view start : {"1.#IND", "1.#QNAN", "1.#SNAN", "nan("})
    if (rest.starts_with(start))
      return "nan";
  return word;
}

bool findNrrdType(string_view name, Scalar &scalar) {
  for (const TypeNames &type : typeNames) {
    scalar = type.scalar;
    for (const char *candidate : type.names)
      if (candidate && sameWord(name, candidate))
        return true;
  }
  return false;
}

const char *nrrdNameOfType(Scalar scalar) {
  for (const TypeNames &type : typeNames)
    if (type.scalar == scalar)
      return type.names[0];
  return "unsigned char"; // a bool
}

} // namespace dslc::formats

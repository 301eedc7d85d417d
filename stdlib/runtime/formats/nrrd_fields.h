// The text of a NRRD header, split into fields.
#pragma once

#include "stdlib/runtime/formats/source.h"
#include "stdlib/runtime/formats/spelling.h"

namespace dslc::formats {

class NrrdFields {
public:
  [[nodiscard]] bool read(Source &source);

  /// `name` is in lower case with no spaces, as "spaceorigin". Empty if there is no such field.
  string_view operator[](string_view name) const;

  List<Text> listedFiles;  // the lines after `data file: LIST`
  Text keys;               // the key/value pairs, a line each
  uint64_t dataOffset = 0; // just past the header
  bool endsWithBlankLine = false;

private:
  struct Field {
    Text name, value;
  };

  bool addLine(Report &report, string_view line, int number);

  List<Field> fields;
  bool inList = false;
};

/// NRRD's named spaces all have three dimensions, so a 2-D image names its own with this key.
constexpr string_view planeSpaceKey = "plane_space:=";

/// Moves `offset` past the next line end, and gives the line's first `limit` bytes.
bool readLine(Source &source, uint64_t &offset, Text &line, size_t limit);

/// The word, or "inf" or "nan" for the ways in which Windows prints those.
string_view standardNumber(string_view word);

bool findNrrdType(string_view name, Scalar &scalar);
const char *nrrdNameOfType(Scalar scalar);

} // namespace dslc::formats

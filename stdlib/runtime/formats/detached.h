// The data files of a header that does not hold its samples.
#pragma once

#include "stdlib/runtime/formats/array.h"
#include "stdlib/runtime/formats/output.h"
#include "stdlib/runtime/formats/source.h"

namespace dslc::formats {

/// Names such as `im.%03d 1 40 1`. The pattern comes from the file, so printf must never see it.
struct NumberedNames {
  string_view before, after;
  int64_t width = 0, first = 0, step = 0, count = 0;
  bool padsWithZeros = false;

  bool parse(string_view text);
  Text operator[](int64_t index) const;
};

/// Calls `visit` with the file that a header names. Messages name both.
template <typename Visit>
bool withDataFile(Report &report, string_view headerPath, string_view name, Visit visit) {
  Text path(name.starts_with('/') ? "" : take(headerPath, headerPath.rfind('/') + 1));
  Text subject(report.subject.view());
  Source data(report);
  if (!data.openDataFile(path.append(name).str()))
    return false;
  report.subject.print(" (data file \"%s\")", path.str());
  bool succeeded = visit(data);
  report.subject = std::move(subject);
  return succeeded;
}

/// The data file beside a header that is written.
Text dataPathOf(string_view headerPath);
/// Ends the header's last line with the name of that file, and writes both.
[[nodiscard]] bool writeDetached(Output &out, Text &header, const Array &array);

} // namespace dslc::formats

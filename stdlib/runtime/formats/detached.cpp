#include "stdlib/runtime/formats/detached.h"

namespace dslc::formats {

bool NumberedNames::parse(string_view text) {
  string_view pattern = nextWord(text);
  size_t percent = pattern.find('%');
  before = take(pattern, percent);
  string_view rest = drop(drop(pattern, percent), 1);
  string_view digits = take(rest, rest.find_first_not_of("0123456789"));
  rest = drop(rest, digits.size());
  after = drop(rest, 1);
  padsWithZeros = digits.starts_with('0');
  int64_t last = 0;
  if (take(rest, 1).find_first_of("diu") != 0 || digits.size() > 3 ||
      (!digits.empty() && !parseInteger(digits, width)))
    return false;
  for (int64_t *number : {&first, &last, &step})
    if (!parseInteger(nextWord(text), *number) || *number != int32_t(*number))
      return false;
  count = step == 0 ? 0 : (last - first) / step + 1;
  return count > 0;
}

Text NumberedNames::operator[](int64_t index) const {
  Text name(before);
  name.print(padsWithZeros ? "%0*" PRId64 : "%*" PRId64, int(width), first + index * step);
  name.append(after);
  return name;
}

Text dataPathOf(string_view headerPath) {
  return std::move(Text(take(headerPath, headerPath.rfind('.'))).append(".raw"));
}

bool writeDetached(Output &out, Text &header, const Array &array) {
  Text dataPath = dataPathOf(out.path);
  string_view name = drop(dataPath.view(), dataPath.view().rfind('/') + 1);
  if (name.find_first_of("\r\n%") != string_view::npos)
    return out.report.fail("cannot name its data file in a header; leave out %% and line ends");
  Output data(out.outputs, dataPath.str());
  header.append("./").append(name).append('\n');
  return out.write(header.view()) && data.open() && data.write(array.data, array.bytes()) &&
         data.close();
}

} // namespace dslc::formats

#include "stdlib/runtime/formats/report.h"

namespace dslc::formats {
namespace {

void appendPrintable(Text &out, std::string_view text) {
  for (char c : text)
    out.append(uint8_t(c) < ' ' || c == '\x7f' ? '?' : c);
}

[[gnu::format(printf, 2, 0)]] Text compose(const Text &subject, const char *format,
                                           va_list arguments) {
  Text raw(subject.view()), message;
  raw.append(' ').printList(format, arguments);
  appendPrintable(message, raw.view());
  return message;
}

} // namespace

Report::Report(Files &files, const char *noun, const char *path) : files(files) {
  subject.print("%s \"%s\"", noun, path);
}

bool Report::fail(const char *format, ...) {
  if (failed())
    return false;
  va_list arguments;
  va_start(arguments, format);
  files.error = compose(subject, format, arguments);
  va_end(arguments);
  return false;
}

void Report::warn(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  files.warnings.add(compose(subject, format, arguments));
  va_end(arguments);
}

bool Report::outOfMemory(uint64_t bytes) {
  return fail("needs %" PRIu64 " MB, which is more memory than is available", (bytes >> 20) + 1);
}

Text quoted(std::string_view text) {
  constexpr size_t longest = 60;
  Text result("\"");
  appendPrintable(result, {text.data(), text.size() < longest ? text.size() : longest});
  result.append(text.size() > longest ? "...\"" : "\"");
  return result;
}

} // namespace dslc::formats

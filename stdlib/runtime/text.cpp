// The text of `print` and of faults.
#include "stdlib/runtime/context.h"
#include "stdlib/runtime/plain_locale.h"

#include <cinttypes>

namespace {

template <typename Number>
void writeNumber(dsl_context *context, int32_t channel, const char *format, Number number) {
  dslc::runtime::PlainLocale locale;
  char text[32];
  dsl_write_text(context, channel, text, std::snprintf(text, sizeof text, format, number));
}

} // namespace

void dsl_write_text(dsl_context *context, int32_t channel, const char *bytes, int64_t length) {
  if (channel == DSL_FAULT)
    context->addToFault({bytes, size_t(length)});
  else if (context->run.observer)
    context->run.observer->print({bytes, size_t(length)});
  else
    std::fwrite(bytes, 1, length, context->run.printTo ? context->run.printTo : stdout);
}

void dsl_write_bool(dsl_context *context, int32_t channel, bool value) {
  std::string_view text = value ? "true" : "false";
  dsl_write_text(context, channel, text.data(), int64_t(text.size()));
}

void dsl_write_signed(dsl_context *context, int32_t channel, int64_t value) {
  writeNumber(context, channel, "%" PRId64, value);
}

void dsl_write_unsigned(dsl_context *context, int32_t channel, uint64_t value) {
  writeNumber(context, channel, "%" PRIu64, value);
}

void dsl_write_float32(dsl_context *context, int32_t channel, float value) {
  writeNumber(context, channel, "%.9g", double(value));
}

void dsl_write_float64(dsl_context *context, int32_t channel, double value) {
  writeNumber(context, channel, "%.17g", value);
}

/* As much of the runtime as a program needs that only prints. */
#include "stdlib/runtime/abi.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) { return dsl_this_program.run(NULL); }

void *dsl_alloc(dsl_context *context, int64_t bytes) {
  return aligned_alloc(64, (bytes / 64 + 1) * 64);
}
void dsl_free(dsl_context *context, void *block) { free(block); }

void dsl_write_text(dsl_context *context, int32_t channel, const char *bytes, int64_t length) {
  fwrite(bytes, 1, length, stdout);
}
void dsl_write_bool(dsl_context *context, int32_t channel, bool value) {
  fputs(value ? "true" : "false", stdout);
}
void dsl_write_signed(dsl_context *context, int32_t channel, int64_t value) {
  printf("%" PRId64, value);
}
void dsl_write_unsigned(dsl_context *context, int32_t channel, uint64_t value) {
  printf("%" PRIu64, value);
}
void dsl_write_float32(dsl_context *context, int32_t channel, float value) {
  printf("%.9g", value);
}
void dsl_write_float64(dsl_context *context, int32_t channel, double value) {
  printf("%.17g", value);
}

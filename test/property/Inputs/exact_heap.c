/* Stands in for the runtime's heap, with blocks of just the size asked for. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Blocks end with the run, so one that a fault leaves behind is no leak. */
const char *__asan_default_options(void) { return "detect_leaks=0:exitcode=2"; }

void *__wrap_dsl_alloc(void *context, int64_t bytes) {
  void *block = NULL;
  return bytes >= 0 && posix_memalign(&block, 64, bytes) == 0 ? block : NULL;
}

void __wrap_dsl_free(void *context, void *block) { free(block); }

void *__wrap_dsl_grow(void *context, void *block, int64_t used, int64_t bytes) {
  void *larger = __wrap_dsl_alloc(context, bytes);
  if (larger && block) {
    memcpy(larger, block, used);
    free(block);
  }
  return larger;
}

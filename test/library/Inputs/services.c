/* Uses the runtime's heap and threads as compiled code does. */
#include "stdlib/runtime/library/library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (printf("line %d\n", __LINE__), exit(1)))

enum { COUNT = 5000 };
static unsigned char *blocks[COUNT];
static int visits[COUNT];

static int64_t size_of(int32_t element) { return (int64_t)element * element % 50021; }

static int32_t fill(dsl_context *context, const void *captures, void *workspace, int32_t begin,
                    int32_t end) {
  (void)captures;
  REQUIRE((uintptr_t)workspace % 64 == 0);
  for (int32_t i = begin; i < end; ++i) {
    int64_t half = size_of(i) / 2;
    unsigned char *block = memset(dsl_alloc(context, half), i, half);
    blocks[i] = dsl_grow(context, block, half, size_of(i));
    REQUIRE((uintptr_t)blocks[i] % 64 == 0);
    memset(blocks[i] + half, i, size_of(i) - half);
    ++visits[i];
  }
  return 0;
}

/* In reverse, so that most blocks are freed by a thread that did not allocate them. */
static int32_t check_and_free(dsl_context *context, const void *captures, void *workspace,
                              int32_t begin, int32_t end) {
  (void)captures, (void)workspace;
  for (int32_t i = COUNT - end; i < COUNT - begin; ++i) {
    for (int64_t at = 0; at < size_of(i); at += 13)
      REQUIRE(blocks[i][at] == (unsigned char)i);
    dsl_free(context, blocks[i]);
  }
  return 0;
}

static int32_t fail_from(dsl_context *context, const void *first, void *workspace, int32_t begin,
                         int32_t end) {
  (void)workspace;
  for (int32_t i = begin; i < end; ++i)
    if (i >= *(const int32_t *)first) {
      dsl_write_signed(context, DSL_FAULT, i);
      return 1;
    }
  return 0;
}

static void test_heap_and_threads(dsl_context *context) {
  void *workspace = dsl_alloc(context, 100);
  REQUIRE(dsl_alloc(context, 0) && !dsl_alloc(context, -1) && !dsl_alloc(context, INT64_MAX));
  for (int round = 1; round <= 3; ++round) {
    REQUIRE(dsl_parallel(context, fill, NULL, COUNT, workspace, 100) == 0);
    REQUIRE(dsl_parallel(context, check_and_free, NULL, COUNT, workspace, 100) == 0);
    for (int i = 0; i < COUNT; ++i)
      REQUIRE(visits[i] == round);
  }
  REQUIRE(dsl_string_from_bytes(context, "same", 4) == dsl_string_from_bytes(context, "same!", 4));
}

static void test_lowest_fault_is_reported(void) {
  for (int32_t first = 0; first < COUNT; first += 37) {
    dsl_call call;
    dsl_context *context = dsl_begin(&call, "");
    REQUIRE(dsl_end(context, dsl_parallel(context, fail_from, &first, COUNT, NULL, 0)) == 1);
    REQUIRE(atoi(dsl_last_error()) == first);
  }
}

int main(void) {
  dsl_call call;
  dsl_set_threads(4);
  dsl_context *context = dsl_begin(&call, "");
  test_heap_and_threads(context);
  REQUIRE(dsl_end(context, 0) == 0);
  test_lowest_fault_is_reported();
  puts("all agree");
  return 0;
}

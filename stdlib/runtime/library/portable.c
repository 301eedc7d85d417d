/* Pieces of C for generated source. A piece starts at a line that names it, and is copied only if
 * later text uses that name, so each must come after those that it uses.
 *
 * These stand in for the runtime in the C source of functions: no threads, and only the C library.
 */

/* piece dsl_string */
typedef struct dsl_string {
  int64_t length;
  const char *bytes;
} dsl_string;

/* piece dsl_block */
typedef struct dsl_block {
  void *allocation;
  struct dsl_block *older, *newer;
  int64_t capacity;
} dsl_block;

/* piece dsl_context dsl_call */
typedef struct dsl_context {
  struct dsl_block *newest; /* the heap blocks of this call */
  size_t message_length;
  bool out_of_memory;
} dsl_context, dsl_call;

/* piece dsl_message */
#if defined(__GNUC__) && (defined(__unix__) || defined(__APPLE__) || defined(_WIN32))
static __thread char dsl_message[256];
#elif defined(_MSC_VER)
static __declspec(thread) char dsl_message[256];
#else
static char dsl_message[256];
#endif

/* piece dsl_last_error */
static const char *dsl_last_error(void) { return dsl_message; }

/* piece dsl_set_threads */
static void dsl_set_threads(int count) { (void)count; }

/* piece DSL_PRINT DSL_FAULT */
enum { DSL_PRINT, DSL_FAULT };

/* piece dsl_add_to_message */
static void dsl_add_to_message(dsl_context *context, const char *bytes, int64_t length) {
  for (; length > 0 && context->message_length + 1 < sizeof dsl_message; --length)
    dsl_message[context->message_length++] = *bytes++;
  dsl_message[context->message_length] = '\0';
}

/* piece dsl_write_text if DSL_PRINT */
static void dsl_write_text(dsl_context *context, int32_t channel, const char *bytes,
                           int64_t length) {
  if (channel == DSL_FAULT)
    dsl_add_to_message(context, bytes, length);
  else
    fwrite(bytes, 1, (size_t)length, stdout);
}

/* piece dsl_write_text unless DSL_PRINT */
static void dsl_write_text(dsl_context *context, int32_t channel, const char *bytes,
                           int64_t length) {
  (void)channel;
  dsl_add_to_message(context, bytes, length);
}

/* piece dsl_write_bool */
static void dsl_write_bool(dsl_context *context, int32_t channel, bool value) {
  dsl_write_text(context, channel, value ? "true" : "false", value ? 4 : 5);
}

/* piece dsl_write_unsigned */
static void dsl_write_unsigned(dsl_context *context, int32_t channel, uint64_t value) {
  char digits[20];
  int first = 20;
  do
    digits[--first] = (char)('0' + value % 10);
  while ((value /= 10) != 0);
  dsl_write_text(context, channel, digits + first, 20 - first);
}

/* piece dsl_write_signed */
static void dsl_write_signed(dsl_context *context, int32_t channel, int64_t value) {
  dsl_write_text(context, channel, "-", value < 0);
  dsl_write_unsigned(context, channel, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

/* piece dsl_write_real */
static void dsl_write_real(dsl_context *context, int32_t channel, int digits, double value) {
  char text[48];
  size_t whole, point;
  snprintf(text, sizeof text, "%.*g", digits, value);
  /* The host's locale chooses the decimal point, which may take several bytes. */
  whole = strspn(text, "+-0123456789aefin");
  point = strcspn(text + whole, "0123456789");
  dsl_write_text(context, channel, text, (int64_t)whole);
  dsl_write_text(context, channel, ".", point > 0);
  dsl_write_text(context, channel, text + whole + point, (int64_t)strlen(text + whole + point));
}

/* piece dsl_write_float32 */
static void dsl_write_float32(dsl_context *context, int32_t channel, float value) {
  dsl_write_real(context, channel, 9, (double)value);
}

/* piece dsl_write_float64 */
static void dsl_write_float64(dsl_context *context, int32_t channel, double value) {
  dsl_write_real(context, channel, 17, value);
}

/* piece dsl_free */
static void dsl_free(dsl_context *context, void *data) {
  if (data) {
    dsl_block *block = (dsl_block *)data - 1;
    if (block->older)
      block->older->newer = block->newer;
    *(block->newer ? &block->newer->older : &context->newest) = block->older;
    free(block->allocation);
  }
}

/* piece dsl_alloc */
static void *dsl_alloc(dsl_context *context, int64_t bytes) {
  char *allocation, *data;
  dsl_block *block;
  if (bytes < 0 || (uint64_t)bytes > SIZE_MAX / 4)
    return NULL;
  allocation = (char *)malloc(sizeof(dsl_block) + (size_t)bytes + 64);
  if (!allocation)
    return NULL;
  data = allocation + sizeof(dsl_block);
  data += (0 - (uintptr_t)data) % 64;
  block = (dsl_block *)(void *)data - 1;
  block->allocation = allocation;
  block->older = context->newest;
  block->newer = NULL;
  block->capacity = bytes;
  if (block->older)
    block->older->newer = block;
  context->newest = block;
  return data;
}

/* piece dsl_grow */
static void *dsl_grow(dsl_context *context, void *data, int64_t used, int64_t bytes) {
  int64_t capacity = data ? ((dsl_block *)data - 1)->capacity : 0;
  void *larger;
  if (!data || bytes < 0)
    return dsl_alloc(context, bytes);
  if (bytes <= capacity)
    return data;
  larger = dsl_alloc(context, bytes > 2 * capacity ? bytes : 2 * capacity);
  if (larger) {
    memcpy(larger, data, (size_t)used);
    dsl_free(context, data);
  }
  return larger;
}

/* piece dsl_string_from_bytes */
static const dsl_string *dsl_string_from_bytes(dsl_context *context, const void *bytes,
                                               int32_t length) {
  static const dsl_string empty = {0, ""};
  dsl_string *string = (dsl_string *)dsl_alloc(context, (int64_t)sizeof(dsl_string) + length + 1);
  char *copy;
  if (!string) {
    context->out_of_memory = true;
    return &empty;
  }
  copy = (char *)(string + 1);
  if (length > 0)
    memcpy(copy, bytes, (size_t)length);
  copy[length] = '\0';
  string->length = length;
  string->bytes = copy;
  return string;
}

/* piece dsl_key */
/* The key at a place, as an unsigned number of the same order. */
static uint64_t dsl_key(const void *keys, int32_t key_bytes, int32_t at) {
  return key_bytes == 4 ? (uint32_t)((const int32_t *)keys)[at] ^ 0x80000000u
                        : (uint64_t)((const int64_t *)keys)[at] ^ (uint64_t)1 << 63;
}

/* piece dsl_swap_keys */
static void dsl_swap_keys(void *keys, int32_t key_bytes, int32_t a, int32_t b) {
  if (key_bytes == 4) {
    int32_t *narrow = (int32_t *)keys, held = narrow[a];
    narrow[a] = narrow[b], narrow[b] = held;
  } else {
    int64_t *wide = (int64_t *)keys, held = wide[a];
    wide[a] = wide[b], wide[b] = held;
  }
}

/* piece dsl_sort */
/* A radix sort in place, by the highest five bits in which the keys differ. */
static void dsl_sort(dsl_context *context, void *keys, int32_t key_bytes, int32_t count,
                     int32_t from, int32_t to) {
  int32_t ends[32] = {0}, next[32], i, j, start = 0, shift = 0;
  uint64_t differing = 0;
  if (count <= 24) {
    for (i = 1; i < count; ++i)
      for (j = i; j > 0 && dsl_key(keys, key_bytes, j) < dsl_key(keys, key_bytes, j - 1); --j)
        dsl_swap_keys(keys, key_bytes, j, j - 1);
    return;
  }
  for (i = 1; i < count; ++i)
    differing |= dsl_key(keys, key_bytes, i) ^ dsl_key(keys, key_bytes, 0);
  while (differing >> shift >= 32)
    ++shift;
  for (i = 0; i < count; ++i)
    ++ends[dsl_key(keys, key_bytes, i) >> shift & 31];
  for (i = 0; i < 32; ++i)
    next[i] = start, ends[i] = start += ends[i];
  for (i = 0; i < 32; ++i)
    while (next[i] < ends[i])
      for (j = next[i]; j < ends[i]; ++j)
        dsl_swap_keys(keys, key_bytes, j, next[dsl_key(keys, key_bytes, j) >> shift & 31]++);
  for (i = 0, start = 0; i < 32 && shift > 0; start = ends[i++])
    if (start < to && from < ends[i])
      dsl_sort(context, (char *)keys + (size_t)start * (size_t)key_bytes, key_bytes,
               ends[i] - start, from - start, to - start);
}

/* piece dsl_task */
typedef int32_t (*dsl_task)(dsl_context *, const void *, void *, int32_t, int32_t);

/* piece dsl_parallel */
static int32_t dsl_parallel(dsl_context *context, dsl_task task, const void *captures,
                            int32_t count, void *workspace, int64_t workspace_bytes) {
  (void)workspace_bytes;
  return count > 0 ? task(context, captures, workspace, 0, count) : 0;
}

/* piece dsl_lock dsl_unlock */
#if defined(__GNUC__) && (defined(__unix__) || defined(__APPLE__)) && !defined(__wasm__)
#include <sched.h>
static char dsl_is_locked;
static void dsl_lock(void) {
  while (__atomic_test_and_set(&dsl_is_locked, __ATOMIC_ACQUIRE))
    sched_yield();
}
static void dsl_unlock(void) { __atomic_clear(&dsl_is_locked, __ATOMIC_RELEASE); }
#elif defined(_WIN32)
#include <intrin.h>
static volatile long dsl_is_locked;
static void dsl_lock(void) {
  while (_InterlockedExchange(&dsl_is_locked, 1))
    ;
}
static void dsl_unlock(void) { _InterlockedExchange(&dsl_is_locked, 0); }
#else
static void dsl_lock(void) {}
static void dsl_unlock(void) {}
#endif

/* piece dsl_begin */
static dsl_context *dsl_begin(dsl_call *call) {
  call->newest = NULL;
  call->message_length = 0;
  call->out_of_memory = false;
  return call;
}

/* piece dsl_conclude */
static int dsl_conclude(dsl_context *context, int32_t status) {
  if (status == 0 && !context->out_of_memory)
    return 0;
  if (context->message_length == 0)
    dsl_add_to_message(context, "error: out of memory", 20);
  return 1;
}

/* piece dsl_end if dsl_alloc dsl_grow dsl_string_from_bytes */
static int dsl_end(dsl_context *context, int32_t status) {
  while (context->newest)
    dsl_free(context, context->newest + 1);
  return dsl_conclude(context, status);
}

/* piece dsl_end unless dsl_alloc dsl_grow dsl_string_from_bytes */
static int dsl_end(dsl_context *context, int32_t status) { return dsl_conclude(context, status); }

/* Pieces of C, as in portable.c, that turn a caller's arguments into leaves and leaves into
 * results. They serve with either runtime. */

/* piece dsl_refuse */
static int32_t dsl_refuse(dsl_context *context, const char *message) {
  dsl_write_text(context, DSL_FAULT, message, (int64_t)strlen(message));
  return 1;
}

/* piece dsl_aligned */
static void *dsl_aligned(void *workspace) {
  return workspace ? (char *)workspace + (0 - (uintptr_t)workspace) % 64 : NULL;
}

/* piece dsl_size */
/* A step in the computation of a size. The product of two that fit cannot overflow. */
static int64_t dsl_size(bool *fits, int64_t size) {
  if (size >= -INT32_MAX && size <= INT32_MAX)
    return size;
  *fits = false;
  return 0;
}

/* piece dsl_size_quotient */
static int64_t dsl_size_quotient(int64_t a, int64_t b) { return b ? a / b : 0; }

/* piece dsl_size_remainder */
static int64_t dsl_size_remainder(int64_t a, int64_t b) { return b ? a % b : 0; }

/* piece dsl_lesser_size */
static int64_t dsl_lesser_size(int64_t a, int64_t b) { return a < b ? a : b; }

/* piece dsl_greater_size */
static int64_t dsl_greater_size(int64_t a, int64_t b) { return a < b ? b : a; }

/* piece dsl_exceeds_memory */
/* No process has more than 2^47 bytes. */
static bool dsl_exceeds_memory(double bytes) {
  return bytes > 140737488355328.0 || bytes > (double)PTRDIFF_MAX;
}

/* piece dsl_is_geometry */
/* Whether an image's origin and directions are finite, and its axes span its space. */
static bool dsl_is_geometry(int dim, const double *origin, const double *directions) {
  double m[4][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}, volume = 0;
  for (int axis = 0; axis < dim; ++axis) {
    double longest = 0;
    for (int row = 0; row < dim; ++row) {
      double part = directions[row * dim + axis];
      longest = part > longest ? part : -part > longest ? -part : longest;
    }
    for (int row = 0; row < dim; ++row)
      m[axis][row] = directions[row * dim + axis] / longest;
    volume += 0 * origin[axis]; /* NaN unless it is finite */
  }
  for (int pair = 0; pair < 6; ++pair) {
    /* Laplace's expansion along the first two axes; each permutation is even. */
    static const int rows[6][4] = {{0, 1, 2, 3}, {0, 2, 3, 1}, {0, 3, 1, 2},
                                   {1, 2, 0, 3}, {1, 3, 2, 0}, {2, 3, 0, 1}};
    const int *r = rows[pair];
    volume += (m[0][r[0]] * m[1][r[1]] - m[0][r[1]] * m[1][r[0]]) *
              (m[2][r[2]] * m[3][r[3]] - m[2][r[3]] * m[3][r[2]]);
  }
  return volume > 1e-12 || volume < -1e-12;
}

/* piece dsl_take_strings */
/* They share the caller's bytes. NULL after a fault. */
static const dsl_string **dsl_take_strings(dsl_context *context, const char *const *texts,
                                           size_t count) {
  dsl_string *strings = (dsl_string *)dsl_alloc(
      context, (int64_t)(count * (sizeof(dsl_string) + sizeof(dsl_string *))));
  const dsl_string **leaf = strings ? (const dsl_string **)(void *)(strings + count) : NULL;
  for (size_t i = 0; strings && i < count; ++i) {
    if (!texts[i] || strlen(texts[i]) > INT32_MAX) {
      dsl_refuse(context, "error: a string is a null pointer, or too long");
      return NULL;
    }
    strings[i].length = (int64_t)strlen(texts[i]);
    strings[i].bytes = texts[i];
    leaf[i] = &strings[i];
  }
  return leaf;
}

/* piece dsl_gift */
/* Memory that becomes the caller's if the call succeeds. */
typedef struct dsl_gift {
  struct dsl_gift *previous;
  void *memory;
} dsl_gift;

/* piece dsl_give */
/* A copy of `data`, or NULL if memory runs out. */
static void *dsl_give(dsl_context *context, dsl_gift **gifts, const void *data, size_t bytes) {
  dsl_gift *gift = (dsl_gift *)dsl_alloc(context, (int64_t)sizeof *gift);
  void *memory = gift ? malloc(bytes > 0 ? bytes : 1) : NULL;
  if (!memory)
    return NULL;
  gift->previous = *gifts;
  gift->memory = memory;
  *gifts = gift;
  return bytes > 0 ? memcpy(memory, data, bytes) : memory;
}

/* piece dsl_give_strings */
static bool dsl_give_strings(dsl_context *context, dsl_gift **gifts, char **texts, const void *leaf,
                             size_t count) {
  const dsl_string *const *strings = (const dsl_string *const *)leaf;
  for (size_t i = 0; i < count; ++i) {
    texts[i] = (char *)dsl_give(context, gifts, strings[i]->bytes, (size_t)strings[i]->length + 1);
    if (!texts[i])
      return false;
  }
  return true;
}

/* piece dsl_settle_gifts */
static int32_t dsl_settle_gifts(dsl_gift *gifts, int32_t status) {
  for (; status != 0 && gifts; gifts = gifts->previous)
    free(gifts->memory);
  return status;
}

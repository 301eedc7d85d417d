#include "sized.h"

#include <stdio.h>
#include <stdlib.h>

static void show(const char *name, int status, const float *values, size_t count) {
  printf("%s %d:", name, status);
  for (size_t i = 0; status == 0 && i < count; ++i)
    printf(" %g", values[i]);
  printf("%s%s\n", status ? " " : "", status ? sized_error() : "");
}

/* Exactly as large as the header says, so that a sanitizer sees any step past it. */
static float *room(size_t count) {
  static float *last;
  free(last);
  return last = (float *)malloc(count * sizeof *last);
}

int main(void) {
  const float x[6] = {1, 2, -3, 4, 5, 9};
  float *r, total = 0, *given = NULL;
  size_t rows = 0, columns = 0;
  int status;

  r = room(6), show("centred", centred(6, x, r), r, 6);
  r = room(1), show("one", centred(1, x, r), r, 1);
  show("none", centred(0, NULL, NULL), NULL, 0);
  r = room(4), show("gram", gram(2, 3, x, r), r, 4);
  r = room(4), show("no columns", gram(2, 0, NULL, r), r, 4);
  printf("dot %g\n", dot(3, x, x + 3));
  r = room(2), show("steps", steps(3, x, r), r, 2);
  r = room(4), show("twice", twice(2, x, r), r, 4);
  r = room(2), show("odd", odd(5, x, r, &total), r, 2);
  r = room(2), show("areas", areas(2, x, x, r), r, 2);
  r = room(4), show("eye", eye(2, r), r, 4);
  r = room(3), show("ramp", ramp(3, r), r, 3);

  status = positive(3, 2, x, &given, &rows);
  show("positive", status, given, rows * 2), free(given);
  status = turned(x, 2, 3, &given, &rows, &columns);
  printf("%zu by %zu ", rows, columns), show("turned", status, given, 6), free(given);
  status = fitted(x, 2, &given, &total, &rows);
  printf("%g ", total), show("fitted", status, given, rows), free(given);
  status = reversed(x, 2, 3, &given, &rows, &columns);
  printf("%zu of %zu ", rows, columns), show("reversed", status, given, 6), free(given);

  char *workspace = (char *)malloc(cubed_workspace_bytes(2) + 1);
  show("with", cubed_with(workspace + 1, 2, x, &total), &total, 1);
  free(workspace);
  printf("grows %d, too large %d\n", cubed_workspace_bytes(1000) >= 4000000,
         cubed_workspace_bytes(INT32_MAX) == SIZE_MAX &&
             cubed_workspace_bytes(SIZE_MAX) == SIZE_MAX);

  r = room(2);
  show("huge", centred((size_t)INT32_MAX + 1, x, r), r, 0);
  show("overflow", twice(1 << 30, x, r), r, 0);
  show("product", gram(INT32_MAX, 0, x, r), r, 0);
  show("negative", steps(0, x, r), r, 0);
  show("count", ramp(-1, r), r, 0);
  show("null", centred(2, x, NULL), r, 0);
  show("claimed", claimed(2, x, 1000, r), r, 0);
  free(r);
  return 0;
}

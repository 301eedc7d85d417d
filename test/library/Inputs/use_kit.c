/* Valid as C99 and as C++. */
#include "kit.h"

#include <stdio.h>
#include <stdlib.h>

static void use_tensors(void) {
  const float m[] = {1, 2, 3, 4, 5, 6}, v[] = {1, 2, 3}, through[] = {7, 8};
  float product[2], total, slope, moved[2];
  bool rises;
  uint8_t bytes[2];
  int status = apply(m, v, product);
  printf("apply %d: %g %g\n", status, product[0], product[1]);
  status = summary(v, -1, &total, &rises, bytes);
  printf("summary %d: %g %d %d %d\n", status, total, rises, bytes[0], bytes[1]);
  status = steeper(1.5f, through, &slope, moved);
  printf("steeper %d: %g %g %g\n", status, slope, moved[0], moved[1]);
}

static void use_batches(void) {
  enum { ROWS = 37 };
  float a[ROWS], b[ROWS], c[ROWS + 1];
  int32_t totals[ROWS], parts[ROWS], shares[ROWS];
  int wrong = 0, status;
  for (int row = 0; row < ROWS; ++row) {
    a[row] = 3.0f * (float)row, b[row] = 4.0f * (float)row;
    totals[row] = 100, parts[row] = row - 20;
  }
  c[ROWS] = -1;
  status = hypotenuse_batch(ROWS, a, b, c);
  for (int row = 0; row < ROWS; ++row)
    wrong += c[row] != 5.0f * (float)row;
  printf("batch %d: %d wrong, then %g\n", status, wrong, c[ROWS]);
  printf("no rows %d\n", hypotenuse_batch(0, NULL, NULL, NULL));
  status = share_batch(20, totals, parts, shares);
  printf("batch before the zero %d: %d\n", status, (int)shares[19]);
  printf("batch with the zero %d\n", share_batch(ROWS, totals, parts, shares));
}

static void use_new_memory(void) {
  const float points[] = {1, 1, 2, 5, 3, 6};
  const double origin[] = {10, 20}, directions[] = {1, 0, 0, 2};
  const char *names[] = {"left", "right"};
  double new_origin[2], new_directions[4];
  float *kept;
  size_t count, width, height;
  char *name = pick(names, 1);
  int status = above(points, 3, 4, &kept, &count);
  printf("above %d: %d from %g\n", status, (int)count, kept[0]);
  free(kept);
  status = above(NULL, 0, 4, &kept, &count);
  printf("above nothing %d: %d\n", status, (int)count);
  free(kept);
  status = brighter(points, origin, directions, 3, 2, &kept, new_origin, new_directions, &width,
                    &height);
  printf("brighter %d: %dx%d %g at %g by %g\n", status, (int)width, (int)height, kept[5],
         new_origin[1], new_directions[3]);
  free(kept);
  printf("pick: %s, then %s\n", name, pick(names, 2) ? "another" : "null");
  free(name);
}

static void use_workspace(void) {
  static float ones[40000];
  char *workspace = (char *)malloc(ORDERED_WORKSPACE_BYTES + 1);
  float result = 0;
  int status;
  for (int i = 0; i < 40000; ++i)
    ones[i] = 1;
  status = ordered_with(workspace + 1, ones, 29999, &result);
  printf("with %d: %g %g, large %d\n", status, result, ordered(ones, 9),
         ORDERED_WORKSPACE_BYTES >= 160000);
  free(workspace);
  status = ordered_with(NULL, ones, 0, &result);
  printf("without %d: %s\n", status, kit_error());
  result = ordered(ones, 40000);
  printf("outside %d: %s\n", result != result, kit_error());
}

int main(void) {
  int status;
  printf("hypotenuse %g, message '%s'\n", hypotenuse(3, 4), kit_error());
  kit_set_threads(2);
  use_tensors();
  use_batches();
  use_new_memory();
  use_workspace();
  status = share(1, 0);
  printf("share %d: %s\n", status, kit_error());
  status = apply(NULL, NULL, NULL);
  printf("null %d: %s\n", status, kit_error());
  return 0;
}

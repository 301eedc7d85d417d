/* Lets the chain of spring.dsl settle, by gradient descent. */
#include "spring.h"

#include <stdio.h>

int main(void) {
  float at[8][2] = {{0}}, gradient[8][2], energy;
  for (int step = 0; step < 1000; ++step) {
    if (energy_and_gradient(at[0], 10, &energy, gradient[0]) != 0) {
      fprintf(stderr, "%s\n", spring_error());
      return 1;
    }
    for (int bead = 0; bead < 8; ++bead)
      for (int axis = 0; axis < 2; ++axis)
        at[bead][axis] -= 0.02f * gradient[bead][axis];
  }
  printf("energy %.2f; the fourth bead hangs at (%.2f, %.2f)\n", energy, at[3][0], at[3][1]);
  return 0;
}

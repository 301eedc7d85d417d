#include "wine.h"

#include <stdio.h>

int main(void) {
  double sample[13] = {13.0, 2.5, 2.4, 20, 100, 2.0, 1.5, 0.4, 1.5, 5.0, 0.9, 2.3, 800};
  double p[3];
  score(sample, p);
  printf("class probabilities: %.2f %.2f %.2f\n", p[0], p[1], p[2]);
  return 0;
}

#include <stdint.h>
#include <stdio.h>

int32_t wrong_entries(int32_t step);

int main(void) {
  printf("%d %d\n", (int)wrong_entries(40503), (int)wrong_entries(40504));
  return 0;
}

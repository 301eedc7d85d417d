#include <math.h>
#include <stdbool.h>
#include <stdint.h>

int32_t widen(int8_t a, uint8_t b, bool negate) { return negate ? -(a + b) : a + b; }

int roots(const float *squares, float *result) {
  for (int i = 0; i < 2; ++i)
    result[i] = sqrtf(squares[i]);
  return squares[0] < 0;
}

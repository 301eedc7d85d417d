// Measures the most single-precision multiply-adds that one core does in a second.
#include <stdio.h>
#include <time.h>

#if defined(__AVX512F__)
enum { lanes = 16 };
#elif defined(__AVX__)
enum { lanes = 8 };
#else
enum { lanes = 4 };
#endif
enum { chains = 12, turns = 20000000, rounds = 7 };
typedef float Vector __attribute__((vector_size(4 * lanes)));

// Clang would otherwise halve the vectors on Intel's CPUs.
__attribute__((min_vector_width(32 * lanes))) int main(void) {
  static volatile float factor = 0.5F, sink;
  double best = 0;
  for (int round = 0; round < rounds; ++round) {
    Vector sums[chains], scale = (Vector){0} + factor;
    for (int chain = 0; chain < chains; ++chain)
      sums[chain] = scale * (float)chain;
    clock_t start = clock();
    for (int turn = 0; turn < turns; ++turn)
      for (int chain = 0; chain < chains; ++chain)
        sums[chain] = sums[chain] * scale + scale;
    for (int chain = 0; chain < chains; ++chain)
      for (int lane = 0; lane < lanes; ++lane)
        sink += sums[chain][lane];
    double rate = 2.0 * lanes * chains * turns * CLOCKS_PER_SEC / (double)(clock() - start);
    best = rate > best ? rate : best;
  }
  printf("the core's peak is %.1f GFLOP/s\n", best / 1e9);
}

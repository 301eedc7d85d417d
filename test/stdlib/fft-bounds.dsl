// The transforms have no index checks. The evaluator has, and finds every index in range.
// RUN: %dslc opt %s --evaluate | FileCheck %s --implicit-check-not=false
// CHECK-COUNT-14: true
import fft;

foreach (auto sizes in {{0, 4, 1}, {2, 0, 1}, {1, 1, 1}, {17, 2, 1}, {3, 7, 1}, {1, 30, 1}, {1, 67, 1},
                        {1, 134, 1}, {1, 154, 1}, {2, 5, 0}, {1, 6, 3}, {2, 1, 9}, {1, 14, 17}, {1, 3, 8}}) {
    auto x = [ sin(i + 2 * k * k + j) | i in 0..<sizes[0], k in 0..<sizes[1], j in 0..<sizes[2] ];
    print(all(abs(fft.irfft(fft.rfft(x, 1), sizes[1], 1) - x) < 1e-5), "\n");
}

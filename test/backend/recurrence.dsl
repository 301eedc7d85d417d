// A value that the next turn reads stays in a register.
// RUN: %dslc %s --emit=llvm | FileCheck %s
// CHECK: phi float
// RUN: %dslc run %s -- -gain 0.5 | FileCheck %s --check-prefix=RESULT
// RESULT: 2 4

input real gain;
auto t = [ 2 * gain * (i + 1) | i in 0..<2, j in 0..<100 ];
foreach (int i in 0..<2) {
    foreach (int j in 1..<100) { t[i, j] += gain * t[i, j - 1]; }
}
print(t[0, 99], " ", t[1, 99], "\n");

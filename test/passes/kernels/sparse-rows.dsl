// Rows of different lengths, some of them empty, run side by side.
// RUN: %in_every_mode %s %t | FileCheck %s --match-full-lines
// RUN: %status 1 %t.exe -width 9 2>&1 | FileCheck %s --check-prefix=FAULT
input int rows = 21;
input int width = 10;

int[] starts = { i * i / 9 | i in 0..rows };
int[] columns = { k * 7 % 10 | k in 0..<starts[rows] };
real[] values = { real(k % 5) | k in 0..<starts[rows] };
real[] x = { real(j + 1) | j in 0..<width };

real[] y = { 0.0 | i in 0..<rows };
foreach (int i in 0..<rows) {
    // FAULT: sparse-rows.dsl:[[@LINE+1]]:{{.*}} index 9 is out of range
    foreach (int k in starts[i]..<starts[i + 1]) { y[i] += values[k] * x[columns[k]]; }
}
print(y, "\n");
// CHECK: {0,0,0,0,8,16,36,3,41,16,18,42,23,37,60,23,45,52,60,24,80}

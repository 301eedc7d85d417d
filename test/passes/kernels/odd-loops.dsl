// RUN: %in_every_mode %s %t | FileCheck %s --match-full-lines
input int count = 19;
input int k = 1;

// A scalar that each turn overwrites leaves the serial part of a split loop with no work.
// CHECK: 1 7
int found = 0;
int[] a = { i * k | i in 0..<count };
foreach (int i in 0..<count) { a[i] = a[i] * 3 + 1; found = k; }
print(found, " ", a[2], "\n");

// The loop that copies a temporary back has an inner loop for its index.
// CHECK-NEXT: [3,4,7,6] [18,19,20,37]
auto m = [ real(i * 3 * k + j) | i in 0..<64, j in 0..<4 ];
m[3 * k, 0] = 1;
auto sums = [ m[i, 0] + m[i, 1] | i in 0..<64 ];
foreach (int i in 0..<64) {
    int r = 0;
    foreach (int b in 0..<3 * k) { r = r * 3 + i + b; }
    m[i, bit_and(r, 3)] = sums[i];
}
print(m[1], " ", m[6], "\n");

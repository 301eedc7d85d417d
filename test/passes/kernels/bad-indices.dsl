// A check that has left its loop still reports the first bad index, and its place.
// RUN: %dslc %s -o %t
// RUN: %t | FileCheck %s --match-full-lines
// RUN: %status 1 %t -stride 13 2>&1 | FileCheck %s --check-prefix=READ -DINDEX=100
// RUN: %status 1 %t -stride -3 2>&1 | FileCheck %s --check-prefix=READ -DINDEX=-3
// RUN: %status 1 %t -stride 1073741824 2>&1 | FileCheck %s --check-prefix=READ -DINDEX=1073741824
// RUN: %status 1 %t -shift 61 2>&1 | FileCheck %s --check-prefix=WRITE
// RUN: %status 1 %t -shift 61 -from 90 2>&1 | FileCheck %s --check-prefix=EARLIER
// RUN: %t -turns 0 -shift 500 -from -7 | FileCheck %s --match-full-lines --check-prefix=EMPTY
input int size = 100;
input int stride = 10;
input int turns = 40;
input int shift = 60;
input int from = 0;

int[] a = { i | i in 0..<size };

// READ: bad-indices.dsl:[[@LINE+1]]:{{.*}} index [[INDEX]] is out of range
print(sum{ 2 * a[i * stride + j] | i in 0..<10, j in 0..<10 }, "\n");
// CHECK: 9900

int[] b = { 0 | i in 0..<size };
foreach (int i in 0..<turns) {
    // WRITE: bad-indices.dsl:[[@LINE+1]]:{{.*}} index 100 is out of range
    b[i + shift] = i;
    // EARLIER: bad-indices.dsl:[[@LINE+1]]:{{.*}} index 100 is out of range
    b[i + shift] += a[i + from];
}
print("total ", sum(b), "\n");
// CHECK-NEXT: total 1560
// EMPTY: total 0

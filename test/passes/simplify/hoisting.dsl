// Work that is the same in each turn leaves the loop.
// RUN: %dslc %s --dump-after=fuse | FileCheck %s

// CHECK-LABEL: @scalar(
// CHECK: = exp %x
// CHECK: = for
// CHECK-NOT: = exp
export function real scalar(real x, int steps) {
    real y = 0;
    foreach (int step in 0..<steps) { y = y * y + exp(x); }
    return y;
}

// CHECK-LABEL: @reduction(
// CHECK: = map {{.*}} combine=[max
// CHECK: = for
// CHECK-NOT: = map
export function real reduction(tensor[1000] a, int steps) {
    real y = 0;
    foreach (int step in 0..<steps) { y = y * y + max(a); }
    return y;
}

// What may fail runs only if the loop does.
// CHECK-LABEL: @guarded(
// CHECK: = if
// CHECK-NEXT: = map
// CHECK: {{^ *check }}
// CHECK: = for
// CHECK-NOT: = map
export function real guarded(tensor[1000] a, tensor<int>[100] at, int steps) {
    real y = 0;
    foreach (int step in 0..<steps) { y = y * y + sum{ a[at[i]] | i in 0..<100 }; }
    return y;
}

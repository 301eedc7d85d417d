// Calls are expanded in place. Only assigned variables get cells, and only jumps get scopes.
// RUN: %dslc --emit=ir %s | FileCheck %s

function auto scaled(auto v, real gain = 2) = gain * v;

// CHECK-LABEL: func @plain
// CHECK-NOT: {{scope|var|call}}
// CHECK: map
// CHECK: mul
// CHECK-NOT: {{scope|var|call}}
export function tensor[512, 512] plain(tensor[512, 512] t) {
    auto twice = scaled(t);
    return twice;
}

// CHECK-LABEL: func @early
// CHECK: scope
// CHECK: var
// CHECK: scope
// CHECK: set
// CHECK-NEXT: leave
// CHECK: get
export function real early(real x) {
    if (x < 0) { return 0; }
    return sqrt(x);
}

// The element is replaced in one step, with no copy of its row.
// CHECK-LABEL: func @replaced
// CHECK-NOT: extract
// CHECK: check {{.*}}out of range
// CHECK: check {{.*}}out of range
// CHECK-NOT: extract
// CHECK: update
// CHECK-NOT: update
export function tensor[9, 9] replaced(tensor[9, 9] t, int i, int j) {
    auto copy = t;
    copy[i][j] = 1;
    return copy;
}

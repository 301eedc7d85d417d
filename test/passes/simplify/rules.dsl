// RUN: %dslc opt %s --passes=structure,simplify | FileCheck %s

// A small tensor dissolves into scalars, and equal work is done once.
// CHECK-LABEL: @shared
// CHECK-NOT: = map
// CHECK: = sqrt
// CHECK-NOT: = sqrt
export function real shared(vec3 v) = sqrt(v • v) + (v / sqrt(v • v))[0];

// A counter cannot leave its range, so its index needs no check.
// CHECK-LABEL: @proved
// CHECK-NOT: check
// CHECK: = map
// CHECK-NOT: check
export function real proved(tensor[100] x) = sum{ x[i] * x[i + 1] | i in 0..<99 };

// CHECK-LABEL: @unproved
// CHECK: check
export function real unproved(tensor[100] x, int n) = sum{ x[i] | i in 0..<n };

// Work that does not change leaves its loop.
// CHECK-LABEL: @hoisted
// CHECK: = exp
// CHECK: = map
// CHECK-NOT: = exp
export function tensor[100] hoisted(tensor[100] x, real y) = [ x[i] * exp(y) | i in 0..<100 ];

// These are not identities for NaN, the infinities or -0.
// CHECK-LABEL: @kept
// CHECK-DAG: = mul
// CHECK-DAG: = sub
// CHECK-DAG: = add
export function vec3 kept(real x) = [0 * x, x - x, x + 0];

// A square is never -0, so a sum of squares needs no first term of 0.
// CHECK-LABEL: @squares
// CHECK: = add
// CHECK-NOT: = add
export function real squares(vec2 v) = v • v;

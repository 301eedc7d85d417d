// RUN: %dslc %s --dump-after=fuse | FileCheck %s

// CHECK-LABEL: @elementwise(
// CHECK: map
// CHECK-NOT: map
// CHECK: mul
// CHECK-NOT: map
// CHECK: add
// CHECK-NOT: map
export function tensor[64,64] elementwise(tensor[64,64] a, tensor[64,64] b, tensor[64] c) =
    a * transpose(b) + c;

// CHECK-LABEL: @into_a_sum(
// CHECK-NOT: stack
// CHECK: map {{.*}} combine=[add]
// CHECK: exp
// CHECK-NOT: map
export function real into_a_sum(tensor[100] a) = sum(exp(reshape(2 * a, {10, 10})));

// Each exponential is read three times, so it is stored.
// CHECK-LABEL: @costly(
// CHECK: %e = map
// CHECK: exp
// CHECK-NOT: exp
// CHECK-COUNT-3: extract %e,
export function tensor[98] costly(tensor[100] a) {
    auto e = exp(a);
    return [ e[i] + e[i + 1] + e[i + 2] | i in 0..<98 ];
}

// A product takes in what follows it, but not an operand that it would compute 32 times.
// CHECK-LABEL: @layer(
// CHECK: %h = map
// CHECK: tanh
// CHECK: map {{.*}} combine=[stack] : f32[32,32]
// CHECK-NEXT: map {{.*}} combine=[add]
// CHECK-NEXT: extract %h,
// CHECK-NOT: map
// CHECK: extract %bias,
// CHECK-NOT: map
export function tensor[32,32] layer(tensor[32,32] x, tensor[32,32] w, tensor[32] bias) {
    auto h = tanh(x);
    return h • w + bias;
}

// A sum of vectors becomes a vector of sums.
// CHECK-LABEL: @columns(
// CHECK: map {{.*}} combine=[stack] : f32[40]
// CHECK-NEXT: map {{.*}} combine=[add] : f32 (
// CHECK-NOT: map
export function tensor[40] columns(tensor[50,40] a) = sum{ a[i] * a[i] | i in 0..<50 };

// The check stays behind, and runs for every element although only one is read.
// CHECK-LABEL: @checked(
// CHECK: map {{%[0-9]+}} (
// CHECK: check {{.*}}
// CHECK-NEXT: }
// CHECK-NOT: check
export function real checked(tensor[100] a, tensor<int>[50] at) = [ a[at[i]] | i in 0..<50 ][7];

// Reading the row after the update would force a copy of the whole matrix.
// CHECK-LABEL: @before_an_update(
// CHECK: %row = map
// CHECK: update
// CHECK: extract %row,
export function tensor[40,40] before_an_update(tensor[40,40] start) {
    auto a = start;
    foreach (int i in 0..<39) {
        auto row = 2 * a[i];
        a[i, i] = 0;
        a[i + 1] += row;
    }
    return a;
}

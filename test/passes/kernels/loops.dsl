// Nests whose turns are independent become maps.
// RUN: %dslc %s --dump-after=kernels | FileCheck %s

// CHECK-LABEL: @stencil(
// CHECK-NOT: = for
// CHECK: accumulate
// CHECK: map {{%[0-9]+, %[0-9]+}} (
// CHECK-NOT: = for
// CHECK: store_at
export function tensor[40,40] stencil(tensor[40,40] a) {
    auto b = zeros[40,40];
    foreach (int i in 1..<39) {
        foreach (int j in 1..<39) { b[i, j] = a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1]; }
    }
    return b;
}

// The loop over k goes innermost, and carries one element.
// CHECK-LABEL: @product(
// CHECK: map {{.*}} combine=[stack] : f32[20,40]
// CHECK: = for {{.*}} : f32 (%k:
// CHECK-NOT: update
export function tensor[20,40] product(tensor[20,30] a, tensor[30,40] b) {
    auto c = zeros[20,40];
    foreach (int k in 0..<30) {
        foreach (int i in 0..<20) {
            foreach (int j in 0..<40) { c[i, j] += a[i, k] * b[k, j]; }
        }
    }
    return c;
}

// Only the pivots keep their order, once their row and column are set apart.
// CHECK-LABEL: @shortest_paths(
// CHECK: = for {{.*}} (%k:
// CHECK-NOT: = for
// CHECK: accumulate
// CHECK-NOT: = for
// CHECK: store_at
export function tensor[40,40] shortest_paths(tensor[40,40] edges) {
    auto d = edges;
    foreach (int k in 0..<40) {
        auto onward = d[k];
        foreach (int i in 0..<40) {
            real there = d[i, k];
            foreach (int j in 0..<40) { d[i, j] = min(d[i, j], there + onward[j]); }
        }
    }
    return d;
}

// CHECK-LABEL: @sparse_rows(
// CHECK: map {{.*}} (%i:
// CHECK: = for {{.*}} : f32 (
// CHECK: store_at {{%[0-9]+}}, %i,
export function tensor[40] sparse_rows(tensor<int>[41] starts, int[] columns, real[] values, tensor[40] x) {
    auto y = zeros[40];
    foreach (int i in 0..<40) {
        foreach (int k in starts[i]..<starts[i + 1]) { y[i] += values[k] * x[columns[k]]; }
    }
    return y;
}

// CHECK-LABEL: @prefix_sum(
// CHECK-NOT: map
// CHECK: = for
// CHECK-NOT: map
// CHECK: update
export function tensor[100] prefix_sum(tensor[100] x) {
    auto a = x;
    foreach (int i in 1..<100) { a[i] += a[i - 1]; }
    return a;
}

// CHECK-LABEL: @gauss_seidel(
// CHECK-NOT: map
// CHECK: = for
// CHECK-NOT: map
// CHECK: = for
// CHECK-NOT: map
// CHECK: update
export function tensor[40,40] gauss_seidel(tensor[40,40] x) {
    auto a = x;
    foreach (int i in 1..<39) {
        foreach (int j in 1..<39) { a[i, j] = (a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1]) / 4; }
    }
    return a;
}

// Two turns may write one element.
// CHECK-LABEL: @scattered(
// CHECK-NOT: {{map |accumulate}}
// CHECK: = for
// CHECK: update
export function tensor[100] scattered(tensor[100] x, tensor<int>[100] at) {
    auto a = x;
    foreach (int i in 0..<100) { a[at[i]] = i; }
    return a;
}

// The terms are computed side by side, and then added in their order.
// CHECK-LABEL: @fission(
// CHECK: map
// CHECK: = exp
// CHECK: %total = for
// CHECK-NOT: = exp
// CHECK: = add
export function real fission(tensor[1000] x) {
    real total = 0;
    foreach (int i in 0..<1000) { total += exp(x[i]) * sin(x[i]); }
    return total;
}

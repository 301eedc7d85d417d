// The extents of an `auto` result are formulas of the sizes wherever the checker knows them.
// RUN: %dslc %s --emit=ir | FileCheck %s
// RUN: %dslc %s --emit=ir --long-int | FileCheck %s

// CHECK: @joined({{.*}}"result": "tensor<float32>[m + n,3]"
export function auto joined<m,n>(tensor[m,3] a, tensor[n,3] b) =
    [ a[i] if i < m else b[i - m] | i in 0..<m + n ];

// CHECK: @padded({{.*}}"result": "tensor<float32>[n]"
export function auto padded<n>(tensor[n] x) = zeros[(n + 2 - 3) / 1 + 1];

// CHECK: @halved({{.*}}"result": "tensor<float32>[2 * (n / 2)]"
export function auto halved<n>(tensor[n] x) = zeros[n / 2 * 2];

// CHECK: @shorter({{.*}}"result": "tensor<float32>[max(n - 1, 0)]"
export function auto shorter<n>(tensor[n] x) = zeros[n - 1];

// CHECK: @few({{.*}}"result": "tensor<float32>[min({{3, n|n, 3}})]"
export function auto few<n>(tensor[n] x) = zeros[3 if n > 3 else n];

// CHECK: @counted({{.*}}"result": "tensor<float32>[max(k, 0),n]"
export function auto counted<n>(tensor[n] x, int k) = zeros[k, n];

// CHECK: @root({{.*}}"result": "tensor<float32>[?,n]"
export function auto root<n>(tensor[n] x) = zeros[int(sqrt(n)), n];

// What is declared `?` stays so, and so does what follows from a parameter's.
// CHECK: @open({{.*}}"result": "tensor<float32>[?]"
export function tensor[?] open<n>(tensor[n] x) = x;
// CHECK: @brought({{.*}}"result": "tensor<float32>[?]"
export function auto brought(tensor[?] x) = x;

// Loops give the results of their plain order, whether they become kernels or not.
// RUN: %in_every_mode %s %t | FileCheck %s --match-full-lines
input int one = 1;
const int n = 37;
tensor<int>[n,n] x = [ (i * i * 7 + j * 13 + i * j + one) % 23 | i in 0..<n, j in 0..<n ];
function int digest(auto a) = sum{ int(a[i, j]) * (i * n + j + 1) % 10007 | i in 0..<n, j in 0..<n };

auto smooth = x;
auto relaxed = x;
foreach (int i in 1..<n - 1) {
    foreach (int j in 1..<n - 1) { smooth[i, j] = x[i - 1, j] + x[i + 1, j] + x[i, j - 1] + x[i, j + 1]; }
}
foreach (int i in 1..<n - 1) {
    foreach (int j in 1..<n - 1) {
        relaxed[i, j] = (relaxed[i - 1, j] + relaxed[i + 1, j] + relaxed[i, j - 1] + relaxed[i, j + 1]) / 4;
    }
}
// CHECK: stencil 6493566
// CHECK: gauss-seidel 6117334
print("stencil ", digest(smooth), "\ngauss-seidel ", digest(relaxed), "\n");

auto c = zeros[n,n];
foreach (int k in 0..<n) {
    foreach (int i in 0..<n) {
        foreach (int j in 0..<n) { c[i, j] += x[i, k] * x[k, j]; }
    }
}
// CHECK: product 6768697
print("product ", digest(c), "\n");

// With negative cycles, the pivot's own row and column change on the way.
auto d = x - 1;
foreach (int k in 0..<n) {
    foreach (int i in 0..<n) {
        foreach (int j in 0..<n) { d[i, j] = max(min(d[i, j], d[i, k] + d[k, j] + 9 * (k % 30)), -900); }
    }
}
// CHECK: paths 4453659
print("paths ", digest(d), "\n");

auto running = x;
foreach (int i in 0..<n) {
    foreach (int j in 1..<n) { running[i, j] += running[i, j - 1]; }
}
// CHECK: prefix 6815688
print("prefix ", digest(running), "\n");

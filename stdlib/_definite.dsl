// Small positive definite systems. They need no pivots, so they suit SIMD lanes. Not for programs.

// Reads the lower triangle of `a`. `b` is a vector or a matrix.
function auto solution<E,n>(tensor<E>[n,n] a, auto b) {
    auto m = a;
    auto x = b;
    foreach (int k in 0..<n) {
        m[k, k] = 1 / m[k, k];
        foreach (int i in k + 1..<n) {
            E factor = m[i, k] * m[k, k];
            x[i] -= factor * x[k];
            foreach (int j in k + 1..i) { m[i, j] -= factor * m[j, k]; }
        }
    }
    foreach (int done in 0..<n) {
        int k = n - 1 - done;
        foreach (int i in k + 1..<n) { x[k] -= m[i, k] * x[i]; }
        x[k] *= m[k, k];
    }
    return x;
}

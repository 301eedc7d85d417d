// Nests with run-time extents give what static ones give.
// RUN: %python %S/Inputs/like_static.py %s %t p=0,q=3 p=4,q=0 p=1,q=1 p=2,q=2 p=70,q=45

input int p;
input int q;

auto a = [ sin(i + 2.0 * j * j) | i in 0..<p, j in 0..<q ];
auto colours = [ cos(i + 0.3 * j + c) | i in 0..<p, j in 0..<q, c in 0..<3 ];

function real digest<m,n>(tensor[m,n] t) = sum{ t[i, j] * cos(i + 0.7 * j) | i in 0..<m, j in 0..<n };

print("product ", digest(a • transpose(a)), " ", digest(transpose(a) • a), "\n");
print("rows ", digest([ exp(row) / sum(exp(row)) | row in a ]), " ", sum{ row ⊗ row | row in a } • sum(a, axis=0), "\n");
print("merged ", digest(sum(tanh(colours * colours + 1), axis=2)), " ", sum(colours * colours), "\n");
print("split ", digest(sum(reshape(exp(reshape(colours, {p, 3 * q})), {p, q, 3}), axis=2)), "\n");

auto u = a;
foreach (int t in 0..<5) {
    if (p > 1 && q > 1) {
        u[1..<p - 1, 1..<q - 1] = 0.25 * (u[0..<p - 2, 1..<q - 1] + u[2..<p, 1..<q - 1] +
                                          u[1..<p - 1, 0..<q - 2] + u[1..<p - 1, 2..<q]);
    }
}
print("stencil ", digest(u), "\n");

auto c = zeros[p, p];
foreach (int k in 0..<q) {
    foreach (int i in 0..<p) {
        foreach (int j in 0..<p) {
            c[i, j] += a[i, k] * a[j, k];
        }
    }
}
print("loops ", digest(c), "\n");

function auto running<n>(tensor[n] row) {
    auto totals = row;
    foreach (int j in 1..<n) {
        totals[j] += totals[j - 1];
    }
    return totals;
}
print("scans ", digest([ running(row) * running(row * row) | row in a ]), "\n");

auto x = a;
auto y = 2 * a;
foreach (int t in 0..<7) {
    (x, y) = (y, sin(x) + y / 2);
    if (t == q && t < p) {
        x[t] = y[t];
    }
}
print("swaps ", digest(x), " ", digest(y), "\n");

// Derivatives through transforms, sorts and sparse products at run-time sizes, in both modes,
// match central differences.
// RUN: %dslc run %s --double -O0 | FileCheck %s --implicit-check-not=false
// CHECK-COUNT-11: true true
import complex;
import fft;
import sorting;
import sparse;

input int n = 70;
auto x = [ sin(i * i + 1) | i in 0..<n ];
auto dx = [ cos(3 * i) | i in 0..<n ];

function real weighed(auto y) {
    auto all = reshape(y, {-1});
    return sum{ cos(i) * all[i] * (1 + all[i]) | i in 0..<length(all) };
}

function void compare(auto g) {
    auto f = function(auto y) = weighed(g(y));
    real slope = (f(x + 1e-6 * dx) - f(x - 1e-6 * dx)) / 2e-6;
    auto (value, forward) = jvp(f)(x, dx);
    print(|forward / slope - 1| < 1e-6, " ", |grad(f)(x) • dx / slope - 1| < 1e-6, "\n");
}

auto diagonal = int([ i | i in 0..<n ]);
function auto spread(auto y) = sparse.from_triplets(diagonal, diagonal * 7 % n, y, {n, n});
function auto solved(auto y) {
    auto (solution, left) = sparse.cg(sparse.from_triplets(diagonal, diagonal, 3 + y, {n, n}), y, 1e-14);
    return solution;
}
function auto solved_without_matrix(auto y) {
    auto (solution, left) = sparse.cg(function(auto v) = (3 + y) * v + sum(v), dx, 1e-14);
    return solution;
}

compare(function(auto y) = fft.rfft(y[0..<30]));
compare(function(auto y) = fft.rfft(reshape(y[0..<18], {9, 2}), axis=0));
compare(function(auto y) = fft.irfft(reshape(y[0..<18], {9, 2}), 12));
compare(function(auto y) = fft.irfft(reshape(y[0..<6], {3, 2}), 9));
compare(function(auto y) = fft.ifft(reshape(y, {-1, 2})));
compare(function(auto y) = grad(function(auto v) = weighed(fft.rfft(v) ^ 2))(y[0..<4]));
compare(function(auto y) = sorting.sort(y, descending=true) + sorting.median(y));
compare(function(auto y) = complex.sqrt(complex.divide(complex.exp(reshape(y, {-1, 2})), y[0..1])));
compare(function(auto y) = sparse.matmul(sparse.transpose(spread(y)), y));
compare(solved);
compare(solved_without_matrix);

// Linear algebra at the ends of the range, and where the result is exact.
// RUN: %dslc run %s | FileCheck %s --match-full-lines
// RUN: %dslc run %s --backend=c | FileCheck %s --match-full-lines

input real one = 1;
input float64 wide = 1;
function auto digits(auto x) = round(1e4 * float64(x)) + 0;

// CHECK: close rows 42186 5333
mat3 close = one * (8999.25 + 1.25 * identity[3]);
print("close rows ", round(det(close)), " ", digits(inv(close)[0, 0]), "\n");

// CHECK-NEXT: scaled [10000,0,0] [7071,7071] [6000,8000] 50000
print("scaled ", digits(1e-15 * inv(one * 1e-15 * identity[3])[0]), " ", digits(abs(evecs(one * [[1e-3, 6e-4], [6e-4, 1e-3]])[0])), " ",
      digits(normalize(one * [3e25, 4e25])), " ", digits(|one * [3e25, 4e25]| / 1e25), "\n");

// CHECK-NEXT: ends [7071,7071] [7071,7071] 0 inf true
print("ends ", digits(normalize(one * [3e38, 3e38])), " ", digits(normalize(one * [1e-44, 1e-44])), " ", |one * zeros[3]|, " ", |one * [inf, 1]|, " ",
      all(isnan(normalize(one * zeros[2]))), "\n");

// CHECK-NEXT: subnormal [7071,7071,0] [7071,7071]
print("subnormal ", digits(abs(evecs(one * [[0, 1e-40, 0], [1e-40, 0, 0], [0, 0, 0]])[0])), " ", digits(abs(evecs(one * [[0, 1e-40], [1e-40, 0]])[0])), "\n");

// CHECK-NEXT: diagonal {100000000,2,1} [0,0,1] {7,7,7}
mat3 graded = one * [[1, 0, 0], [0, 1e8, 0], [0, 0, 2]];
print("diagonal ", evals(graded), " ", abs(evecs(graded)[1]), " ", evals(7 * one * identity[3]), "\n");

// CHECK-NEXT: whole numbers -2 0 -3 0 false false
mat3 singular = one * [[1, 2, 3], [4, 5, 6], [7, 8, 9]];
print("whole numbers ", det(wide * [[1, 2], [3, 4]]), " ", det(wide * singular), " ", det(wide * [[1, 2, 3], [4, 5, 6], [7, 8, 10]]), " ", det(singular) + 0, " ",
      exists(abs(inv(singular)) < inf), " ", exists(abs(inv(wide * singular)) < inf), "\n");

// CHECK-NEXT: missing true true true
print("missing ", isnan(evals(one * [[1, nan, 0], [0, 1, 0], [0, 0, 1]])[0]), " ", isnan(evals(one * [[1, 0], [0, nan]])[0]), " ", isnan(det(wide * [[1, nan], [0, 1]])), "\n");

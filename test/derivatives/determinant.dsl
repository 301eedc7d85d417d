// The derivatives of `det` are right at singular matrices too. The determinant is linear in each
// element, so a step of one gives them exactly.
// RUN: %dslc run %s --double | FileCheck %s --match-full-lines
// RUN: %dslc run %s --double -O0 | FileCheck %s --match-full-lines

input int seed = 1;

// Its first columns are zero, and so are the first pivots.
function auto singular(const int n, int zero_columns) =
    [ 0.0 if j < zero_columns else (i * i * j + 3 * j * j + i * seed) % 7 - 3.0
      | i in 0..<n, j in 0..<n ];

function auto differences<n>(auto f, tensor[n, n] m) =
    [ f(m + identity[n][i] ⊗ identity[n][j]) - f(m) | i in 0..<n, j in 0..<n ];

function void compare(string name, auto derivative, auto expected) {
    print(name, " ", |expected| > 1, " ", |derivative - expected| < 1e-9 * (1 + |expected|), "\n");
}

// CHECK: first true true
auto five = singular(5, 1);
auto of_five = function(tensor[5, 5] m) = det(m);
compare("first", grad(of_five)(five), differences(of_five, five));

// CHECK-NEXT: forward true true
auto seven = singular(7, 1) + seed * singular(7, 3) * identity[7];
auto of_seven = function(tensor[7, 7] m) = det(m);
compare("forward", jacobian(of_seven)(seven), differences(of_seven, seven));

// CHECK-NEXT: second true true
auto cofactor = function(tensor[5, 5] m) = grad(of_five)(m)[3, 1];
compare("second", grad(cofactor)(singular(5, 2)), differences(cofactor, singular(5, 2)));

// CHECK-NEXT: zero row true true
compare("zero row", grad(of_five)(transpose(five)), differences(of_five, transpose(five)));

// CHECK-NEXT: three true true
auto of_three = function(mat3 m) = det(m);
compare("three", grad(of_three)(singular(3, 1)), differences(of_three, singular(3, 1)));

// CHECK-NEXT: values 0 0 0
print("values ", |det(five)|, " ", |det(seven)|, " ", |grad(of_seven)(singular(7, 6))|, "\n");

// A size may not depend on a derivative, and a plain determinant holds none.
// CHECK-NEXT: static [0,0]
const tensor[5, 5] singular_constant = zeros[5, 5];
print("static ", zeros[2 + int(det(singular_constant))], "\n");

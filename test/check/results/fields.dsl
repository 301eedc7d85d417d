// Images and fields, on samples of a polynomial that the kernels reproduce.
// RUN: %dslc run %s --double | FileCheck %s --match-full-lines
// RUN: %dslc run -O0 %s --double | FileCheck %s --match-full-lines

input vec2 p = [4, 7];
function auto rounded(auto x) = round(1e6 * x) / 1e6 + 0.0;

// The samples hold x * y, at oblique positions.
auto grid = make_image({16, 16}, [1, -2], [[0.5, -0.25], [0.5, 1]], function(int[2] at) = 0.0);
auto I = sample(function(vec2 q) = q[0] * q[1], grid);
auto F = ctmr#4 ⊛ I;
// CHECK: 28 [7,4] [0,1] true false
print(rounded(F(p + 1e-9)), " ", rounded(∇F(p + 1e-9)), " ", rounded((∇⊗∇(bspln5 ⊛ I))(p)[0]), " ",
      inside(p, F), " ", inside(to_world(I, [0.9, 5]), F), "\n");

field(2)[] G(q) = q[0] * q[1];
// CHECK-NEXT: [28,16] [0,14] 0 130 [1,1]
print(rounded((∇⊗∇⊗∇(G * G))(p)[0, :, 1]), " ", rounded((∇⊗∇⊗∇(G * G))(p)[0, 0] / 2), " ",
      rounded((∇×∇(G * G))(p)), " ", rounded((∇•∇(G * G))(p)), " ", rounded(∇(log(G))(p) * p), "\n");

field(1)[] cube(s) = s^3;
// CHECK-NEXT: 12 12 true 1
print(∇cube(2), " ", ∇∇cube(2), " ", inside(1, cube), " ", rounded(evals(∇⊗∇G)[0](p)), "\n");

// A field keeps the values that it was formed with, also those that its functions read.
real gain = 2;
function real boost(real v) = gain * v;
auto boosted = boost(G);
gain = 5;
// CHECK-NEXT: 56 140
print(boosted(p), " ", boost(G)(p), "\n");

auto line = to_image([10, 11, 12], 0, 1);
int far = int(p[1]);
// CHECK-NEXT: {12,10,11,12,10,11,12,10,11,12,10,11,12,10,11}
print({ wrap(line)[i] | i in -far..far }, "\n");
// CHECK-NEXT: {10,10,11,12,12,11,10,10,11,12,12,11,10,10,11}
print({ mirror(line)[i] | i in -far..far }, "\n");
// CHECK-NEXT: 12 -1 11 12 11
print(clamp(line)[far], " ", border(line, -1)[far], " ", nearest(line, 1.4), " ", nearest(line, 99), " ",
      rounded((bspln3 ⊛ mirror(prefilter(line)))(1)), "\n");

// A fixed matrix leaves the sums of its products, and a sum with more totals than registers takes
// four terms at a time. The numbers are whole, so every order gives the same.
// RUN: %dslc %s --dump-after=precompute | FileCheck %s --check-prefix=IR
// RUN: %in_every_mode %s %t | FileCheck %s --match-full-lines

// IR-LABEL: export func @pulled
// IR: combine=[add, add, add]
// IR-NOT: bilinear
// IR: yield
// IR-COUNT-9: mul {{.*}} : f64
export function tensor[3] pulled(tensor[3,3] q, tensor[1001,3] points) = sum{ q • (x * x) | x in points };

// With no points the total is 0, whatever `q` holds.
// IR-LABEL: export func @ofAny
// IR: combine=[add, add, add]
// IR-COUNT-9: bilinear
// IR: yield
export function tensor[3] ofAny<n>(tensor[3,3] q, tensor[n,3] points) = sum{ q • (x * x) | x in points };

input int one = 1;
auto points = [ real((i * (c + one)) % 3) | i in 0..<1001, c in 0..<3 ];
auto q = [ real(one + r - 2 * c) | r in 0..<3, c in 0..<3 ];
// CHECK: [-3,3332,6667] [0,0,0]
print(pulled(q, points), " ", ofAny(q * inf, points[0..<one - 1]), "\n");

// The totals are far beyond 2^24, and their differences are still exact.
auto far = [ 4000.0 + c * one | i in 0..<1001, c in 0..<3 ];
// CHECK-NEXT: [8009001,8011003,-16020004]
print(pulled(real([[-1, 1, 0], [0, -1, 1], [1, 0, -1]] * one), far), "\n");

auto wide = [ real((i + c * one) % 2) | i in 0..<1001, c in 0..<6 ];
auto moments = [ sum{ (x + k) ⊗ (x - k) | x in wide } | k in 0..<32 ];
moments[one - 1, 0, 0] += 0; // keeps the array
// CHECK-NEXT: 500 -4002 -961460
print(moments[0, 0, 0], " ", moments[2, 0, 1], " ", moments[31, 5, 5], "\n");

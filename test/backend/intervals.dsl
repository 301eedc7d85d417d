// With AVX-512, `low < x && x < high` is one comparison of integers, and right at every edge.
// RUN: %dslc %s --triple=x86_64-linux-gnu --cpu=x86-64-v4 --emit=llvm | FileCheck %s --check-prefix=IR
// RUN: %in_every_mode %s %t | FileCheck %s --match-full-lines
// IR: icmp ult <{{[0-9]+}} x i32>
// IR-NOT: fcmp {{.*}} x float>

input real one = 1;
real zero = one - 1;
auto cases = [zero, -zero, 1e-44, one, 1.0000001, 1.9999999, 2, 3e38, 1 / zero, -1 / zero, zero / zero, -1.5];
auto x = [ cases[i % 12] | i in 0..<1200 ];
x[int(zero)] = zero; // keeps the array

// CHECK: 400 200
// CHECK-NEXT: 600 400
// CHECK-NEXT: 100 0
// CHECK-NEXT: 0 0
// CHECK-NEXT: 0 0
// CHECK-NEXT: 0 0
real[] highs = {2, 1 / zero, one, -zero, -3, zero / zero};
foreach (real high in highs) {
    print(sum{ 1 if 0 < v && v < high else 0 | v in x }, " ", sum{ 1 if 1 < v && v < high else 0 | v in x }, "\n");
}

// A window that misses an image with a constant border reads nothing, and gives that constant.
// RUN: %dslc %s --dump-after=probes --vector-bits=256 | FileCheck %s --check-prefix=IR
// RUN: %dslc run %s --vector-bits=256 | FileCheck %s --match-full-lines

// IR: %[[FILL:[0-9]+]] = const 7 : f32
// IR: sub %[[FILL]], %[[FILL]]
// IR: yield %[[FILL]],
// IR-NEXT: } else {
// IR: = rows

input real sample = 1;
input real zero = 0;
auto ones = make_image({5, 5}, [0, 0], identity[2], function(int[2] at) = sample);
auto F = bspln3 ⊛ border(ones, 7);

auto x = [-2.001, -2, -1, 2, 5, 6, 1e30, zero / zero, -1 / zero];
auto seen = [ [F([x[i], 2]), ∇F([x[i], 2])[0]] | i in 0..<9 ];
foreach (int i in 0..<9) {
    print(round(1000 * seen[i, 0]) / 1000 + 0, " ", round(1000 * seen[i, 1]) / 1000 + 0, "\n");
}
// CHECK: 7 0
// CHECK-NEXT: 7 0
// CHECK-NEXT: 6 -3
// CHECK-NEXT: 1 0
// CHECK-NEXT: 6 3
// CHECK-NEXT: 7 0
// CHECK-NEXT: 7 0
// CHECK-NEXT: {{-?nan -?nan}}
// CHECK-NEXT: {{-?nan -?nan}}

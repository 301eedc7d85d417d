// An input that sizes tensors has static code for its default, beside the code for any value.
// RUN: %dslc %s --dump-after=fuse | FileCheck %s --check-prefix=IR
// RUN: %dslc %s -o %t
// RUN: (%t && %t -side 40 && %t -side 3 && %t -side 0) | FileCheck %s

// IR: input_given port=0
// IR: f32[40,40]
// IR: } else {
// IR: f32[?,?]
input int side = 40;
input real scale = 1;
auto a = [ scale * (i + j) | i in 0..<side, j in 0..<side ];
foreach (int t in 0..<20) {
    a = transpose(a) + 1;
}

// CHECK: 94400
// CHECK-NEXT: 94400
// CHECK-NEXT: 198
// CHECK-NEXT: 0
print(sum(a), "\n");

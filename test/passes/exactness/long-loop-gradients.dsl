// The gradient of what each turn of a long loop reads is as accurate as `sum`.
// RUN: %dslc run %s | FileCheck %s --match-full-lines
// RUN: %dslc run %s -O0 | FileCheck %s --match-full-lines
input real tenth = 0.1;
input int count = 3000000;
function bool near(real found, real exact) = |found / exact - 1| < 1e-6;

// CHECK: scalar true
function real scalar(real w) {
    real total = 0;
    foreach (int i in 0..<count) { total += tenth * w; }
    return total;
}
print("scalar ", near(grad(scalar)(tenth), 300000), "\n");

// CHECK-NEXT: indexed true
function real indexed(tensor[100] w) {
    real total = 0;
    foreach (int i in 0..<count) { total += tenth * w[i % 2]; }
    return total;
}
print("indexed ", near(grad(indexed)(zeros[100])[1], 150000), "\n");

// CHECK-NEXT: while true
function real open_ended(vec3 w) {
    real total = 0;
    int i = 0;
    while (i < count) {
        total += tenth * sum(w);
        i += 1;
    }
    return total;
}
print("while ", near(grad(open_ended)([1, 2, 3])[2], 300000), "\n");

// CHECK-NEXT: stride true
input int stride = 0;
function real strided(tensor[100] w) {
    real total = 0;
    foreach (int i in 0..<count) { total += tenth * w[i * stride]; }
    return total;
}
print("stride ", near(grad(strided)(zeros[100])[0], 300000), "\n");

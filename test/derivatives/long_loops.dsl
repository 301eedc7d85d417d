// The reverse sweep through a loop costs a constant for each element read, changed or appended. With a
// copy in each turn, these would need some 10¹¹ steps or bytes.
// RUN: %dslc %s --double -o %t && (ulimit -v 2000000; ulimit -t 20; %t -n 1) | FileCheck %s
// RUN: %dslc %s --double -O0 -o %t && (ulimit -v 2000000; ulimit -t 20; %t -n 1) | FileCheck %s

const int n = 400000;
input real one = 1;
tensor[n] ones = full({n}, one);

function real reads(tensor[n] x) {
    real total = 0;
    foreach (int i in 0..<n) {
        if (i % 2 == 0) { total += x[i] * x[(i + 2) % n]; }
    }
    return total;
}
// CHECK: reads [2,0,2]
print("reads ", grad(reads)(ones)[0..2], "\n");

function real in_place(tensor[n] x) {
    auto t = x;
    foreach (int i in 1..<n) {
        if (t[i - 1] > 0) { t[i] *= t[i - 1]; }
    }
    return sum(t);
}
// CHECK-NEXT: in place [400000,399999,399998]
print("in place ", grad(in_place)(ones)[0..2], "\n");

function real rows(tensor[n] x) {
    auto m = reshape(x, {n / 40, 40});
    foreach (int i in 1..<n / 40) { m[i, :] *= m[i - 1, :]; }
    return sum(m);
}
// CHECK-NEXT: rows [10000,9999]
print("rows ", grad(rows)(ones)[39..40], "\n");

function real appends(real x) {
    real[] s = {x};
    while (length(s) < n) { s = s @ (s[length(s) - 1] * x); }
    return s[n - 1];
}
// CHECK-NEXT: appends 400000
print("appends ", grad(appends)(one), "\n");

// The reverse sweep repeats no print, and a fault stops the program before the reverse sweep begins.
// RUN: %dslc %s -o %t && %t | FileCheck %s --match-full-lines
// RUN: %status 1 %t -last 100000000 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: %dslc %s -O0 -o %t && %t | FileCheck %s --match-full-lines

input int last = 2;

function real loud(real x) {
    print("term ", x, "\n");
    return x * x;
}
function real f(tensor[80] t) {
    auto u = t;
    int k = 0;
    while (k < 2) {
        k += 1;
        // FAULT: effects.dsl:[[@LINE+1]]:{{.*}}100000000
        u[k] *= max{ loud(u[i * last]) | i in 0..1 };
    }
    return u[1] + u[2];
}
print(grad(f)([ real(i + last) | i in 0..<80 ])[0..2], "\n");
// CHECK:      term 2
// CHECK-NEXT: term 4
// CHECK-NEXT: term 2
// CHECK-NEXT: term 4
// CHECK-NEXT: [0,16,72]

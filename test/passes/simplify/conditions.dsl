// The body of `if (a && b)` moves into the arm that works out `b`, and shares its work.
// RUN: %dslc %s --dump-after=lanes | FileCheck %s --check-prefix=IR
// RUN: %in_every_mode %s %t | FileCheck %s --match-full-lines

// IR: = exp
// IR-NOT: = exp

input int count = 7;

// CHECK: 0 0 20 55 0 0 0
// CHECK-NEXT: 7 7 7 7 7 5 6
foreach (int i in 1..count) {
    int both = 0;
    if (i < 5 && exp(real(i)) > 10) { both = int(round(exp(real(i)))); }
    print(both, " " if i < count else "\n");
}
foreach (int i in 0..<count) {
    int either = i;
    if (i < 2 || log(real(i)) < 1.5) { either = count; }
    print(either, " " if i < count - 1 else "\n");
}

// Invariant work fails only if its loop runs, and only after what the loop printed before it.
// RUN: %dslc %s -o %t
// RUN: %t -at 1000000000 -by 0 | FileCheck %s --match-full-lines -DTOTAL=0
// RUN: %t -reads -3 -sums -3 -at 1000000000 | FileCheck %s --match-full-lines -DTOTAL=0
// RUN: %t -reads 2 -sums 2 -divisions 2 | FileCheck %s --match-full-lines -DTOTAL=59463
// RUN: %status 1 %t -reads 1 -at 100 2>&1 | FileCheck %s --check-prefix=READ
// RUN: %status 1 %t -sums 1 -at 100 2>&1 | FileCheck %s --check-prefix=SUM
// RUN: %status 1 %t -divisions 1 -by 0 2>&1 | FileCheck %s --check-prefix=DIVISION
// RUN: %status 1 %t -prints 2 -at 100 2>&1 | FileCheck %s --check-prefix=PRINT
input int reads = 0;
input int sums = 0;
input int divisions = 0;
input int prints = 0;
input int at = 1;
input int by = 20;

int[] a = { i * by / 20 | i in 0..<100 };
int total = 0;
// READ: empty-loops.dsl:[[@LINE+1]]:{{.*}} index 100 is out of range
foreach (int turn in 0..<reads) { total = 2 * total + a[at]; }
// SUM: empty-loops.dsl:[[@LINE+1]]:{{.*}} index 100 is out of range
foreach (int turn in 0..<sums) { total = 2 * total + sum{ a[at * i] | i in 0..<100 }; }
// DIVISION: empty-loops.dsl:[[@LINE+1]]:{{.*}} zero
foreach (int turn in 0..<divisions) { total = 2 * total + 100 / by; }
foreach (int turn in 0..<prints) {
    // PRINT: turn 0
    print("turn ", turn, "\n");
    // PRINT: empty-loops.dsl:[[@LINE+1]]:{{.*}} index 100 is out of range
    total += sum{ a[at * i] | i in 0..<100 };
}
// CHECK: [[TOTAL]]
print(total, "\n");

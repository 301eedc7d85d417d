// Sums into arrays of run-time shape are shared among threads, whose number changes no bit.
// RUN: %dslc %s --explain -o %t | FileCheck %s --check-prefix=PLAN
// RUN: %t -rows 200000 -bins 7 -n 1 > %t.one && %t -rows 200000 -bins 7 -n 3 | cmp - %t.one
// RUN: FileCheck %s < %t.one
// RUN: %t -rows 0 -bins 2 | FileCheck %s --check-prefix=NONE

input int rows;
input int bins;
auto points = [ real((i + j) % 3) | i in 0..<rows, j in 0..<bins ];

// PLAN: auto totals
// PLAN: threads;{{.*}} updates f64[?,?] in place
// CHECK{LITERAL}: [28572,28572,28572,28572,28572,28572,28572] 1399999
// NONE{LITERAL}: [0,0] 0
auto totals = scatter_add(zeros[bins, bins], [ i % bins | i in 0..<rows ], points);
print(totals[0], " ", sum(totals), "\n");
print(sum{ sin(row * sum(row)) | row in points }, "\n");

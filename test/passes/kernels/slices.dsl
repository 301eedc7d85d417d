// A slice assignment reads all of the old array before it writes any of it.
// RUN: %in_every_mode %s %t | FileCheck %s --match-full-lines
input int one = 1;
auto x = [ i * i + one | i in 0..<100 ];

// CHECK: own true
auto own = x;
own[1..<99] = 2 * own[1..<99];
print("own ", all{ own[i] == (x[i] if i % 99 == 0 else 2 * x[i]) | i in 0..<100 }, "\n");

// CHECK-NEXT: neighbours true
auto both = x;
both[1..<99] = both[0..<98] + both[2..<100];
print("neighbours ", all{ both[i] == (x[i] if i % 99 == 0 else x[i - 1] + x[i + 1]) | i in 0..<100 }, "\n");

// CHECK-NEXT: shifted true
auto moved = x;
moved[one..<one + 30] = moved[0..<30] + 1;
print("shifted ", all{ moved[i] == (x[i - 1] + 1 if i >= 1 && i <= 30 else x[i]) | i in 0..<100 }, "\n");

// CHECK-NEXT: column true
auto grid = [ 40 * i + j + one | i in 0..<40, j in 0..<40 ];
auto turned = grid;
turned[:, 5 * one] = -turned[3, :];
print("column ", all{ turned[i, j] == (-grid[3, i] if j == 5 else grid[i, j]) | i in 0..<40, j in 0..<40 }, "\n");

// The pivot's own row changes before the later rows have read it.
// CHECK-NEXT: pivot true
auto m = grid;
auto pivot = m[7 * one];
foreach (int i in 0..<40) { m[i] -= i * pivot; }
print("pivot ", all{ m[i, j] == grid[i, j] - i * grid[7, j] | i in 0..<40, j in 0..<40 }, "\n");

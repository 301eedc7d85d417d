// Lanes that lie a few scalars apart, forwards or backwards, move as whole registers.
// RUN: %dslc %s --cpu=x86-64-v4 --emit=llvm | FileCheck %s --check-prefix=IR --implicit-check-not=masked.gather --implicit-check-not=masked.scatter
// IR: masked.store
// RUN: %in_every_mode %s %t | FileCheck %s --match-full-lines
// CHECK: [3000,6000,1] [0,0,1] [1501500,3003000,1001]
// CHECK: 6000 0 3003000

input real gain = 3;
auto x = [ gain * i | i in 0..2000 ];
x[int(gain) - 3] = 0; // keeps the array
auto rows = [ [x[1000 - i], x[2000 - 2 * i], 1] | i in 0..1000 ];
rows[int(gain) - 3, 2] = 1;
print(rows[0], " ", rows[1000], " ", [ sum{ rows[i, c] | i in 0..1000 } | c in 0..2 ], "\n");
auto back = [ 0.0 | i in 0..2000 ];
foreach (int i in 0..1000) { back[2000 - 2 * i] = rows[i, 1]; }
print(back[2000], " ", back[1999], " ", sum(back), "\n");

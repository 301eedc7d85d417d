// The last, partial vector of a strided read needs no gather, and reads nothing past the end.
// RUN: %dslc %s --cpu=x86-64-v3 --emit=llvm | FileCheck %s --check-prefix=IR --implicit-check-not=masked.gather
// IR: masked.load
// RUN: %in_every_mode %s %t | FileCheck %s --match-full-lines
// CHECK: 0 600 6000 3003000

input real gain = 3;
auto x = [ gain * i | i in 0..2000 ];
x[int(gain) - 3] = 0; // keeps the array
auto even = [ x[2 * i] | i in 0..1000 ];
even[int(gain) - 3] = 0;
print(even[0], " ", even[100], " ", even[1000], " ", sum(even), "\n");

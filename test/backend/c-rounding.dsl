// Emitted C rounds each product, whatever the C compiler's default.
// REQUIRES: gcc, clang-19
// RUN: %dslc %s --emit=c -o %t.c
// RUN: gcc -O2 -march=haswell -S %t.c -o - | FileCheck %s --implicit-check-not=vfm --implicit-check-not=vfnm
// RUN: clang-19 -O2 -march=haswell -S %t.c -o - | FileCheck %s --implicit-check-not=vfm --implicit-check-not=vfnm
// CHECK: vmulss

export function real difference(real a, real b, real c) = a * b - c * b;

// A folded product with one packet of lanes loads its rows whole, though it is worth threads.
// RUN: %dslc %s --triple=x86_64-linux-gnu --cpu=x86-64-v4 --emit=llvm | FileCheck %s --implicit-check-not=masked.gather
// CHECK: masked.load
export function tensor[7,7] thin(tensor[7,100000] a, tensor[100000,7] b) = a • b;

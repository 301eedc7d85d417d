// AVX2's masked store is slow, so the end of a row of static length takes narrower plain ones.
// RUN: %dslc %s --cpu=x86-64-v3 --emit=llvm | FileCheck %s --implicit-check-not=masked.store --implicit-check-not=masked.scatter
// CHECK-DAG: store <4 x float>
// CHECK-DAG: store <2 x float>
export function auto shifted(tensor[300,103] a) = [ a[i, j + 1] * 2 | i in 0..<300, j in 0..<102 ];

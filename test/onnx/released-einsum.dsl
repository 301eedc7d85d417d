// Release 0.1.0 wrote this for an Einsum of bytes. Its totals go back to bytes, if they fit.
// RUN: %dslc call %s 1,2,3,4 5,6,7,8 | tr -d ' []' | xargs | FileCheck %s
// CHECK: 20,24,46,54
// RUN: not %dslc call %s 20,20,3,4 5,6,7,8 2>&1 | FileCheck %s --check-prefix=LARGE
// LARGE: the total 280 does not fit in uint8

export function tensor<uint8>[2,2] predict(tensor<uint8>[2,2] a, tensor<uint8>[2,2] b) {
  tensor<uint8>[2,2] c = [ sum{ a[i0, k] * b[k, i1] | k in 0..<2 } | i0 in 0..<2, i1 in 0..<2 ];
  tensor<uint8>[2,2] d = c + a;
  return d;
}

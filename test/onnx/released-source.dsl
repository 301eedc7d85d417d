// Source as release 0.1.0 wrote it declares sums of integers in their own type, and still runs.
// RUN: %dslc call %s 1,2,3,4,5,6 100,200,3,4 1,2,3 1,2 1,2 | tr -d ' []' | xargs | FileCheck %s
// CHECK: 6,15 720 1,3,6,4,9,15 2,5 200 8,13 6,15 3 3

// Imported from "sums.onnx".
import arrays;
import nn;

const tensor<int32>[3,1] xt = [[1], [1], [1]];
const tensor<int32>[1,1,2] c_1 = [[[2, 3]]];

export function (tensor<int32>[2,1], tensor<int32>[1,1], tensor<int32>[2,3], tensor<int32>[2,1],
    tensor<uint8>[1,1], tensor<int32>[1,1,2], tensor<int32>[2,1], tensor<int64>[1,1],
    tensor<uint32>[1,1]) predict(tensor<int32>[2,3] x, tensor<uint8>[2,2] u, tensor<uint8>[1,1,3] v,
    tensor<int64>[1,2] x64, tensor<uint32>[1,2] x32) {
  tensor<int32>[2,1] a = sum(x, axis=1, keepdims=true);
  tensor<int32>[1,1] b =
      [ product{ x[k0, k1] | k0 in 0..<2, k1 in 0..<3 } | i0 in 0..<1, i1 in 0..<1 ];
  tensor<int32>[2,3] c = arrays.cumsum(x, axis=1);
  tensor<int32>[2,1] sum_1 = sum(x, axis=1, keepdims=true);
  tensor<int32>[2,1] d = sum_1 / 3;
  tensor<uint8>[1,1] g = [ max{ u[k0, k1] | k0 in 0..<2, k1 in 0..<2 } | i0 in 0..<1, i1 in 0..<1 ];
  tensor<int32>[1,1,3] t = int32(v);
  tensor<int32>[1,1,2] h = nn.conv1d(t, c_1);
  tensor<int32>[2,1] k = matmul(x, xt);
  tensor<int64>[1,1] l = sum(x64, axis=1, keepdims=true);
  tensor<uint32>[1,1] m = sum(x32, axis=1, keepdims=true);
  return (a, b, c, d, g, h, k, l, m);
}

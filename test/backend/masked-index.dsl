// An index is the low half of a sorted key, and is also printed. LLVM 19 once used the whole key.
// RUN: %dslc run %s -- -x 2 2 0 1 2 2 2 0 2 2 0 1 0 1 3 0 | FileCheck %s
// CHECK: {{\[\[}}0,1,0,0],[2,2,0,0]] {{\[\[}}3,3,0,1],[0,0,2,3]]
import sorting;
input tensor<uint8>[4,4] x;
auto (values, places) = sorting.top_k(x, 2, axis=0, largest=false);
auto wide = int64(places);
print([ x[int(wide[i, j]), j] | i in 0..<2, j in 0..<4 ], " ", wide, "\n");

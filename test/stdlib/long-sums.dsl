// Running sums and sums of segments keep their accuracy over millions of terms.
// RUN: %dslc run %s | FileCheck %s --match-full-lines
// RUN: %dslc run %s --backend=c | FileCheck %s --match-full-lines
import arrays;
import sparse;

const int n = 20000000;
input real tenth = 0.1;
input int last = n - 1;

// CHECK: 2000000 2000000 1999999.88
auto tenths = full({n}, tenth);
print(arrays.cumsum(tenths)[last], " ", arrays.cumsum(tenths, reverse=true)[n - 1 - last], " ",
      arrays.cumsum(tenths, exclusive=true)[last], "\n");

// CHECK-NEXT: 100000
input float64 exact_tenth = 0.1;
print(arrays.cumsum(full({1000000}, exact_tenth))[last % 1000000], "\n");

// CHECK-NEXT: [1,inf,inf] [1,10000000000000000,1]
float64 one = exact_tenth * 10;
print(arrays.cumsum([one, one / 0, one]), " ", arrays.cumsum([one, 1e16 * one, -1e16 * one]), "\n");

// CHECK-NEXT: true
auto growth = arrays.cumprod(full({1000000}, 1 + tenth / 100000))[last % 1000000];
print(|growth / pow(float64(1 + tenth / 100000), 1000000) - 1| < 1e-6, "\n");

// The gradient is a running sum too.
// CHECK-NEXT: 400000
function real weighted(tensor[4000000] x) = sum(tenth * arrays.cumsum(x));
print(grad(weighted)(zeros[4000000])[n - 1 - last], "\n");

// CHECK-NEXT: true true
int[] firsts = { 0 | i in 0..<4000000 };
print(|sparse.segment_sum([tenth], firsts, firsts)[0] - 400000| < 4, " ",
      |sparse.segment_mean([tenth], firsts, firsts)[0] - 0.1| < 1e-6, "\n");

// CHECK-NEXT: [2000000]
print(arrays.bincount(full({n}, n - 1 - last), 1, tenth), "\n");

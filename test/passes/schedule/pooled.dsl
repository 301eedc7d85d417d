// A scatter into a large array runs on threads, with a copy of the array for each.
// RUN: %dslc %s --dump-after=schedule | FileCheck %s --check-prefix=IR
// IR: schedule="{{.*}}threads {{[0-9]+}} pooled"
// RUN: %dslc %s -o %t
// RUN: %t -n 1 > %t.one
// RUN: %t -n 2 > %t.two
// RUN: %t -n 5 > %t.five
// RUN: cmp %t.one %t.two && cmp %t.one %t.five
// RUN: FileCheck %s --match-full-lines < %t.five
// RUN: not %dslc %s --schedule='15:threads 4 pooled' -o %t 2>&1 | FileCheck %s --check-prefix=ILLEGAL
// ILLEGAL: pooled tasks need an accumulator that they share

input real gain = 2;
const int N = 300000;
auto table = [ [gain, 0.1 * (i % 7), 1] | i in 0..<N / 10 ];
function real loss(tensor[N / 10, 3] t) = sum{ t[k * 77 % (N / 10)] • [1, 2, k % 2] | k in 0..<N };

// The value keeps its bits with any number of threads.
auto (value, slope) = value_and_grad(loss)(table);
// CHECK: {{9299[0-9.]+}} [10,20,0] [10,20,10] [300000,600000,150000]
print(value, " ", slope[0], " ", slope[N / 10 - 1], " ", sum(slope, axis=0), "\n");

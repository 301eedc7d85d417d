// Values that are needed while compiling and cannot be had.
// RUN: %status 1 %dslc check %s --static-steps=100000 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

input int free;
input image(2)[] scan;
input int rows = 2;
real[rows] pair = {1, 2};
// CHECK: :[[@LINE+2]]:1: error: cannot assign to the input 'rows', which is fixed
// CHECK: note: a size needs it while compiling
rows = 3;
// CHECK: :[[@LINE+1]]:19: error: a default cannot read the input 'free' unless -D fixes it
input real gain = free;
int counter = 0;
counter += 1;
// CHECK: :[[@LINE+1]]:19: error: the default of 'bias' must be known while compiling
input real bias = counter;
// CHECK: :[[@LINE+2]]:15: error: the constant 'a' must be known while compiling
// CHECK: note: it reads 'counter', which the program assigns
const int a = counter;
// CHECK: :[[@LINE+2]]:15: error: the constant 'b' must be known while compiling, but it needs the input 'free', which has no default
// CHECK: note: fix the input with -D free=...
const int b = free;
// CHECK: :[[@LINE+2]]:15: error: the constant 'c' must be known while compiling, but it needs the input 'scan', which is read at run time
// CHECK: note: fix the input with -D scan=...
const int c = size(scan)[0];
// CHECK: :[[@LINE+1]]:15: error: computing the constant 'd' fails: integer division by zero: 1 / 0 (at {{.*}})
const int d = 1 / 0;
// CHECK: :[[@LINE+1]]:11: error: the constant 'e' has no value; give it one here, or with -D e=...
const int e;
function int spin(int k) { int x = k; while (x != 0) { x += 2; } return x; }
// CHECK: :[[@LINE+1]]:15: error: computing the constant 'f' takes more steps than the compiler allows; --static-steps raises the limit
const int f = spin(1);
function real square(real x) = x * x;
// CHECK: :[[@LINE+1]]:13: error: a size cannot depend on a derivative
print(zeros[int(grad(square)(1.0))]);
// CHECK: :[[@LINE+2]]:34: error: a size must be known while compiling
// CHECK: note: it reads 'n', which has a value only at run time
function int sized(int n) { real[n] s; return 1; }
// CHECK: :[[@LINE+1]]:1: error: assertion failed: order 1 2
assert(1 > 2, "order", 1, 2);

// Arguments and results that do not fit, and the calls that lead to an error.
// RUN: %status 1 %dslc check %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

function real scaled(real x, real gain = 1) = gain * x;
// CHECK: :[[@LINE+1]]:7: error: 'scaled' takes 1 to 2 arguments, not 0
print(scaled());
// CHECK: :[[@LINE+1]]:7: error: 'scaled' takes 1 to 2 arguments, not 3
print(scaled(1, 2, 3));
// CHECK: :[[@LINE+1]]:17: error: 'scaled' has no parameter 'gian'; did you mean 'gain'?
print(scaled(1, gian=2));
// CHECK: :[[@LINE+1]]:17: error: the argument 'x' is given twice
print(scaled(1, x=2));
// CHECK: :[[@LINE+1]]:7: error: the call of 'scaled' lacks the argument 'x'
print(scaled(gain=2));
// CHECK: :[[@LINE+1]]:14: error: expected real for the parameter 'x' of 'scaled', found string
print(scaled("a"));
function real inner<n>(tensor[n] a, tensor[n] b) = a • b;
// CHECK: :[[@LINE+1]]:21: error: 'n' of 'inner' is 3 in this argument, tensor[3], but 2 in tensor[2]
print(inner([1, 2], [1, 2, 3]));
// CHECK: :[[@LINE+1]]:13: error: expected tensor[n] for the parameter 'a' of 'inner', found tensor[2,2]
print(inner(identity[2], [1, 2]));
function real unsettled<n>(real x) = x * n;
// CHECK: :[[@LINE+1]]:7: error: the arguments of 'unsettled' do not settle 'n'
print(unsettled(1));
function auto ramp(const int count) = [ real(i) | i in 0..<count ];
// CHECK: :[[@LINE+1]]:38: error: the const parameter 'count' of 'ramp' must be known while compiling
foreach (int k in 1..2) { print(ramp(k)); }
// CHECK: :[[@LINE+2]]:15: error: 'partial' must return a value on every path
// CHECK: :[[@LINE+1]]:58: note: a path reaches this point with no 'return'
function real partial(real x) { if (x > 0) { return x; } }
// CHECK: :[[@LINE+1]]:25: error: 'empty' must return real
function real empty() { return; }
// CHECK: :[[@LINE+1]]:31: error: 'full' is void, so it returns no value
function void full() { return 1; }
// CHECK: :[[@LINE+2]]:59: error: 'mixed' returns string here, but int elsewhere
// CHECK: :[[@LINE+1]]:47: note: the other result is here
function auto mixed(bool b) { if (b) { return 1; } return "one"; }
// CHECK: :[[@LINE+1]]:48: error: a condition known only at run time cannot choose kernel#0
function auto chosen(bool b) { if (b) { return tent; } return ctmr; }
// CHECK: :[[@LINE+1]]:35: error: expected real for the parameter 'x', found string
function real badDefault(real x = "a") = x;
// CHECK: :[[@LINE+3]]:30: error: cannot apply '×' to tensor[2] and tensor[3]: it takes two vectors of length 3, or two of length 2
// CHECK: note: in the call of 'up' with tensor[2]
// CHECK: note: in the call of 'tilt' with tensor[2]
function auto up(auto v) = v × [0, 0, 1];
function auto tilt(auto v) = |up(v)|;
print(tilt([1, 2, 3]), tilt([1, 2]));
// CHECK: :[[@LINE+2]]:40: error: assertion failed: needs an odd length, not 2
// CHECK: note: in the call of 'middle' with tensor[2]
function real middle<n>(tensor[n] v) { assert(n % 2 == 1, "needs an odd length, not", n); return v[n / 2]; }
print(middle([1, 2]));
// CHECK: :[[@LINE+1]]:1: error: 'assert' takes a condition, and then any text and values to show
assert();
auto loader = load_tensor;
// CHECK: :[[@LINE+1]]:7: error: 'load_tensor' must be called by its own name
print(loader("a.npy"));
// CHECK: :[[@LINE+1]]:7: error: cannot apply 'max' to int, int and int: it takes two values, or one tensor
print(max(1, 2, 3));

// Types that cannot exist.
// RUN: %status 1 %dslc check %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

input int n;
// CHECK: :[[@LINE+2]]:6: error: a size must be known while compiling, but it needs the input 'n', which has no default
// CHECK: note: fix the input with -D n=...
real[n] a = {1, 2};
// CHECK: :[[@LINE+1]]:8: error: a size must be from 0 to 2147483647, but this one is -1
tensor[-1] b = zeros[2];
// CHECK: :[[@LINE+2]]:8: error: expected int for a size, found real
// CHECK: note: this may lose information, so write the conversion: int(...)
tensor[2.5] c = zeros[2];
// CHECK: :[[@LINE+1]]:1: error: a tensor of shape [2000000000,2000000000] is too large for any memory
tensor[2000000000, 2000000000] d = zeros[2];
// CHECK: :[[@LINE+1]]:1: error: a tensor has at most 32 axes
tensor[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1] e = 0;
// CHECK: :[[@LINE+1]]:8: error: a tensor cannot have elements of type tensor[2]
tensor<vec2>[2] f = zeros[2];
// CHECK: :[[@LINE+1]]:13: error: an image cannot have elements of type string
input image<string>(2)[] g;
// CHECK: :[[@LINE+1]]:13: error: the dimension must be 1, 2, 3 or 4, not 5
input image(5)[] h;
struct Ragged { int[] row; }
// CHECK: :[[@LINE+1]]:1: error: a sequence cannot hold Ragged, since its elements must all have one size
Ragged[] i = {};
// CHECK: :[[@LINE+1]]:14: error: a struct cannot hold field#1(2)[]
struct Bad { field#1(2)[] f; }
// CHECK: :[[@LINE+2]]:17: error: a tuple cannot hold kernel#0
// CHECK: :[[@LINE+1]]:37: error: a tuple cannot hold kernel#0
function (real, kernel#0) j() = (1, tent);
// CHECK: :[[@LINE+1]]:17: error: a parameter cannot be void
function real k(void nothing) = 1;
// CHECK: :[[@LINE+1]]:7: error: an input cannot be field#0(2)[]
input field#0(2)[] l;
// CHECK: :[[@LINE+1]]:7: error: 'auto' cannot stand here
input auto m;
// CHECK: :[[@LINE+1]]:13: error: an output cannot be kernel#0
output auto o = tent;
// CHECK: :[[@LINE+1]]:10: error: {} has no element type; declare one, as in int[] x = {}
auto p = {};
// CHECK: :[[@LINE+1]]:10: error: a tuple is only a function's result; take it apart with auto (a, b) = ...
auto q = (1, 2);
// CHECK: :[[@LINE+1]]:10: error: a sequence cannot hold kernel#0
auto r = {tent};
// CHECK: :[[@LINE+1]]:11: error: a tensor cannot hold int[1]
auto s = [{1}];
// CHECK: :[[@LINE+1]]:14: error: the elements differ in type: this one is string, but the first is int
auto t = [1, "a"];
// CHECK: :[[@LINE+1]]:19: error: the elements differ in type: this one is tensor[3], but the first is tensor[2]
auto u = {[1, 2], [1, 2, 3]};
// CHECK: :[[@LINE+1]]:14: error: a tuple cannot hold kernel#0
auto v = (1, tent);
// CHECK: :[[@LINE+1]]:6: error: 'w' needs a value, since it is declared auto
auto w;
// CHECK: :[[@LINE+1]]:1: error: a formula defines a field, not real
real x(point) = 1;
function void nothing() {}
// CHECK: :[[@LINE+1]]:10: error: a variable cannot be void
auto y = nothing();
// CHECK: :[[@LINE+1]]:7: error: this call gives no value
print(nothing());
// CHECK: :[[@LINE+1]]:11: error: this call gives no value
print(sin(nothing()));
// CHECK: :[[@LINE+1]]:7: error: cannot print kernel#0
print(tent);
// CHECK: :[[@LINE+1]]:26: error: expected a tuple of 3 values, found (int, int)
auto (one, two, three) = (1, 2);
// CHECK: :[[@LINE+1]]:7: error: tensor[3] has no constructor; a tensor is written [a, b, …]
print(vec3(1, 2, 3));

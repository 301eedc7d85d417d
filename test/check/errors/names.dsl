// Unknown, hidden and repeated names.
// RUN: %status 1 %dslc check %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

import nn;
import nn;
// CHECK: :[[@LINE+2]]:8: error: there is no standard module 'nm'
// CHECK: note: a file of your own is imported as: import "nm.dsl";
import nm;
real radius = 1;
// CHECK: :[[@LINE+1]]:7: error: unknown name 'raduis'; did you mean 'radius'?
print(raduis);
// CHECK: :[[@LINE+1]]:7: error: unknown function 'sqrtt'; did you mean 'sqrt'?
print(sqrtt(2));
// CHECK: :[[@LINE+1]]:10: error: the module 'nn' has no 'rellu'; did you mean 'relu'?
print(nn.rellu(1));
// CHECK: :[[@LINE+1]]:10: error: the module 'nn' has no '_shifted'
print(nn._shifted);
// CHECK: :[[@LINE+1]]:7: error: unknown function '_floating'
print(_floating(1));
// CHECK: :[[@LINE+2]]:6: error: 'radius' is already declared in this scope
// CHECK: note: the earlier declaration is here
real radius = 2;
// CHECK: :[[@LINE+1]]:1: error: unknown type 'vek3'; did you mean 'vec3'?
vek3 v = [1, 2, 3];
// CHECK: :[[@LINE+1]]:1: error: 'radius' is not a type
radius w = 1;
// CHECK: :[[@LINE+1]]:1: error: 'nn.relu' is not a type
nn.relu x = 1;
real sum = 0;
// CHECK: :[[@LINE+2]]:7: error: cannot call 'sum', which is real
// CHECK: note: this declaration hides the function of that name
print(sum([1, 2]), sum{ i | i in 0..2 });
// CHECK: :[[@LINE+1]]:7: error: cannot call int
print((1 + 2)(3));
// CHECK: :[[@LINE+1]]:29: error: 'again' cannot call itself: there is no recursion
function int again(int k) = again(k);
// CHECK: :[[@LINE+2]]:31: error: unknown function 'late'
// CHECK: note: a name is visible only after its declaration, which is here
function real early(auto x) = late(x);
function real late(real x) = x;
print(early(1));
// CHECK: :[[@LINE+2]]:45: error: 'first' is already a member of this struct
// CHECK: :[[@LINE+1]]:20: note: the earlier declaration is here
struct Pair { real first; real second; real first; }
struct Point { real x; }
// CHECK: :[[@LINE+2]]:16: error: Point has no member 'xx'
// CHECK: :[[@LINE+1]]:27: error: real has no members, so it has no 'x'
print(Point(1).xx, radius.x);

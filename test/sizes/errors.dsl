// Mistakes in sizes that show while compiling, although other extents are known only at run time.
// RUN: %status 1 %dslc check %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

input int n;
input tensor[?,3] a;
// CHECK: :[[@LINE+1]]:9: error: cannot apply '+' to tensor[?,3] and tensor[?,4]: their shapes do not broadcast
print(a + zeros[n, 4]);
// CHECK: :[[@LINE+1]]:7: error: cannot join tensor[?,3] and tensor[?,4] along axis 0
print(concat(a, zeros[n, 4]));
// CHECK: :[[@LINE+1]]:17: error: expected tensor[?,2] for 'b', found tensor[?,3]
tensor[?,2] b = a;
const int columns = shape(transpose(concat(a, a)))[0];
// CHECK: :[[@LINE+1]]:18: error: the constant 'rows' must be known while compiling, but it needs the input 'a'
const int rows = shape(a)[0] * columns;
// CHECK: :[[@LINE+1]]:13: error: '?' can only be an extent in a type
print(zeros[?]);
// CHECK: :[[@LINE+1]]:7: error: the elements of a tensor must all have one shape, but here it depends on their index
print([ zeros[i] | i in 0..<n ]);
// CHECK: :[[@LINE+1]]:12: error: a mask of shape [2] cannot select from an axis of shape [3]
print(a[:, [true, false]]);
// CHECK: :[[@LINE+1]]:17: error: indices of shape [2] do not broadcast with those of shape [3]
print(a[[0, 1], [0, 1, 2]]);
// CHECK: :[[@LINE+2]]:9: error: an index must be an integer or a range, not tensor[?]
// CHECK: note: a tensor of integers or of bools picks several elements
print(a[a[:, 0]]);
// CHECK: :[[@LINE+1]]:11: error: the step of a slice cannot be 0
print(a[::0]);
// CHECK: :[[@LINE+1]]:19: error: the axis -1 is named twice
print(sum(a, axis={1, -1}));
// CHECK: :[[@LINE+1]]:7: error: cannot apply 'argmax' to {{.*}}: it takes one axis
print(argmax(a, axis={0, 1}));
auto c = a;
// CHECK: :[[@LINE+1]]:8: error: expected tensor[3] for 'c[0]', found tensor[2]
c[0] = [1, 2];
int i = 0;
// CHECK: :[[@LINE+1]]:10: error: expected a tuple of 2 values, found int
(i, c) = 1;
// CHECK: :[[@LINE+1]]:7: error: cannot apply 'to_tensor' to tensor[?,3]: it takes a sequence
print(to_tensor(a));

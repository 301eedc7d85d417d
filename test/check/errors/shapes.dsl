// Indices, slices, reductions and shapes that do not fit.
// RUN: %status 1 %dslc check %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

input tensor[2,3] m;
input real[3] s;
input int k;
input int[] list;
int steps = 1;
steps += 1;
// CHECK: :[[@LINE+1]]:9: error: index 2 is out of range for an axis of length 2, in tensor[2,3]
print(m[2]);
// CHECK: :[[@LINE+1]]:12: error: index -1 is out of range for an axis of length 3, in tensor[2,3]
print(m[0, -1]);
// CHECK: :[[@LINE+1]]:9: error: index 3 is out of range for an axis of length 3, in real[3]
print(s[3]);
// CHECK: :[[@LINE+1]]:8: error: tensor[2,3] takes at most 2 indices, not 3
print(m[0, 0, 0]);
// CHECK: :[[@LINE+1]]:8: error: real[3] takes 1 index, not 2
print(s[0, 0]);
// CHECK: :[[@LINE+1]]:8: error: cannot index int
print(k[0]);
// CHECK: :[[@LINE+1]]:9: error: an index must be an integer or a range, not real
print(m[0.5]);
// CHECK: :[[@LINE+1]]:12: error: this slice leaves an axis of length 3, in tensor[2,3]
print(m[0, 1..3]);
// CHECK: :[[@LINE+1]]:12: error: this slice leaves an axis of length 3, in tensor[2,3]
print(m[0, k..<k + 4]);
// CHECK: :[[@LINE+1]]:1: error: a slice that is assigned must have constant ends
list[k..steps] = {};
// CHECK: :[[@LINE+1]]:18: error: cannot iterate over int
print({ i | i in k });
// CHECK: :[[@LINE+1]]:9: error: a sequence cannot hold int[], since its elements must all have one size
print({ list | i in 0..1 });
// CHECK: :[[@LINE+1]]:10: error: the loop's variable is declared int, but the elements are real
foreach (int i in {0.5}) { print(i); }
// CHECK: :[[@LINE+1]]:14: error: the axis of 'sum' must be named: sum(x, axis=k)
print(sum(m, 1));
// CHECK: :[[@LINE+1]]:19: error: tensor[2,3] has no axis 2
print(sum(m, axis=2));
// CHECK: :[[@LINE+1]]:7: error: 'all' takes bools, not tensor[2,3]
print(all(m));
// CHECK: :[[@LINE+1]]:7: error: 'max' cannot combine elements of type tensor[3]
print(max{ row | row in m });
// CHECK: :[[@LINE+1]]:7: error: 'sum' takes numbers, not string
print(sum{ "a" | i in 0..1 });
// CHECK: :[[@LINE+1]]:7: error: cannot apply 'argmax' to string: it takes a tensor or a sequence of numbers
print(argmax("a"));
// CHECK: :[[@LINE+1]]:7: error: cannot apply 'shape' to int[]: write length(...) for a sequence
print(shape(list));
// CHECK: :[[@LINE+1]]:7: error: cannot apply 'length' to int: it takes a sequence or a tensor
print(length(k));
// CHECK: :[[@LINE+1]]:7: error: cannot reshape tensor[2,3], which has 6 elements, to [4,-1]
print(reshape(m, {4, -1}));
// CHECK: :[[@LINE+1]]:18: error: expected a sequence of ints, such as {2, 3}, for the shape, found int
print(reshape(m, 6));
// CHECK: :[[@LINE+1]]:20: error: [0,0] does not name each axis of tensor[2,3] once
print(transpose(m, {0, 0}));
// CHECK: :[[@LINE+1]]:7: error: cannot broadcast tensor[2,3] to [3,3]
print(broadcast_to(m, {3, 3}));
// CHECK: :[[@LINE+1]]:7: error: 'concat' takes two tensors of one rank, not tensor[2,3] and tensor[3]
print(concat(m, m[0]));
// CHECK: :[[@LINE+1]]:7: error: tensor[2,3] has no axis 2
print(concat(m, m, axis=2));
// CHECK: :[[@LINE+1]]:7: error: cannot join tensor[2,3] and tensor[3,2] along axis 0: their other axes differ
print(concat(m, transpose(m)));
// CHECK: :[[@LINE+1]]:7: error: cannot apply 'matmul' to tensor[2,3] and tensor[4,2,2]: the first has 3 columns, but the second has 2 rows
print(matmul(m, zeros[4, 2, 2]));
// CHECK: :[[@LINE+1]]:7: error: cannot apply 'matmul' to tensor[3,2,2] and tensor[4,2,2]: their leading axes do not broadcast
print(matmul(zeros[3, 2, 2], zeros[4, 2, 2]));
// CHECK: :[[@LINE+1]]:7: error: cannot apply 'scatter_add' to tensor[2,3], real[1] and int: it takes a tensor, integer indices along its first axis, and what to add at each
print(scatter_add(m, {0.5}, 1));
// CHECK: :[[@LINE+1]]:7: error: cannot apply 'scatter_add' to tensor[2,3], int[2] and tensor[3,3]: the values need the target's element type, and a row of it for each index
print(scatter_add(m, {0, 1}, zeros[3, 3]));

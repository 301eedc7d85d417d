// Operands that an operator or a built-in function does not take.
// RUN: %status 1 %dslc check %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

input tensor[2,3] m;
input vec2 u;
input real[3] three;
input real[2] two;
struct A { real x; }
struct B { real x; }
struct Count { int n; }
// CHECK: :[[@LINE+1]]:9: error: cannot apply '+' to tensor[2,3] and tensor[2]: their shapes do not broadcast
print(m + u);
// CHECK: :[[@LINE+1]]:13: error: cannot apply '<' to bool and int
print(1 < 2 < 3);
// CHECK: :[[@LINE+1]]:11: error: cannot apply '%' to real and int: it takes integers, and fmod takes reals
print(1.5 % 2);
// CHECK: :[[@LINE+1]]:7: error: cannot apply '!' to int
print(!1);
// CHECK: :[[@LINE+1]]:11: error: cannot apply '<' to string and string
print("a" < "b");
// CHECK: :[[@LINE+1]]:9: error: cannot apply '•' to tensor[2,3] and tensor[2]: the first ends with [3], but the second starts with [2]
print(m • u);
// CHECK: :[[@LINE+1]]:9: error: cannot apply '•' to int and tensor[2]: each needs at least 1 axis
print(1 • u);
// CHECK: :[[@LINE+1]]:9: error: cannot apply ':' to tensor[2,3] and tensor[2]: each needs at least 2 axes
print(m : u);
// CHECK: :[[@LINE+1]]:9: error: cannot apply '×' to tensor[2] and tensor[3]: it takes two vectors of length 3, or two of length 2
print(u × m[0]);
// CHECK: :[[@LINE+1]]:13: error: cannot apply '⊗' to real[3] and tensor[2]: it takes tensors of numbers
print(three ⊗ u);
// CHECK: :[[@LINE+1]]:7: error: cannot apply '|…|' to real[3]: it takes a number or a tensor, and abs works on each element
print(|three|);
// CHECK: :[[@LINE+1]]:9: error: cannot apply '@' to int and int: one operand must be a sequence
print(1 @ 2);
// CHECK: :[[@LINE+1]]:13: error: cannot apply '@' to real[3] and string: their elements differ in type
print(three @ "a");
// CHECK: :[[@LINE+1]]:13: error: cannot apply '+' to real[3] and real[2]: their lengths differ
print(three + two);
// CHECK: :[[@LINE+1]]:11: error: cannot apply '+' to real[2] and tensor[2]: only a scalar is broadcast over a sequence, a struct or an image
print(two + u);
// CHECK: :[[@LINE+1]]:12: error: cannot apply '+' to A and B: they are different structs
print(A(1) + B(1));
// CHECK: :[[@LINE+2]]:16: error: expected int for the member 'n' of Count, found real
// CHECK: note: this may lose information, so write the conversion: int(...)
print(Count(1) * 0.5);
// CHECK: :[[@LINE+1]]:10: error: cannot apply '..' to real and int: a range is of integers
print(1.0..2);
// CHECK: :[[@LINE+1]]:7: error: cannot apply 'shift_left' to real and int: it takes integers
print(shift_left(1.5, 1));
// CHECK: :[[@LINE+1]]:7: error: cannot apply 'where' to int, int and int: it takes bools, and then two values of one element type
print(where(1, 2, 3));
// CHECK: :[[@LINE+1]]:7: error: 'lerp' takes 3 or 5 arguments, not 2
print(lerp(1, 2));
// CHECK: :[[@LINE+2]]:7: error: cannot apply '-' to tensor[2,3] and tensor[2]: their shapes do not broadcast
// CHECK: note: this arises within 'lerp', called with tensor[2], tensor[2,3], real
print(lerp(u, m, 0.5));
// CHECK: :[[@LINE+1]]:7: error: 'det' takes a square matrix, not tensor[2,3]
print(det(m));
// CHECK: :[[@LINE+1]]:7: error: 'inv' takes a real or a square matrix, not tensor[2,3]
print(inv(m));
// CHECK: :[[@LINE+1]]:7: error: 'solve' takes a square matrix, and a vector or matrix with as many rows, not tensor[2,3] and tensor[2]
print(solve(m, u));
// CHECK: :[[@LINE+1]]:7: error: 'trace' takes a square matrix, not tensor[2,3]
print(trace(m));
// CHECK: :[[@LINE+1]]:7: error: 'evals' takes a 2×2 or 3×3 matrix, not tensor[2,3]
print(evals(m));
// CHECK: :[[@LINE+1]]:7: error: 'evecs' takes a 2×2 or 3×3 matrix, not tensor[2,3]
print(evecs(m));
// CHECK: :[[@LINE+1]]:7: error: 'normalize' takes a tensor, not real[2]
print(normalize(two));
// CHECK: :[[@LINE+1]]:7: error: 'modulate' takes two tensors of one shape, not tensor[2] and tensor[2,3]
print(modulate(u, m));
// CHECK: :[[@LINE+1]]:13: error: expected string for the argument of 'bytes', found int
print(bytes(1));

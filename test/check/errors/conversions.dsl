// Conversions that must be written, and literals that fit nothing.
// RUN: %status 1 %dslc check %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

input int k;
input uint64 large;
// CHECK: :[[@LINE+2]]:9: error: expected int for 'a', found real
// CHECK: note: this may lose information, so write the conversion: int(...)
int a = 1.5;
// CHECK: :[[@LINE+1]]:11: error: the literal 256 does not fit in uint8, the type of 'b'
uint8 b = 256;
// CHECK: :[[@LINE+1]]:12: error: the literal -1 does not fit in uint32, the type of 'c'
uint32 c = -1;
// CHECK: :[[@LINE+2]]:11: error: the literal 3000000000 does not fit in an int
// CHECK: note: an int has 32 bits; use int64, or compile with --long-int
print(k + 3000000000);
// CHECK: :[[@LINE+1]]:10: error: expected tensor[2] for 'd', found tensor[3]
vec2 d = [1, 2, 3];
int[] whole = {1, 2};
// CHECK: :[[@LINE+1]]:12: error: expected real[] for 'e', found int[]
real[] e = whole;
// CHECK: :[[@LINE+1]]:12: error: expected int[2] for 'f', found int[]
int[2] f = whole;
// CHECK: :[[@LINE+2]]:3: error: expected int for 'k', found real
// CHECK: note: this may lose information, so write the conversion: int(...)
k += 0.5;
// CHECK: :[[@LINE+1]]:13: error: cannot apply '+' to uint64 and int
print(large + k);
// CHECK: :[[@LINE+1]]:7: error: cannot apply 'int' to string
print(int("3"));
// CHECK: :[[@LINE+1]]:9: error: the arms of the conditional differ in type: int and string
print(1 if k > 0 else "none");
// CHECK: :[[@LINE+1]]:12: error: a condition must be a bool, not int
print(1 if k else 2);
// CHECK: :[[@LINE+2]]:5: error: a condition must be a bool, not tensor<bool>[2]
// CHECK: note: all(...) or exists(...) gives one bool, and where(...) chooses element by element
if ([1, 2] > 0) { print(k); }
// CHECK: :[[@LINE+1]]:8: error: a condition known only at run time cannot choose a function
print((sin if k > 0 else cos)(1));
// CHECK: :[[@LINE+1]]:7: error: cannot apply 'bitcast' to int and the type float64: it takes numbers of equal widths
print(bitcast(k, float64));
// CHECK: :[[@LINE+1]]:18: error: expected the name of a numeric type, found int
print(bitcast(k, 3));

// Sizes that disagree, are negative or overflow stop the program, with the place and the shapes.
// RUN: %dslc %s -o %t
// RUN: for fault in $(seq 1 20); do %status 1 %t -fault $fault -m 2 -k 3 2>&1 || exit 1; done | FileCheck %s

input int fault;
input int m;
input int k;
auto a = zeros[m];
auto b = zeros[k];
function real inner<n>(tensor[n] x, tensor[n] y) = x • y;
function real loose(tensor[?] x, tensor[?] y) = sum((2 * x) * y);

// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} cannot apply '+' to tensor[2] and tensor[3]: their shapes do not broadcast
if (fault == 1) { print(a + b); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} cannot apply '*' to tensor[1] and tensor[3]
if (fault == 2) { print(zeros[m - 1] * b); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} cannot apply '•' to tensor[4,2] and tensor[3]
if (fault == 3) { print(zeros[4, m] • b); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} expected tensor[2] for the parameter 'y' of 'inner', found tensor[3]
if (fault == 4) { print(inner(a, b)); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} expected tensor[3] for 'v', found tensor[2]
if (fault == 5) { vec3 v = a; print(v); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} expected tensor[2] for 'v', which is declared with no '?', found tensor[3]
if (fault == 6) { auto v = a; v = b; print(v); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} a size must be from 0 to 2147483647, but this one is -1
if (fault == 7) { print(zeros[m - k]); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} a size must be from 0 to 2147483647, but this one is 4294967296
if (fault == 8) { int n = 32768 * m; print([ i | i in 0..<n * n ]); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} a tensor of shape [2000000,2000000,2000000] is too large for any memory
if (fault == 9) { int n = 1000000 * m; print(sum(zeros[n, n, n])); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} cannot reshape tensor[3], which has 3 elements, to [2,-1]
if (fault == 10) { print(reshape(b, {m, -1})); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} a mask of shape [3] cannot select from an axis of shape [2]
if (fault == 11) { print(a[b > 0]); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} index 2 is out of range for an axis of length 2
if (fault == 12) { print(a[[0, m]]); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} the elements differ in shape: one has [3], but the first [2]
if (fault == 13) { print([a, b]); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} the elements differ in size: one has an axis of length 2 where the first has 3
if (fault == 14) { auto c = [ real(i) | i in 0..<k ]; print([ c[c >= i] | i in 0..<m ]); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} cannot join tensor[2,2] and tensor[3,3] along axis 0
if (fault == 15) { print(concat(a ⊗ a, b ⊗ b)); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} expected tensor[2] for 'v[0]', found tensor[3]
if (fault == 16) { auto v = a ⊗ a; v[0] = b; print(v); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} the elements of a sequence must all have one shape, but these have [2] and [3]
if (fault == 17) { tensor[?][] s = {a}; print(s @ b); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} the step of a slice cannot be 0
if (fault == 18) { print(b[::m - 2]); }
// CHECK: faults.dsl:11:{{.*}} cannot apply '*' to tensor[1] and tensor[3]
if (fault == 19) { print(loose([1], b)); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}} this size is a part of 4899930000, which overflows an int
if (fault == 20) { int n = 35000 * m; print(length(zeros[n * (n - 1) / 2])); }

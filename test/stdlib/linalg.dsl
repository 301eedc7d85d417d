// Stacks of matrices, the options of the factorisations, and results that are exact.
// RUN: %dslc run %s | FileCheck %s --match-full-lines
// RUN: %dslc run %s -O0 --backend=c | FileCheck %s --match-full-lines
import linalg;

input real one = 1;
function auto digits(auto x) = round(1e3 * x) + 0;
int two = int(2 * one);

// CHECK: stack {{\[\[\[}}2,0],[1,3]],{{\[\[}}nan,nan],[nan,nan]]] [3584,nan]
auto stack = one * [[[4, 2], [2, 10]], [[1, 2], [2, 1]]];
print("stack ", linalg.cholesky(stack), " ", digits(linalg.logdet(stack)), "\n");

// CHECK-NEXT: tuples {1,2,2} [-1,3] [707,707] | [1,-1]
auto (values, vectors) = linalg.eigh([stack]);
auto (signs, logarithms) = [ linalg.slogdet(m) | m in stack ];
print("tuples ", shape(values), " ", values[0, 1], " ", digits(vectors[0, 1, :, 1]), " | ", signs, "\n");

// CHECK-NEXT: indices [2,0,1] true
tensor<int>[3, 3] whole = [[1, 1, 1], [4, 0, 0], [2, 4, 0]];
auto (p, l, u) = linalg.lu(whole * int(one), p_indices=true);
print("indices ", p, " ", all(l[p] • u == whole), "\n");

// CHECK-NEXT: shapes {5,5} {2} {2,2} | {5,2} {2,2}
auto tall = [ sin(one + i * j) | i in 0..<5, j in 0..<2 ];
auto (left, singular, right) = linalg.svd(tall);
auto (thin, singular', right') = linalg.svd(tall, full_matrices=false);
print("shapes ", shape(left), " ", shape(singular), " ", shape(right), " | ", shape(thin), " ", shape(right'), "\n");

// Bisection finds the values of a diagonal matrix to the last bit.
// CHECK-NEXT: diagonal true
auto ramp = [ (i - 10) * one / 3 | i in 0..<20 ];
auto (found, axes) = linalg.eigh(identity[20] * ramp[::-1]);
print("diagonal ", all(found == ramp) && all(axes == identity[20][::-1]), "\n");

// CHECK-NEXT: cut [1000,1000000] [1000,0]
auto weak = one * [[1, 0], [0, 1e-3]];
print("cut ", round(digits(linalg.lstsq(weak, [1, 1])) / 10) * 10, " ", digits(linalg.lstsq(weak, [1, 1], rcond=0.01)), "\n");

// CHECK-NEXT: mixed true [1,0]
auto wide = linalg.solve_triangular(stack[0], float64([4, 0]));
print("mixed ", element_type(wide) == float64, " ", wide, "\n");

// CHECK-NEXT: free {{\[\[}}0,1],[0,0]] [1000,2236] [2,3]
auto free = [ real(i + j) | i in 0..<two, j in 0..<two ];
print("free ", linalg.triu(free, 1), " ", digits(linalg.vector_norm(free)), " ",
      linalg.einsum("ij,j->i", free, [-1, 2]), "\n");

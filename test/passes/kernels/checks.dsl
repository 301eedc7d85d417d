// RUN: %dslc %s --dump-after=checks | FileCheck %s

// CHECK-LABEL: @proved(
// CHECK-NOT: check
export function tensor[98] proved(tensor[100] a) = [ a[i + 2] - a[i] | i in 0..<98 ];

// CHECK-LABEL: @whole_sequence(
// CHECK-NOT: check
export function real whole_sequence(real[] a) = sum{ a[i] * a[length(a) - 1 - i] | i in 0..<length(a) };

// The checks run only if a test at the corners fails. The nest that does the work has none.
// CHECK-LABEL: @strided(
// CHECK: {{^ *if }}
// CHECK: check
// CHECK: } else {
// CHECK-NOT: check
// CHECK: extract %a,
// CHECK-NOT: check
export function tensor[8,8] strided(real[] a, int stride) = [ a[i * stride + j] | i in 0..<8, j in 0..<8 ];

// No corner says anything of an index that is read from an array.
// CHECK-LABEL: @gathered(
// CHECK-NOT: {{^ *if }}
// CHECK: map
// CHECK: check
// CHECK-NEXT: extract %a,
export function tensor[80] gathered(tensor[100] a, tensor<int>[80] at) = [ a[at[i]] | i in 0..<80 ];

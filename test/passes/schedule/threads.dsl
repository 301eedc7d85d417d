// RUN: %dslc %s --triple=x86_64-linux-gnu --cpu=x86-64-v3 --dump-after=tile | FileCheck %s

// CHECK-LABEL: @small(
// CHECK-NOT: threads
export function tensor[100] small(tensor[100] a) = exp(a);

// CHECK-LABEL: @large(
// CHECK: map {{.*}} threads lanes=
export function tensor[1000000] large(tensor[1000000] a) = exp(a);

// Each task gives a partial sum, and these are added in order.
// CHECK-LABEL: @total(
// CHECK: [[PARTS:%[0-9a-z.]+]] = map {{.*}} threads combine=[stack]
// CHECK: extract [[PARTS]],
export function real total(tensor[1000000] a) = sum(a);

// Each task has its own bins.
// CHECK-LABEL: @histogram(
// CHECK: map {{.*}} threads combine=[stack] : f64[{{[0-9]+}},50]
// CHECK: accumulate
// CHECK: add_at
export function tensor[50] histogram(tensor<int>[1000000] bins, tensor[1000000] weights) =
    scatter_add(zeros[50], bins, weights);

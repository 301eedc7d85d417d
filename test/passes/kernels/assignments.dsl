// RUN: %dslc %s --dump-after=kernels | FileCheck %s

// Each element needs only itself, so there is no temporary.
// CHECK-LABEL: @direct(
// CHECK-NOT: combine=[stack]
// CHECK: accumulate %x
// CHECK: = mul
// CHECK: store_at
export function tensor[100] direct(tensor[100] x, tensor[98] b) {
    auto a = x;
    a[1..<99] = 2 * a[1..<99] + b;
    return a;
}

// A slice that reads its neighbours, and holds most of the array, goes straight into a new one.
// CHECK-LABEL: @overlapping(
// CHECK-NOT: combine=[stack]
// CHECK: [[NEW:%[0-9a-z.]+]] = undefined : f32[100]
// CHECK: accumulate [[NEW]]
// CHECK: map
// CHECK: extract %x,
// CHECK: store_at
export function tensor[100] overlapping(tensor[100] x) {
    auto a = x;
    a[1..<99] = a[0..<98] + a[2..<100];
    return a;
}

// A small one goes through a temporary.
// CHECK-LABEL: @small_overlap(
// CHECK: [[SLICE:%[0-9a-z.]+]] = map {{.*}} : f32[98]
// CHECK: accumulate %x
// CHECK: map
// CHECK: extract [[SLICE]],
export function tensor[1000] small_overlap(tensor[1000] x) {
    auto a = x;
    a[1..<99] = a[0..<98] + a[2..<100];
    return a;
}

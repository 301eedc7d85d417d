// RUN: %dslc %s --triple=x86_64-linux-gnu --cpu=x86-64-v3 --dump-after=tile | FileCheck %s

// Colours would fill three lanes, so the axes merge.
// CHECK-LABEL: @colours(
// CHECK: map {{%[0-9]+}} lanes=8 combine=[stack] : f32[300]
export function tensor[100,3] colours(tensor[100,3] a) = 2 * a;

// The lanes run along the rows, as memory does.
// CHECK-LABEL: @row_sums(
// CHECK-NOT: lanes
// CHECK: map {{.*}} lanes={{[0-9]+}} combine=[add
// CHECK: extract %a,
export function tensor[20] row_sums(tensor[20,256] a) = sum(a, axis=1);

// CHECK-LABEL: @column_sums(
// CHECK: map {{%[0-9]+}} lanes=64 combine=[stack]
// CHECK-NOT: lanes
export function tensor[256] column_sums(tensor[20,256] a) = sum(a, axis=0);

// CHECK-LABEL: @doubles(
// CHECK: map {{%[0-9]+}} lanes=4 combine=[stack]
export function tensor<float64>[100] doubles(tensor<float64>[100] a) = a + a;

// CHECK-LABEL: @prints(
// CHECK-NOT: {{lanes|threads}}
function real shown(real x) { print(x); return x; }
export function tensor[999999] prints(tensor[999999] a) = [ shown(a[i]) | i in 0..<999999 ];

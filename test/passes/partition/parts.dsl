// RUN: %dslc %s --cpu=x86-64-v4 --dump-after=schedule | FileCheck %s
// REQUIRES: x86_64
import nn;

// Seven columns take two terms at a time, and the odd term comes last.
// CHECK-LABEL: @narrow(
// CHECK: [[PARTIALS:%[0-9a-z.]+]] = map {{.*}} schedule="lanes 1 16;{{.*}} : f32[7,14]
// CHECK-COUNT-2: extract [[PARTIALS]],
// CHECK: extract %a,
export function tensor[7,7] narrow(tensor[7,10001] a, tensor[10001,7] b) = a • b;

// A large matrix is read eight rows at a time. The three rows that are left come last.
// CHECK-LABEL: @banded(
// CHECK: [[BANDS:%[0-9a-z.]+]] = accumulate {{.*}} : f32[17,8000]
// CHECK-COUNT-8: extract %b,
// CHECK: store_at
// CHECK: extract [[BANDS]],
// CHECK: extract %b,
export function tensor[8000] banded(tensor[2003] a, tensor[2003,8000] b) = a • b;

// CHECK-LABEL: @cached(
// CHECK-NOT: accumulate
export function tensor[500] cached(tensor[500] a, tensor[500,500] b) = a • b;

// Each channel is padded just before it is read, and the rows of its stencil share their loads.
// CHECK-LABEL: @depthwise(
// CHECK: [[PADDED:%[0-9a-z.]+]] = accumulate {{.*}} : f32[58,64]
// CHECK: map {{.*}} sliding"
// CHECK-COUNT-9: extract [[PADDED]],
export function tensor[1,64,56,56] depthwise(tensor[1,64,56,56] x, tensor[64,1,3,3] w) =
    nn.conv2d(x, w, padding=1, groups=64);

// Few columns get dot products. The usual tiles have a panel of a fixed size.
// CHECK-LABEL: @any_size(
// CHECK: if
// CHECK-NEXT: map {{.*}} schedule="transpose 1; jam
// CHECK: else
// CHECK: map {{.*}} schedule="lanes 1 64; inside 0 by {{[0-9]+}}; split 1024; pack 1; jam 0 6; tail
export function tensor[m,n] any_size<m,k,n>(tensor[m,k] a, tensor[k,n] b) = a • b;

// Clamped indices need no checks.
// CHECK-LABEL: @clamped(
// CHECK-NOT: out of range
export function tensor[n] clamped<n>(tensor[n] x) = [ x[max(i - 1, 0)] + x[min(i + 1, n - 1)] | i in 0..<n ];

// The size of a result is checked before the work, so the result is built in the caller's memory.
// RUN: %dslc %s --emit=shared --dump-after=checks | FileCheck %s
// CHECK-NOT: map
// CHECK: check {{.*}} for the result of 'inner'
// CHECK: map
// RUN: %dslc %s --emit=shared --dump-after=buffers | FileCheck %s --check-prefix=MEMORY --implicit-check-not='copy %'
// MEMORY: func @inner
export function tensor[k] inner<n,k>(tensor[n] a, tensor[k] like) = 2 * a;

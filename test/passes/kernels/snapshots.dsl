// A copy of the pivot's row lets the matrix change in place.
// RUN: %dslc %s --dump-after=kernels | FileCheck %s
// RUN: %dslc %s --dump-after=buffers | FileCheck %s --check-prefix=BUFFERS
// BUFFERS-LABEL: @eliminate(
// BUFFERS-NOT: {{local.*200,200}}
// BUFFERS: {{^ *for }}
// BUFFERS-NOT: {{copy |local.*200,200}}

// CHECK-LABEL: @eliminate(
// CHECK: = for
// CHECK: [[PIVOT:%[0-9a-z.]+]] = map {{.*}} : f32[200] (
// CHECK: accumulate
// CHECK: extract [[PIVOT]],
// CHECK: store_at
export function tensor[200,200] eliminate(tensor[200,200] x) {
    auto m = x;
    foreach (int k in 0..<200) {
        auto pivot = m[k];
        foreach (int i in 0..<200) { m[i] -= m[i, k] * pivot; }
    }
    return m;
}

// RUN: %dslc %s --dump-after=buffers | FileCheck %s

// The only copy is that of the argument.
// CHECK-LABEL: @in_place(
// CHECK-NOT: local
// CHECK: copy %a,
// CHECK-NOT: {{copy |local}}
// CHECK: {{^  for }}
// CHECK-NOT: {{copy |local}}
export function tensor[100,100] in_place(tensor[100,100] x, int steps) {
    auto a = x;
    foreach (int step in 0..<steps) { a[step % 100] += a[step % 100]; a[0, 1] = step; }
    return a;
}

// The loop carries offsets into a pool.
// CHECK-LABEL: @trade(
// CHECK: = for {{.*}} : i32, i32
// CHECK-NOT: {{copy |local}}
// CHECK: {{^    yield}}
export function tensor[50000] trade(tensor[50000] x, int steps) {
    auto now = x;
    auto before = x;
    foreach (int step in 0..<steps) {
        auto next = [ now[(i + 1) % 50000] - before[i] | i in 0..<50000 ];
        before = now;
        now = next;
    }
    return now;
}

// CHECK-LABEL: @swap(
// CHECK: local type=f32[2,50000]
// CHECK: = for {{.*}} (%step: i32, [[A:%[0-9]+]]: i32, [[B:%[0-9]+]]: i32)
// CHECK-NOT: {{copy |local}}
// CHECK: yield [[B]], [[A]]
export function tensor[50000] swap(tensor[50000] x, int steps) {
    auto a = x;
    auto b = x;
    foreach (int step in 0..<steps) {
        foreach (int i in 1..<49999) { b[i] = a[i - 1] + a[i + 1]; }
        auto old = a;
        a = b;
        b = old;
    }
    return a;
}

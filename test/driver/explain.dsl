// --explain says how each costly line runs.
// RUN: %dslc %s --triple=x86_64-linux-gnu --cpu=x86-64-v3 --explain --emit=llvm -o %t.ll 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=cheap

// CHECK: explain.dsl:[[@LINE+2]]: export function
// CHECK-NEXT: 1000000 elements: {{[0-9]+}} lanes along axis 0; threads; stores f32[1000000]
export function tensor[1000000] large(tensor[1000000] a) = exp(a);

// CHECK: explain.dsl:[[@LINE+2]]:
// CHECK-NEXT: 96 x 64 elements: 16 lanes along axis 1; tiles of 6 along axis 0; packs 'b' f32[1000,64]
export function tensor[96,64] product(tensor[96,1000] a, tensor[1000,64] b) = a • b;

export function tensor[8] cheap(tensor[8] a) = a + a;

function real shown(real x) { print(x); return x; }
// CHECK: explain.dsl:[[@LINE+2]]:
// CHECK-NEXT: no lanes, as its elements have effects{{.*}}; one thread
export function tensor[5000] prints(tensor[5000] a) = [ shown(a[i]) | i in 0..<5000 ];

export function tensor[5000] prefix_sum(tensor[5000] x) {
    auto a = x;
    // CHECK: explain.dsl:[[@LINE+2]]: foreach
    // CHECK-NEXT: the loop runs in order, as a turn may need what an earlier one left in 'a'
    foreach (int i in 1..<5000) { a[i] += a[i - 1]; }
    return a;
}

export function real copied(tensor[5000] x, int k, int at) {
    // CHECK: explain.dsl:[[@LINE+2]]:
    // CHECK-NEXT: one thread; stores 'old' f32[5000]
    auto old = exp(x);
    old[at] = 0;
    auto changed = old;
    // CHECK: explain.dsl:[[@LINE+2]]: changed[k] = 1;
    // CHECK-NEXT: copies 'old' f32[5000]: its old value is still needed
    changed[k] = 1;
    return sum(changed * old);
}

export function tensor[5000] in_place(tensor[5000] x) {
    auto a = exp(x);
    // CHECK: explain.dsl:[[@LINE+3]]:
    // CHECK-NEXT: 2500 elements: {{.*}} updates 'a' f32[5000] in place
    // CHECK-NOT: copies
    foreach (int i in 0..<2500) { a[2 * i] = sin(a[2 * i]); }
    return a;
}

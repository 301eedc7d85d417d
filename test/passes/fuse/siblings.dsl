// RUN: %dslc %s --dump-after=fuse | FileCheck %s

// CHECK-LABEL: @moments(
// CHECK: map {{.*}} combine=[add, add]
// CHECK-NOT: map
export function (real, real) moments(tensor[1000] a) = (sum(a), sum(a * a));

// The second sum needs the first.
// CHECK-LABEL: @variance(
// CHECK-COUNT-2: map {{.*}} combine=[add] :
export function real variance(tensor[1000] a) = mean((a - mean(a))^2);

function real loss(real rate, tensor[1000] t) = mean{ exp(rate * t[i]) | i in 0..<1000 };

// CHECK-LABEL: @value_and_gradient(
// CHECK: map {{.*}} combine=[add, add]
// CHECK: = exp
// CHECK-NOT: {{map|= exp}}
export function (real, real) value_and_gradient(real rate, tensor[1000] t) {
    auto (value, slope) = value_and_grad(loss)(rate, t);
    return (value, slope);
}

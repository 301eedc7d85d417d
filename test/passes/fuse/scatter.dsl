// A product that a scatter reads stays a map of its own, where it can be tiled.
// RUN: %dslc opt %s --passes=structure,simplify,differentiate,simplify,fuse | FileCheck %s

// CHECK: accumulate
// CHECK-NOT: combine=[add]
// CHECK: add_at
export function tensor[100,400] slope(tensor[100,400] x, tensor[200,300] w, tensor[100,300] dy) {
    auto pooled = function(auto y) =
        [ max(y[i, 2 * j], y[i, 2 * j + 1]) | i in 0..<100, j in 0..<200 ];
    auto (value, gradient) = vjp(function(auto y) = pooled(y) • w)(x, dy);
    return gradient;
}

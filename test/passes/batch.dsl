// A library's NAME_batch puts rows in SIMD lanes, unless a row is large or has a dynamic size.
// RUN: %dslc %s --emit=shared --vector-bits=256 --dump-after=lanes \
// RUN:   | FileCheck %s --implicit-check-not=large.batch --implicit-check-not=ragged.batch
// CHECK: export func @small.batch(%{{.*}}: i32, %{{.*}}: ptr, %{{.*}}: ptr, %{{.*}}: ptr)
// CHECK: sqrt %{{.*}} : f32x{{8|16|32}}
export function real small(vec3 x, real gain) = exp(gain * |x|);
export function real large(tensor[200,200] x) = sum(x);
export function real ragged(real[] xs) = sum(xs);

// RUN: %dslc %s --cpu=x86-64-v3 --dump-after=tile | FileCheck %s
// REQUIRES: x86_64

// Each packet of columns takes the rows several at a time.
// CHECK-LABEL: @product(
// CHECK: map {{.*}} threads lanes=16 (
// CHECK: map {{.*}} unsplit combine=[add, add, add, add, add, add]
// CHECK: extract %b,
// CHECK-COUNT-6: store_at {{.*}}
export function tensor[96,64] product(tensor[96,128] a, tensor[128,64] b) = a • b;

// Constant weights are transposed and cut into panels while compiling.
// CHECK-LABEL: @weights(
// CHECK: map {{.*}} lanes=64 combine=[stack]
// CHECK: const {{.*}} : f32[2,50,64]
const tensor[128,50] w = [ sin(real(i * j)) | i in 0..<128, j in 0..<50 ];
export function tensor[128] weights(tensor[50] x) = w • x;

// A packet first stages its panel of a deep b.
// CHECK-LABEL: @deep(
// CHECK: map {{.*}} threads lanes=16 (
// CHECK: [[PANEL:%[0-9a-z.]+]] = accumulate {{.*}} : f32[1000]
// CHECK: extract %b,
// CHECK: map {{.*}} unsplit combine=[add, add, add, add, add, add]
// CHECK: extract [[PANEL]],

// A panel that is too large for the first cache is fetched ahead of the tile.
// RUN: %dslc %s --cpu=x86-64-v3 --dump-after=lanes | FileCheck %s --check-prefix=LANES
// LANES-NOT: prefetch
// LANES-LABEL: @deep(
// LANES: prefetch
export function tensor[96,64] deep(tensor[96,1000] a, tensor[1000,64] b) = a • b;

// With 32 registers, a tile is four of them wide.
// RUN: %dslc %s --cpu=x86-64-v4 --dump-after=tile | FileCheck %s --check-prefix=WIDE
// WIDE-LABEL: @product(
// WIDE: map {{.*}} lanes=64 (
// WIDE: unsplit combine=[add, add, add, add, add, add]

// A large array that is read outside any loop is no panel.
// LANES-LABEL: @outside(
// LANES-NOT: prefetch
function real poke(real x, int k) {
    auto row = [ x * i | i in 0..<5000 ];
    row[k] = 1;
    return row[795];
}
export function tensor[64] outside(tensor[64] x, int k) = [ poke(x[i], k) | i in 0..<64 ];

// The last column would leave most of a wide tile idle.
// WIDE-LABEL: @odd(
// WIDE: map {{.*}} lanes=32 (
// WIDE: map {{.*}} lanes=16 (
export function tensor[40,33] odd(tensor[40,2000] a, tensor[2000,33] b) = a • b;

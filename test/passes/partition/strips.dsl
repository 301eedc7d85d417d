// A large plane is padded a strip at a time, whatever the stride, the reach and the size.
// RUN: %dslc %s --cpu=x86-64-v4 --dump-after=partition | FileCheck %s --check-prefix=IR
// RUN: %dslc %s --cpu=x86-64-v4 --dump-after=lanes | FileCheck %s --check-prefix=LANES
// RUN: %dslc run %s -O0 > %t.plain
// RUN: FileCheck %s < %t.plain
// RUN: %dslc run %s --vector-bits=512 | diff - %t.plain
// RUN: %dslc run %s --vector-bits=256 | diff - %t.plain
// RUN: %dslc run %s --schedule=random:1 | diff - %t.plain
// REQUIRES: x86_64
import nn;
input int one = 1;

// IR-LABEL: @blur(
// IR: map {{.*}} streams
// IR: const 30 : i32
// IR: accumulate {{.*}} : f32[?,?]
// LANES: prefetch
export function tensor[1,1,h,w] blur<h,w>(tensor[1,1,h,w] x, tensor[1,1,3,3] taps) =
    nn.conv2d(x, taps, padding=1);

// Each strip has 28 rows of the result, which read 2 * 27 + 5 rows.
// IR-LABEL: @halved(
// IR: accumulate {{.*}} : f32[59,1008]
export function tensor[1,2,250,500] halved(tensor[1,2,500,1000] x, tensor[2,1,3,3] taps) =
    nn.conv2d(x, taps, stride=2, dilation=2, padding=2, groups=2);

function auto ramp(int count, int step) {
    auto flat = [ real((i * step + i * i / 7) % 7 - 3) | i in 0..<count ];
    flat[0] = one; // keeps the array
    return flat;
}

function int hash(auto t) {
    int total = 0;
    foreach (real x in reshape(t, {product{ n | n in shape(t) }})) { total = total * 31 + int(x); }
    return total;
}

// CHECK: halved {{-?[1-9]}}
print("halved ", hash(halved(reshape(ramp(1000000, 1), {1, 2, 500, 1000}), reshape(ramp(18, 2), {2, 1, 3, 3}))), "\n");

// CHECK-COUNT-15: {{^[0-9]+ [0-9]+:( -?[0-9]+){2}$}}
int[] heights = {1, 27, 28, 29, 85};
int[] widths = {1, 17, 100};
foreach (int h in heights) {
    foreach (int w in widths) {
        auto x = reshape(ramp(h * w, 1), {h, w});
        // The last rows that this stencil names are not there.
        auto wide = [ x[i, j - 1] if 0 < j && j <= w else 1 | i in 0..<h, j in 0..<w + 2 ];
        auto guarded = [ sum{ wide[i + u, j + v] * real(u + 2 * v) | u in 1..3, v in 0..2, i + u < h }
                         | i in 0..<h, j in 0..<w ];
        print(h, " ", w, ": ", hash(blur(reshape(x, {1, 1, h, w}), reshape(ramp(9, 2), {1, 1, 3, 3}))), " ",
              hash(guarded), "\n");
    }
}

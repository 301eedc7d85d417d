// Convolutions and stencils of every size give exactly what -O0 gives, on small whole numbers.
// RUN: %dslc run %s -O0 > %t.plain
// RUN: FileCheck %s < %t.plain
// RUN: %dslc run %s --vector-bits=512 | diff - %t.plain
// RUN: %dslc run %s --vector-bits=256 | diff - %t.plain
// CHECK-COUNT-20: {{^[0-9]+ [0-9]+:( -?[0-9]+){7}$}}
import nn;
input int one = 1;

function auto ramp(int count, int step) {
    auto flat = [ real((i * step + i * i / 7) % 7 - 3) | i in 0..<count ];
    if (count > 0) { flat[0] = one; } // keeps the array
    return flat;
}

function int hash(auto t) {
    int total = 0;
    foreach (real x in reshape(t, {product{ n | n in shape(t) }})) { total = total * 31 + int(x); }
    return total;
}

auto taps = reshape(ramp(16 * 16 * 9, 2), {16, 16, 3, 3});
auto window = reshape(ramp(49, 3), {7, 7});

function void check(int h, int w) {
    auto x = reshape(ramp(16 * h * w, 1), {1, 16, h, w});
    auto padded = reshape(ramp((h + 6) * (w + 6), 4), {h + 6, w + 6});
    auto guarded = [ sum{ x[0, c, i + u - 1, j] * taps[o, c, u, 1]
                          | u in 0..<3, c in 0..<16, 0 <= i + u - 1 && i + u - 1 < h }
                     | i in 0..<h, j in 0..<w, o in 0..<16 ];
    auto blurred = [ sum{ padded[i + u, j + v] * window[u, v] | u in 0..<7, v in 0..<7 }
                     | i in 0..<h, j in 0..<w ];
    auto narrow = reshape(ramp(7 * h * w, 5), {7, h * w}) • reshape(ramp(h * w * 5, 6), {h * w, 5});
    auto rooted = [ sum{ sqrt(padded[i, k] * padded[i, k]) * padded[j, k] | k in 0..<w }
                    | i in 0..<h, j in 0..<h ];
    auto open = [ sum{ padded[i + u, j + v] * x[0, 1, u, v] | u in 0..<h, v in 0..<w }
                  | i in 0..<7, j in 0..<7 ];
    print(h, " ", w, ": ", hash(guarded), " ", hash(blurred), " ", hash(narrow), " ", hash(rooted), " ",
          hash(open), " ",
          hash(nn.conv2d(x, taps, padding=1)) if h * w > 0 else 0, " ",
          hash(nn.conv2d(x, taps[:, 0..<1], padding=1, groups=16)) if h * w > 0 else 0, "\n");
}

int[] heights = {0, 1, 3, 17};
int[] widths = {0, 1, 4, 21, 275};
foreach (int h in heights) { foreach (int w in widths) { check(h, w); } }

// However a nest is cut up, small whole numbers give exactly what -O0 gives.
// RUN: %dslc run %s -O0 > %t.plain
// RUN: FileCheck %s < %t.plain
// RUN: %dslc run %s --vector-bits=512 | diff - %t.plain
// RUN: %dslc run %s --vector-bits=256 | diff - %t.plain
// RUN: %dslc run %s --schedule=random:1 | diff - %t.plain
import nn;
input int one = 1;

function auto ramp(const auto sizes, int step) {
    auto flat = [ real((i * step * one + i * i / 7) % 7 - 3) | i in 0..<product{ n | n in sizes } ];
    flat[0] = one; // keeps the array
    return reshape(flat, sizes);
}

function void show(string name, auto t) {
    int hash = 0;
    foreach (real x in reshape(t, {-1})) { hash = hash * 31 + int(x); }
    print(name, " ", hash, "\n");
}

// CHECK: odd {{-?[1-9]}}
show("odd", max(ramp({41, 700}, 1) • ramp({700, 35}, 2), -5));
// CHECK: folded {{-?[1-9]}}
show("folded", 2 * (ramp({7, 5001}, 1) • ramp({5001, 7}, 2)));
// CHECK: four terms {{-?[1-9]}}
show("four terms", ramp({150, 603}, 3) • ramp({603, 3}, 2));
// CHECK: down columns {{-?[1-9]}}
show("down columns", transpose(ramp({9001, 5}, 3)) • ramp({9001, 4}, 2));
// CHECK: bands {{-?[1-9]}}
show("bands", max(ramp({1, 1003}, 1) • ramp({1003, 4501}, 2), -5));
// CHECK: column sums {{-?[1-9]}}
show("column sums", sum(ramp({15001, 300}, 3), axis=0));
// CHECK-COUNT-3: run-time bands {{-?[0-9]}}
foreach (int rows in {0, 77, 1003}) {
    auto matrix = [ real((i * j + i / 3) % 7 - 3) | i in 0..<rows * one, j in 0..<4501 * one ];
    matrix[0..<min(rows, 1), :] = one;
    show("run-time bands", [ real(i % 5) | i in 0..<rows * one ] • matrix);
}
// CHECK: depthwise {{-?[1-9]}}
show("depthwise", nn.conv2d(ramp({2, 24, 53, 59}, 1), ramp({24, 1, 3, 3}, 2), padding=1, groups=24));
// CHECK: window {{-?[1-9]}}
show("window", nn.conv2d(ramp({1, 1, 61, 67}, 1), ramp({1, 1, 7, 7}, 2), padding=3));

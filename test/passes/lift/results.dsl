// Whatever is lifted out of a map, small whole numbers give exactly what -O0 gives.
// RUN: %dslc run %s -O0 > %t.plain
// RUN: FileCheck %s < %t.plain
// RUN: %dslc %s -o %t
// RUN: %t | diff - %t.plain
// RUN: %dslc run %s --vector-bits=128 | diff - %t.plain
// RUN: %dslc run %s --vector-bits=512 | diff - %t.plain

// The first row at fault is reported, also if the fault is known while compiling.
// RUN: not %t -shift 9 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: not %dslc run %s -D one=1 -D shift=9 2>&1 | FileCheck %s --check-prefix=FAULT
// FAULT: results.dsl:[[#@LINE+23]]:{{.*}} index 41 is out of range for an axis of length 41

input int one = 1;
input int shift = 0;

function auto ramp(const int m, const int n, int step) =
    [ real((i * step * one + j * j) % 7 - 3) | i in 0..<m, j in 0..<n ];

function void show(string name, auto t) {
    auto flat = reshape(t, {-1});
    int hash = 0;
    foreach (real x in flat) { hash = hash * 31 + (int(x) if |x| < 1e9 else 5 if x == x else 7); }
    print(name, " ", hash, "\n");
}

auto x = ramp(53, 37, 1);
auto w = ramp(37, 41, 2);
auto v = ramp(41, 35, 3);
auto y = ramp(53, 41, 4);

// CHECK: rows {{-?[1-9]}}
show("rows", [ max(max(x[i] • w, 0) • v) | i in 0..<53 ]);
// CHECK: checked {{-?[1-9]}}
function real pick(tensor[41] scores, int at) = scores[at] - max(scores);
show("checked", [ pick(x[i] • w, i % 41 + shift) | i in 0..<53 ]);
// CHECK: gradient {{-?[1-9]}}
function real misfit(tensor[37,41] m) = sum{ (x[i] • transpose(m)[j] - y[i, j])^2 | i in 0..<53, j in 0..<41 };
show("gradient", grad(misfit)(w));
// CHECK: reduced {{-?[1-9]}}
show("reduced", [ min{ |x[i] • ramp(41, 37, 5)[j]| + i + j | i in 0..<53, j in 0..<41 }, misfit(w) ]);
// CHECK: outer {{-?[1-9]}}
show("outer", sum{ (r - x[0]) ⊗ (r - x[1]) | r in x });
// CHECK: gated {{-?[1-9]}}
auto other = ramp(37, 41, 6);
show("gated", (x • w) * (x • other));
// CHECK: causal {{-?[1-9]}}
show("causal", [ -1.0 if i < j else x[i] • x[j] | i in 0..<53, j in 0..<53 ]);
// CHECK: turned {{-?[1-9]}}
auto tall = ramp(520, 130, 3);
tall[0, 0] = 1;
show("turned", transpose(tall) • tall);

// An infinite weight spoils only the sums whose window it reaches.
// CHECK: padded {{-?[1-9]}}
auto taps = reshape(ramp(5 * 37, 19, 2), {5, 37, 19});
taps[0, 3, 4] = one / 0.0;
show("padded", [
    sum{ x[2 * i + u - 2, c] * taps[u, c, o]
         | u in 0..<5, c in 0..<37, 0 <= 2 * i + u - 2 && 2 * i + u - 2 < 53 }
    | i in 0..<27, o in 0..<19
]);

// The index has gaps, at which the table of places is not valid.
// CHECK: gaps {{-?[1-9]}}
auto places = [ i / 3 * one if i % 3 < 2 else 1000000000 | i in 0..<159 ];
show("gaps", [ sum{ 2 * x[places[3 * i + u], c] * taps[u + 1, c, o] | u in 0..<2, c in 0..<37 }
               | i in 0..<53, o in 0..<19 ]);

// The gradient of a stencil adds through indices that are clamped and wrapped.
// CHECK: stencil {{-?[1-9]}}
function real energy(tensor[53,37] u) =
    sum{ u[i, (j + 30) % 37] * u[i, max(j - 2, 0)] + u[i, min(abs(j - 9), 20)]^2 | i in 0..<53, j in 0..<37 };
show("stencil", grad(energy)(x));

// Generic functions, closures, loops and jumps.
// RUN: %dslc run %s | FileCheck %s --match-full-lines
// RUN: %dslc run -O0 %s | FileCheck %s --match-full-lines

import "../Inputs/geometry.dsl";
input real x = 0.5;

function auto positive(real v) { if (v < 0) { return 0; } return v * 1.5; }
function auto apply(auto f, auto v) = f(v);
function E first<E, n>(tensor<E>[n] v) = v[0] if n > 0 else E(7);
// CHECK: 0.75 0 [0,3] 3 {2} 7 0.5
print(positive(x), " ", positive(-x), " ", positive([-1, 2]), " ", apply(sum, [1, 2]), " ", apply(shape, [1, 2]), " ",
      first(zeros[0]), " ", first([x]), "\n");

// A parameter is not static, although this call's argument is: both arms count, so this is a real.
function auto either(auto flag) = 1 if flag else 2.5;
function real guarded(vec2 v, int i) = v[i] if i < 2 else -1;
// CHECK-NEXT: 0.5 -1
print(either(true) / 2, " ", guarded([1, 2], 5), "\n");

real gain = 2;
function real scaled(real v) = gain * v;
function auto adder(real step) { real more = step; more += 1; return function(real v) = scaled(v) + more; }
auto formed = adder(2);
gain = 10;
// CHECK-NEXT: 4 5
print(formed(x), " ", scaled(x), "\n");

function (int, int) search(int limit) {
    int tried = 0;
    foreach (int i in 1..limit) {
        if (i % 2 == 0) { continue; }
        int j = 0;
        while (true) {
            j += 1;
            tried += 1;
            if (i * j == 6) { return (i, tried); }
            if (j == 3) { break; }
        }
    }
    return (0, tried);
}
auto (found, tries) = search(int(20 * x));
auto (missed, fewer) = search(int(4 * x));
// CHECK-NEXT: 3 5 0 3
print(found, " ", tries, " ", missed, " ", fewer, "\n");

geometry.Box box = geometry.Box(size=[2, 3], corner=[0, 0]);
// CHECK-NEXT: 6 12 2
print(geometry.area(box), " ", geometry.area(box, scale=2), " ", geometry.axes, "\n");

// A closure keeps the globals that it was formed with, but a function that it is given does not.
real volume = x;
function real amplified(real a) = volume * a;
auto compare = function(auto h) = [h(1), amplified(1)];
volume = 5 * x;
// CHECK-NEXT: [5,1]
print(compare(amplified) / x, "\n");

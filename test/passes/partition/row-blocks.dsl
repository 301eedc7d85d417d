// Maps that pass over the rows of large arrays take a few rows at a time.
// RUN: %dslc %s --cpu=x86-64-v4 --dump-after=partition | FileCheck %s --check-prefix=IR
// RUN: %dslc %s --cpu=x86-64-v4 --emit=c --dump-after=partition -o %t.c | FileCheck %s --check-prefix=C
// RUN: %dslc run %s -O0 > %t.plain
// RUN: FileCheck %s < %t.plain
// RUN: %dslc run %s | diff - %t.plain
// RUN: %dslc run %s --vector-bits=256 | diff - %t.plain
// RUN: %dslc run %s --schedule=random:1 | diff - %t.plain
// REQUIRES: x86_64
import nn;
input int one = 1;

// IR-LABEL: @large(
// IR: accumulate {{.*}} : f32[4,1]
// IR: %powers{{.*}} = accumulate {{.*}} : f32[4,1000]
// IR-NOT: %powers{{.*}} = map
export function tensor[400,1000] large(tensor[400,1000] x) = nn.softmax(x);

// IR-LABEL: @small(
// IR-NOT: accumulate
// IR: %powers{{.*}} = map {{.*}} : f32[40,100]
export function tensor[40,100] small(tensor[40,100] x) = nn.softmax(x);

// A product keeps its tiles, and the result takes its place.
// IR-LABEL: @after_product(
// IR: [[PRODUCT:%[0-9a-z.]+]] = map {{.*}} combine=[stack] : f32[400,1000]
// IR: accumulate [[PRODUCT]] :
// IR: %powers{{.*}} = accumulate {{.*}} : f32[4,1000]
export function tensor[400,1000] after_product(tensor[400,64] a, tensor[64,1000] b) = nn.softmax(a • b);

// IR-LABEL: @any_size(
// IR: %powers{{.*}} = accumulate {{.*}} : f32[?,?]
// IR: %powers{{.*}} = map {{.*}} : f32[?,?]
// C-LABEL: @any_size(
// C-NOT: accumulate
// C: store
export function tensor[m,n] any_size<m,n>(tensor[m,n] x) = nn.softmax(x);

function auto ramp(int count) {
    auto flat = [ (i * 3 + i * i / 7) % 11 - 5 | i in 0..<count ];
    if (count > 0) { flat[0] = one; } // keeps the array
    return flat;
}

function int hash(auto t) {
    int total = 0;
    foreach (auto x in reshape(t, {product{ n | n in shape(t) }})) { total = total * 31 + int(x); }
    return total;
}

// Integers, so that every order gives the same.
function auto spread(auto x) {
    auto lowered = x - sum(x, axis=-1, keepdims=true) % 7;
    auto steps = lowered * lowered / 3;
    return steps - max(steps, axis=-1, keepdims=true);
}

// CHECK-COUNT-8: {{^[0-9]+ [0-9]+:( -?[0-9]+){4}$}}
int[] heights = {0, 15, 16, 301, 2111, 5000, 17, 3};
int[] widths = {100, 9001, 9001, 500, 65, 63, 70000, 5};
foreach (int k in 0..<8) {
    int m = heights[k];
    int n = widths[k];
    auto x = reshape(ramp(m * n), {m, n});
    auto powers = any_size(real(x) * 200); // 1 at the greatest, and otherwise 0
    print(m, " ", n, ": ", hash(spread(x)), " ", max(spread(x * x) + 50) if m > 0 else 0, " ",
          hash(spread(reshape(ramp(m * 2 * 40), {m, 2, 40}))), " ", hash(1 / max(powers, 1e-6) + 0.5), "\n");
}

// In place of a product, which the last map reads too.
// CHECK-COUNT-2: {{^in place -?[1-9]}}
foreach (int n in {40, 701}) {
    print("in place ", hash(spread(reshape(ramp(n * 9), {n, 9}) • reshape(ramp(9 * n), {9, n}))), "\n");
}

// CHECK: static {{-?[1-9][0-9]* -?[1-9]}}
print("static ", hash(spread(reshape(ramp(3 * 101 * 500), {3, 101, 500}))), " ",
      sum(spread(reshape(ramp(1009 * 300), {1009, 300}))), "\n");

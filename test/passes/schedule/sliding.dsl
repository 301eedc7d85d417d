input int one = 1;
auto x = [ real((i * 5 + j * j + one) % 11 - 5) | i in 0..<60, j in 0..<45 ];
auto w = [ real((i + 2 * j + one) % 5 - 2) | i in 0..<7, j in 0..<7 ];
x[0, 0] = one; // the stores keep the arrays
w[0, 0] = one;
auto large = [ sum{ x[i + u, j + v] * w[u, v] | u in 0..<7, v in 0..<7 } | i in 0..<54, j in 0..<39 ];
auto small = [ x[i, j] + 2 * x[i + 1, j] - x[i + 2, j] * x[i + 1, j + 1] | i in 0..<58, j in 0..<44 ];
auto peak = [ max{ x[58 - 2 * i + u - 8, j + v] | u in 0..<9, v in 0..<5 } | i in 0..<25, j in 0..<40 ];
real total = sum{ x[i, j] * x[i + 2, j] | i in 0..<58, j in 0..<45 };
large[0, 0] += one;
small[0, 0] += one;
peak[0, 0] += one;
function int hash<m,n>(tensor[m,n] t) = sum{ int(t[i, j]) * (n * i + j + 1) | i in 0..<m, j in 0..<n };
print(hash(large), " ", hash(small), " ", hash(peak), " ", total, "\n");

// DEFINE: %{steps} = lanes 1 8; inside 0 by 10; jam 0 4 sliding
// DEFINE: %{all} = '--schedule=6:%{steps}' '--schedule=7:%{steps}' '--schedule=8:%{steps}' '--schedule=9:%{steps}'

// Four rows with a window of seven load ten rows.
// RUN: %dslc %s '--schedule=6:%{steps}' --dump-after=tile | FileCheck %s
// CHECK: lanes=8 (
// CHECK: for {{.*}} : f32, f32, f32, f32
// CHECK-COUNT-10: extract %x
// CHECK-NOT: extract %x
// CHECK: store_at

// Each block leaves rows over after its last tile.
// RUN: %dslc run %s -O0 > %t.plain
// RUN: %dslc run %s %{all} | diff - %t.plain

// RUN: not %dslc %s -o %t '--schedule=9:lanes 0 8; inside 1 by 8; jam 1 4 sliding' 2>&1 | FileCheck %s --check-prefix=APART
// APART: a sliding jam needs lanes, a whole sum, and rows that read the same elements

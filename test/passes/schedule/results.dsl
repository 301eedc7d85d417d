// Sums are accurate, tiles are right at their edges, and no bit depends on the number of threads.
// RUN: %dslc %s -o %t
// RUN: %t -n 1 > %t.one
// RUN: %t -n 3 | diff - %t.one
// RUN: FileCheck %s --match-full-lines < %t.one
// RUN: %dslc run %s --vector-bits=128 | FileCheck %s --match-full-lines
// RUN: %dslc run %s --vector-bits=512 | FileCheck %s --match-full-lines
// RUN: %dslc %s -O0 -o %t.plain
// RUN: %t.plain | FileCheck %s --match-full-lines

input real tenth = 0.1;
input int count = 3000001;
input int one = 1;

// Added one by one, these would be off by percents.
// CHECK: single true true true
real[] copies = { tenth | i in 0..<count };
auto block = full({100, 100, 300}, tenth);
auto columns = sum(reshape(block, {-1, 2}), axis=0);
print("single ", |mean(copies) - tenth| < 5e-8, " ", |mean(block) - tenth| < 5e-8, " ",
      |columns[1] / 1500000 - tenth| < 5e-8, "\n");

// CHECK: double true
float64 third = float64(one) / 3;
print("double ", abs(mean{ third | i in 0..<count } - third) < float64(1e-15), "\n");

// CHECK: empty 0
print("empty ", sum{ tenth | i in 1..<one }, "\n");

// CHECK: scattered {{[0-9.]+}}
auto bins = [ (i * 7) % 50 * one | i in 0..<1000000 ];
print("scattered ", scatter_add(zeros[50], bins, [ sin(tenth * i)^2 | i in 0..<1000000 ])[3], "\n");

// Small whole numbers multiply exactly, so a plain loop gives the same product.
function auto ramp(const int m, const int n, int step) =
    [ real((i * step + j * j) % 7 - 3) | i in 0..<m, j in 0..<n ];

function bool is_product<m,n,k>(tensor[m,k] a, tensor[k,n] b) {
    auto c = a • b;
    bool same = true;
    foreach (int i in 0..<m) {
        foreach (int j in 0..<n) {
            real total = 0;
            foreach (int p in 0..<k) { total += a[i, p] * b[p, j]; }
            same = same && total == c[i, j];
        }
    }
    return same;
}

// CHECK: products true true true true
const auto weights = ramp(75, 131, 5);
print("products ", is_product(ramp(37, 41, one), ramp(41, 29, 2 * one)), " ",
      is_product(ramp(701, 19, one), transpose(ramp(50, 19, one))), " ",
      is_product(ramp(97, 75, one), weights), " ", is_product(ramp(1, 75, one), weights), "\n");

// A long axis is taken in blocks, of which the last is short.
// CHECK: long true
print("long ", is_product(transpose(ramp(2609, 21, one)), ramp(2609, 18, 3 * one)), "\n");

// Strides, borders and transpositions have loads of their own.
// CHECK: moved true
auto grid = [ real(one * (1000 * i + j)) | i in 0..<270, j in 0..<301 ];
auto turned = transpose(grid);
// An update keeps an array from being fused away.
turned[0, 0] = 0;
grid[0, 0] = 0;
auto mixed = [ grid[i, 3 * j] + grid[i, max(j - 5, 0)] + grid[i, (j + 250) % 301] + grid[i, 2 * j + 102]
               | i in 0..<270, j in 0..<100 ];
mixed[0, 0] += 0;
bool moved = true;
foreach (int i in 0..<270) {
    foreach (int j in 0..<301) { moved = moved && turned[j, i] == 1000 * i + j; }
    foreach (int j in 0..<100) {
        moved = moved && mixed[i, j] == 4000 * i + 5 * j + 102 + max(j - 5, 0) + (j + 250) % 301;
    }
}
print("moved ", moved, "\n");

// A zero tangent hides an infinite factor, also in a sum that was first tried with plain products.
// CHECK: hidden 17
auto x = [ 1 / real(i * one - 5) if i == 5 else 1.0 | i in 0..<18, j in 0..<40 ];
auto mask = [ real(i * one != 5) | i in 0..<18 ];
function real masked(tensor[40] w) = sum(where(mask > 0, sum(x * w, axis=1), 0));
print("hidden ", grad(masked)(full({40}, tenth))[9], "\n");

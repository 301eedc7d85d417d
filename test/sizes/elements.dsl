// A map's elements keep their extents when it does not make them, and when there are none.
// RUN: %in_every_mode %s %t | FileCheck %s --match-full-lines
input int width = 3;

auto all_rows = [ real(i + j) | i in 0..<4 * width, j in 0..<width ];
auto rows = all_rows[[ i % 6 == 1 | i in 0..<4 * width ]];
print(sum{ rows | turn in 0..<5 * width } / 15, "\n");
// CHECK: {{\[\[}}1,2,3],[7,8,9]]

function tensor[?] running(auto x, int count) {
    tensor[?] y = [sum(x)];
    foreach (int k in 1..<count) { y = concat(y, [sum(y)]); }
    return y;
}
print(shape(jacobian(running)(zeros[width - 3], width)), "\n");
// CHECK-NEXT: {3,0}

// Parts, shapes and reductions of tensors, sequences and structs.
// RUN: %dslc run %s | FileCheck %s --match-full-lines
// RUN: %dslc run -O0 %s | FileCheck %s --match-full-lines

struct P { real a; vec2 b; }
input int k = 2;

auto m = [ 10 * i + j | i in 0..<3, j in 0..<4 ];
m[1..2][0] = [0, 0, 0, 0];
m[:, 1..2][k, :] += 100;
// CHECK: [0,1,2,3] [0,0,0,0] [20,121,122,23] 122 [0,121]
print(m[0], " ", m[1], " ", m[2], " ", m[{k, 2}], " ", m[k - 1..k, 1], "\n");
// CHECK-NEXT: {4,3} [20,122,124,26] [6,0,286] 10 [3,0,2]
print(shape(transpose(m)), " ", sum(m, axis=0), " ", sum(m, axis=-1), " ", argmax(m), " ", argmax(m, axis=1), "\n");
// CHECK-NEXT: {} 5 [] [1,2,3] [true,true] [1,2] [3,0,3]
print(shape(3.0), " ", reshape([5], {}), " ", zeros[0], " ", concat([1, 2], [3]), " ", full({2}, true), " ",
      [ j | i in 0..<2, j in i..<i + 2 ][1], " ", scatter_add(zeros[3], {0, 0, k}, [1, 2, 3]), "\n");
// CHECK-NEXT: 11 [2,4] [0,-1] 1 [5,13]
print(matmul([1, 2], [3, 4]), " ", matmul([1, 2], [identity[2], 2 * identity[2]])[1], " ",
      tabulate({2, 2}, function(int[2] at) = at[0] - at[1])[0], " ", argmax([1, nan, 3]), " ",
      trace([[[1, 2], [3, 4]], [[5, 6], [7, 8]]]), "\n");

P[] points = { P(i, [i, 0.5]) | i in 0..k };
points[1].b[0] = 7;
// CHECK-NEXT: P(a=3,b=[9,1.5]) P(a=3,b=[9,1.5]) {P(a=4,b=[4,1])} 7
print(sum{ p | p in points }, " ", sum(points), " ", 2 * points[k..<length(points)], " ", max(points), "\n");
// CHECK-NEXT: {10,21} 1.5 [4,2] {} 0 2147483647 true
int[] none = k..0;
print({ 10 * i + j | i in 0..k, j in 0..<i, i + j != 2 }, " ", mean{ i | i in 0..k, i > 0 }, " ",
      sum({[1, 2], [3, 0]}), " ", none, " ", sum(none), " ", min(none), " ", all{ i > 0 | i in none }, "\n");

int from = 1;
int to = 1;
from -= 1;
to += k;
// CHECK-NEXT: {0,1,2} {254,255}
print(from..<to, " ", uint8(254)..255, "\n");

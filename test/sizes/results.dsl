// Variables, structs, series and four dimensions, with sizes that an option gives.
// RUN: %in_every_mode %s %t -k 3 | FileCheck %s

input int k;
auto v = [ real(i) | i in 0..<k ];

tensor[?,?] table = zeros[0, k];
foreach (int i in 1..2) { table = concat(table, [i * v]); }
// CHECK{LITERAL}: [[0,1,2],[0,2,4]] tensor[2,3]
print(table, " ", type_of(table), "\n");

struct Layer { tensor[?] bias; tensor[k] gain; }
Layer layer = Layer([1, 2], v);
layer.bias = v[1..<k] + 5;
layer.bias = concat(layer.bias, v);
// CHECK-NEXT: Layer(bias=[12,14,0,2,4],gain=[0,2,4])
print(layer + layer, "\n");

function (int, tensor[2 * n]) twice<n>(tensor[n] x) = (n, concat(x, x));
int count;
tensor[?] both;
(count, both) = twice(v);
float64 x = 0;
float64 y = 1;
(x, y) = (0.1, x);
// CHECK-NEXT: 3 [0,1,2,0,1,2] 0.10000000000000001 0
print(count, " ", both, " ", x, " ", y, "\n");

tensor<float64>[k] tenths = full({k}, 0.1);
// CHECK-NEXT: 0.10000000000000001 {0,2} {5,3,1}
print(tenths[k - 1], " ", to_sequence(v[::2]), " ", {1, 2, 3, 4, 5}[::-2], "\n");

image(2)[?] series = make_image({3, 2}, [0, 0], identity[2], function(int[2] at) = at[0] * v + at[1]);
auto F = tent ⊛ border(series, -v);
// CHECK-NEXT{LITERAL}: {2,3,3} {3} [0.5,2,3.5] [0,-1,-2] [[0,1],[1,1],[2,1]]
print(shape(samples(series)), " ", shape(F), " ", F([1.5, 0.5]), " ", F([9, 9]), " ",
      (∇⊗(c1tent ⊛ series))([0.5, 0.5]), "\n");

auto movie = make_image({k, 2, 2, 4}, [0, 0, 0, 1], identity[4] * [1, 1, 1, 2],
                        function(int[4] at) = at[0] + 4.0 * at[1] * at[3]);
auto G = c1tent ⊛ movie;
vec4 p = [0.5, 0.5, 0.5, 4];
// CHECK-NEXT: 3.5 [1,6,0,1] true 0.5 7 12
print(G(p), " ", ∇G(p), " ", inside(p, G), " ", (tent ⊛ wrap(movie))(p + [0, 0, 0, 5]), " ",
      (tent ⊛ border(movie, 7))(p + 9), " ", nearest(movie, [0, 1, 0, 7]), "\n");

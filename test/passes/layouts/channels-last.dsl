// Layers with constant weights keep the channels last: only the ends of a chain are transposed.
// RUN: %dslc %s --cpu=x86-64-v3 --dump-after=layouts | FileCheck %s --check-prefix=IR
// RUN: %dslc %s -o %t && %t | FileCheck %s --match-full-lines
// RUN: %dslc %s -O0 -o %t && %t | FileCheck %s --match-full-lines
import nn;

const auto weights = [ sin(real(f + 3 * c + 5 * i + 7 * j)) / 12 | f in 0..<16, c in 0..<16, i in 0..2, j in 0..2 ];
function auto chain(auto x, auto w) = nn.conv2d(nn.relu(nn.conv2d(x, w, padding=1)) + 1, w, stride=2);

// IR-LABEL: export func @layers
// IR: f32[1,9,11,16]
// IR-NOT: f32[1,16,9,11]
// IR: = map {{.*}} : f32[1,16,4,5]
export function auto layers(tensor[1,16,9,11] x) = chain(x, weights);

// Weights that are known only at run time take the plain sums.
input real one = 1;
auto x = [ cos(one * (c + i * j)) | n in 0..0, c in 0..<16, i in 0..<9, j in 0..<11 ];
function bool agree(auto a, auto b) = max(abs(a - b)) < 1e-5 * max(abs(b));
function auto slope(auto w) = grad(function(auto y) = sum(sin(chain(y, w))))(x);

// CHECK: true true
print(agree(layers(x), chain(x, one * weights)), " ", agree(slope(weights), slope(one * weights)), "\n");

// Sampling on a grid is as accurate far from the world's origin as at it. There, a real cannot
// place a point to better than 6% of a pixel.
// RUN: %dslc run %s | FileCheck %s --match-full-lines
// RUN: %dslc run %s -O0 | FileCheck %s --match-full-lines

input float64 far = 50000;
input int width = 1500;
const float64 step = 0.065;
tensor<float64>[2, 2] axes = step * [[0.8, -0.6], [0.6, 0.8]];

function auto tile(float64 at) =
    make_image({width, 6}, [at, -at], axes, function(auto i) = 100.0 * ((i[0] + i[1]) % 2));
function auto finer(float64 at) =
    make_image({30, 9}, [at + 0.01, 0.07 - at], axes / 3, function(auto i) = 0);
function void compare(string name, auto sampled) {
    auto difference = function(auto a, auto b) = max(abs(make_image(a, function(auto i) = a[i] - b[i])));
    print(name, " ", difference(sampled(far), sampled(far - far)) < 1e-5 * max(abs(sampled(far))), "\n");
}
function auto smooth(float64 at) = bspln3 ⊛ clamp(tile(at));

// CHECK: own grid true 0
print("own grid ", max(abs(sample(tent ⊛ clamp(tile(far)), tile(far)) - tile(far))) < 1e-6, " ",
      max(abs(sample(function(vec2 p) = nearest(tile(100 * far), p), tile(100 * far)) - tile(100 * far))), "\n");

// CHECK-NEXT: other grid true
compare("other grid", function(float64 at) = sample(smooth(at), finer(at)));
// CHECK-NEXT: derivatives true
compare("derivatives", function(float64 at) = sample(|∇(smooth(at)^2)| + trace(∇⊗∇(smooth(at))), finer(at)));
// CHECK-NEXT: inside true
compare("inside", function(float64 at) = sample(function(vec2 p) = real(inside(p, smooth(at))), finer(at)));
// CHECK-NEXT: to_world true
compare("to_world", function(float64 at) = make_image(finer(at), function(auto i) = smooth(at)(to_world(finer(at), i))));

function auto warped(float64 at) {
    auto F = smooth(at);
    field#2(2)[] G(p) = F(p + [0.01, 0.02] - 1e-4 * F(p) * [1, 2]);
    return G;
}
// CHECK-NEXT: formula true
compare("formula", function(float64 at) = sample(warped(at), finer(at)));
// CHECK-NEXT: its gradient true
compare("its gradient", function(float64 at) = sample(∇(warped(at)), finer(at)));

function auto turned(float64 at) {
    auto F = smooth(at);
    vec2 centre = real([at, -at]);
    mat2 turn = [[0.96, -0.28], [0.28, 0.96]];
    return sample(function(vec2 p) = F(turn • (p - centre) + centre) + F([p[0] + 0.1, p[1]]) + 100 * |p - centre|, finer(at));
}
// CHECK-NEXT: turned true
compare("turned", turned);

// CHECK-NEXT: new grid true
function auto halved(auto I) =
    make_image({20, 8}, (origin(I) + to_world(I, [1, 1])) / 2, directions(I) / 2, function(auto i) = 0);
compare("new grid", function(float64 at) = sample(smooth(at), halved(tile(at + 0.001))));

// CHECK-NEXT: line true
function auto line(float64 at) = make_image({40}, at, step, function(auto i) = 100.0 * (i[0] % 2));
compare("line", function(float64 at) = sample(function(real x) = (tent ⊛ line(at))(x + 0.01), line(at)));

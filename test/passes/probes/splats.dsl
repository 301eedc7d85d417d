// A splat is the transpose of a probe: for a function that is linear in an image, the gradient
// times any image is the function of that image. The points lie inside, near and far outside.
// RUN: %dslc run %s | FileCheck %s --implicit-check-not=false
// RUN: %dslc run %s --double --vector-bits=128 | FileCheck %s --implicit-check-not=false

input int side = 7;
function real noise(int k) = sin(1.7 * k * k + side);
function real place(int k) = 3 + (30 if k % 11 == 0 else 5) * noise(k);

function void check(string name, auto term, auto I) {
    auto f = function(auto J) = sum{ noise(k) * term(J, k) | k in 0..<203 };
    print(name, " ", |sum(grad(f)(I) * I) - f(I)| < 1e-4, "\n");
}

auto line = make_image({side}, 0.0, 1.0, function(int[1] at) = noise(at[0]));
auto thin = make_image({side, 2}, [0, 0], identity[2], function(int[2] at) = noise(at[0] + 9 * at[1]));
auto flow = make_image({side, 8}, [0, 0], identity[2], function(int[2] at) = [ noise(at[0] + 9 * at[1] + c) | c in 0..2 ]);
auto cube = make_image({side, 6, 5}, [0, 0, 0], identity[3], function(int[3] at) = noise(at[0] + 9 * at[1] + 70 * at[2]));
function vec2 p2(int k) = [place(k), place(k + 300)];
function vec3 p3(int k) = [place(k), place(k + 300), place(k + 700)];

// CHECK:      mirror true
// CHECK-NEXT: thinner than the kernel true
// CHECK-NEXT: components and slopes true
// CHECK-NEXT: wrap true
// CHECK-NEXT: clamp true
check("mirror", function(auto I, int k) = (bspln5 ⊛ mirror(I))(place(k)), line);
check("thinner than the kernel", function(auto I, int k) = (ctmr ⊛ clamp(I))(p2(k)), thin);
check("components and slopes", function(auto I, int k) = ∇⊗(ctmr ⊛ border(I, zeros[3]))(p2(k)) : [[1, 2], [0.5, -1], [0, 1]], flow);
check("wrap", function(auto I, int k) = (tent ⊛ wrap(I))(p3(k)), cube);
check("clamp", function(auto I, int k) = (bspln3 ⊛ clamp(I))(p3(k)), cube);

// An infinite amount reaches only the three samples of its window, and a zero amount none.
// CHECK-NEXT: infinite 3 unused 0
function real edge(image(1)[] I, real at, real amount) = amount * (bspln3 ⊛ clamp(I))(at);
auto spoilt = grad(edge)(line, side - 6.5, inf);
print("infinite ", sum{ int(spoilt[i] != 0) | i in 0..<side }, " unused ", sum(grad(edge)(line, side * nan, 0.0)), "\n");

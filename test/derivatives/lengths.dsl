// Even powers of a length have all their derivatives at zero. Where the chain rule can give none,
// the result is NaN.
// RUN: %dslc run %s | FileCheck %s --match-full-lines
// RUN: %dslc run %s --double -O0 | FileCheck %s --match-full-lines
import linalg;
import math;

input real zero = 0;
input real two = 2;
vec2 origin = [zero, zero];
vec2 centre = [two, 1];

// The second derivative along the first axis, by each pair of modes.
function void show(string name, auto f, auto at) {
    auto unit = [ real(i == 0) | i in 0..<length(at) ];
    auto (slope, change) = jvp(grad(f))(at, unit);
    auto twice = grad(function(auto v) = grad(f)(v)[0])(at)[0];
    print(name);
    foreach (real x in [hessian(f)(at)[0, 0], change[0], twice]) {
        if (isnan(x)) { print(" nan"); } else { print(" ", round(1000 * x) / 1000 + 0); }
    }
    print("\n");
}

// CHECK: whole {{\[\[}}2,0],[0,2]]
print("whole ", hessian(function(vec2 v) = |v|^2)(origin), "\n");
// CHECK-NEXT: power 2 2 2
show("power", function(vec2 v) = pow(|v|, two), origin);
// CHECK-NEXT: product 2 2 2
show("product", function(vec2 v) = |v - centre| * |v - centre|, centre);
// CHECK-NEXT: spring -3 -3 -3
function real spring(vec2 v) {
    real r = norm(v);
    return -1.5 * r * r;
}
show("spring", spring, origin);
// CHECK-NEXT: assigned 6 6 6
function real assigned(vec2 v) {
    real total = 0;
    real r = 0;
    vec2 gap = v;
    foreach (int i in 0..<2) {
        r = |gap|;
        total += r * r / 2 + |gap| * |gap|;
        gap -= [1, 0];
    }
    return total;
}
show("assigned", assigned, origin);
// CHECK-NEXT: gaussian -0.5 -0.5 -0.5
show("gaussian", function(vec2 v) = exp(-(|v| / two)^2), origin);
// CHECK-NEXT: cube 0 0 0
show("cube", function(vec2 v) = |v|^3, origin);
// CHECK-NEXT: abs 6 6 6
show("abs", function(vec2 v) = abs(v[0])^2 + math.square(|v[0]|) + sum(abs(v)^2), origin);
// CHECK-NEXT: long 6 6 6
show("long", function(tensor[40] t) = |t - zero|^2 + sum(abs(t) * abs(t)) + sum(linalg.vector_norm(reshape(t, {4, 10}))^2), zero * zeros[40]);
// CHECK-NEXT: root 2 2 2
show("root", function(vec2 v) = sqrt(v • v)^2, origin);
// CHECK-NEXT: hypot 2 2 2
show("hypot", function(vec2 v) = math.hypot(v[0], v[1])^2, origin);
// CHECK-NEXT: cosine -5 -5 -5
show("cosine", function(vec2 v) = cos(|v|) + cos(2 * sqrt(v • v)), origin);
// CHECK-NEXT: huber 1 1 1
show("huber", function(vec2 v) = where(|v| < 1, |v|^2 / 2, |v| - 0.5), origin);
// CHECK-NEXT: away 0.25 0.25 0.25
show("away", function(vec2 v) = |v|, origin + [0, 4]);

// CHECK-NEXT: cone nan nan nan
show("cone", function(vec2 v) = |v|, origin);
// CHECK-NEXT: kink nan nan nan
show("kink", function(vec2 v) = abs(v[0]), origin);
// CHECK-NEXT: by chance nan nan nan
show("by chance", function(vec2 v) = |v| * sin(|v|), origin);

// CHECK-NEXT: fourth 24 1
print("fourth ", hessian(hessian(function(vec2 v) = |v|^4))(origin)[0, 0, 0, 0], " ", grad(function(real x) = sqrt(x)^2)(zero), "\n");

// CHECK-NEXT: field {{\[\[}}2,0],[0,2]] true
field(2)[2] P(p) = p;
print("field ", ∇⊗∇(|P|^2)(origin), " ", isnan(∇⊗∇(|P|)(origin)[0, 0]), "\n");

// The sum of the squared eigenvalues of [[a, b], [b, c]] is a² + 2b² + c².
function real energy(vec3 v) = sum{ l * l | l in evals([[v[1], v[0]], [v[0], v[2]]]) };
// CHECK-NEXT: apart 4 4 4
show("apart", energy, [zero, 1, two]);
// CHECK-NEXT: repeated nan nan nan
show("repeated", energy, [zero, 1, 1]);
// CHECK-NEXT: simple 2 2 2
show("simple", function(vec2 v) = evals([[2, v[0], 0], [v[0], 1, 0], [0, 0, 1]])[0], origin);

// CHECK-NEXT: scales [160,-120] [160,-120] [600,800] [600,800]
function auto rounded(auto x) = round(1000 * float64(x));
auto angle = grad(function(vec2 v) = atan2(v[0], v[1]));
auto direction = grad(function(vec2 v) = |v|);
vec2 side = [3, 4 + zero];
print("scales ", rounded(1e-30 * angle(1e-30 * side)), " ", rounded(1e30 * angle(1e30 * side)), " ", rounded(direction(1e-30 * side)), " ", rounded(direction(1e30 * side)), "\n");

// `min` and `max` give NaN if there is one, and `nanmin`, `nanmax` and `nanmean` leave NaNs out.
// RUN: %in_every_mode %s %t | FileCheck %s --match-full-lines
// RUN: %dslc run %s --backend=c --double | FileCheck %s --match-full-lines
import nn;

input vec3 x = [1, nan, 3];
input int place = 70001;

// CHECK: short nan nan 1 3 1 2
print("short ", max(x), " ", min(x), " ", argmax(x), " ", nanmax(x), " ", nanmin(x), " ", nanmean(x), "\n");

// CHECK-NEXT: long nan nan 8 0 4
auto long = [ x[1] if i == place else i % 2 * 8.0 if i > 0 else 4 | i in 0..<200000 ];
print("long ", max(long), " ", min(long), " ", nanmax(long), " ", nanmin(long), " ", nanmean(long), "\n");

// CHECK-NEXT: axes [nan,6] [1,nan,3] {{\[\[}}3],[6]] [2.5,5,4.5]
auto m = [x, [4, 5, 6]];
print("axes ", max(m, axis=1), " ", min(m, axis=0), " ", nanmax(m, axis=-1, keepdims=true), " ", nanmean(m, axis=0), "\n");

// CHECK-NEXT: others nan 6 nan 1 nan 2
auto picture = to_image(m, [0, 0], identity[2]);
struct Pair { real a; vec3 b; }
print("others ", max(picture), " ", nanmax(picture), " ", min(Pair(0, x)), " ", nanmin(Pair(2, x)), " ", max({ e | e in x }), " ", nanmean({ e | e in x }), "\n");

// CHECK-NEXT: comprehensions nan 3 3 2 [2.5,5,4.5]
print("comprehensions ", max{ e | e in x }, " ", max{ e | e in x, e > 0 }, " ", nanmax{ e | e in x }, " ", nanmean{ e | e in x }, " ", nanmean{ row | row in m }, "\n");

// CHECK-NEXT: nothing else nan nan true -inf -inf
auto none = x * x[1];
print("nothing else ", nanmax(none), " ", nanmin(none), " ", isnan(nanmean(none)), " ", nanmax(-inf * x), " ", max(zeros[0]), "\n");

// CHECK-NEXT: integers 70001 2
print("integers ", nanmax({place, 3}), " ", nanmean({1, 3}), "\n");

// CHECK-NEXT: layers true [nan,6]
print("layers ", all(isnan(nn.softmax(x))), " ", nn.max_pool1d(reshape(m, {1, 1, 6}), 3, 3)[0, 0], "\n");

// CHECK-NEXT: slopes true [0,0,1] [0.5,0,0.5]
print("slopes ", exists(isnan(grad(function(vec3 v) = max(v))(x))), " ", grad(function(vec3 v) = nanmax(v))(x), " ", grad(function(vec3 v) = nanmean(v))(x), "\n");

// Misused images and fields.
// RUN: %status 1 %dslc check %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

input image(2)[] I;
input image(3)[] J;
input image(2)[2] V;
auto F = bspln3 ⊛ I;
auto G = tent ⊛ I;
// CHECK: :[[@LINE+1]]:8: error: image(2)[] takes 2 indices, not 1
print(I[1]);
// CHECK: :[[@LINE+1]]:12: error: image(2)[] takes integers and ranges, or one image of bools on its grid; samples(...) takes tensors
print(I[0, [1, 2]]);
// CHECK: :[[@LINE+1]]:9: error: image(3)[] takes integers and ranges, or one image of bools on its grid
print(J[I > 0]);
// CHECK: :[[@LINE+2]]:9: error: an index must be an integer or a range, not image(2)[]
// CHECK: note: an image of bools, such as labels != 0, picks the samples under it
print(I[I]);
// CHECK: :[[@LINE+1]]:24: error: image(2)[2] has no axis 2
auto mip = max(V, axis=2);
// CHECK: :[[@LINE+1]]:22: error: a condition must be a bool, not image(2)[]
auto both = I > 0 && I;
// CHECK: :[[@LINE+1]]:11: error: a crop that is assigned cannot be indexed again
J[0, :, :][1, 2] = 0;
// CHECK: :[[@LINE+1]]:7: error: cannot apply 'size' to field#2(2)[]: it takes an image
print(size(F));
// CHECK: :[[@LINE+1]]:12: error: cannot apply '+' to image(2)[] and image(3)[]: their dimensions differ
auto a = I + J;
// CHECK: :[[@LINE+1]]:24: error: an image cannot hold string
auto b = make_image(I, function(int[2] at) = "a");
// CHECK: :[[@LINE+1]]:21: error: expected int[1], int[2], int[3] or int[4] for the sizes, found int[5]
auto c = make_image({1, 2, 3, 4, 5}, 0, 1, sin);
// CHECK: :[[@LINE+1]]:10: error: cannot apply 'make_image' to field#2(2)[] and a function: it takes an image and a function, or else sizes, an origin, directions and a function
auto d = make_image(F, sin);
// CHECK: :[[@LINE+1]]:29: error: expected tensor<float64>[2] for the origin, found int
auto e = make_image({2, 2}, 0, identity[2], sin);
// CHECK: :[[@LINE+1]]:10: error: cannot apply 'sample' to image(2)[] and image(2)[]: it takes a field or a function, and then an image
auto f = sample(I, I);
// CHECK: :[[@LINE+1]]:10: error: cannot apply 'to_image' to tensor[2], tensor[2] and tensor[2,2]: it takes a tensor with at least as many axes as the origin has components
auto g = to_image([1, 2], [0, 0], identity[2]);
// CHECK: :[[@LINE+1]]:38: error: an image has 1 to 4 axes, but the origin is tensor[5]
auto h = to_image(zeros[2, 2, 2, 2], zeros[5], identity[5]);
// CHECK: :[[@LINE+1]]:20: error: expected tensor[2] for the value outside the image, found int
auto i = border(V, 0);
// CHECK: :[[@LINE+1]]:10: error: 'prefilter' takes an image, not real
auto j = prefilter(F([0, 0]));
// CHECK: :[[@LINE+1]]:35: error: the images have different sizes; bring one onto the other's grid with sample(...)
auto k = to_image(zeros[2], 0, 1) + to_image(zeros[3], 0, 1);
// CHECK: :[[@LINE+1]]:12: error: cannot apply '⊛' to image(2)[] and image(2)[]: it takes an image and a kernel
auto l = I ⊛ I;
// CHECK: :[[@LINE+1]]:12: error: cannot apply '+' to field#2(2)[] and field#2(3)[]: the fields' dimensions differ
auto m = F + bspln3 ⊛ J;
// CHECK: :[[@LINE+1]]:10: error: cannot apply '∇' to field#0(2)[]: the field has no continuous derivative; use a smoother kernel
auto n = ∇G;
// CHECK: :[[@LINE+1]]:10: error: cannot apply '∇' to field#2(2)[2]: it takes a scalar field; write ∇⊗ for the derivative of a tensor field
auto o = ∇(bspln3 ⊛ V);
// CHECK: :[[@LINE+1]]:10: error: cannot apply '∇⊗' to field#2(2)[]: it takes a tensor field; write ∇ for the gradient of a scalar field
auto p = ∇⊗F;
// CHECK: :[[@LINE+1]]:10: error: cannot apply '∇×' to field#2(2)[]: it takes a field of type (2)[2] or (3)[3]
auto q = ∇×F;
// CHECK: :[[@LINE+1]]:10: error: cannot apply '∇•' to field#2(2)[]: the last axis of its values must have length 2
auto r = ∇•F;
// CHECK: :[[@LINE+1]]:10: error: cannot apply '∇' to field#2(2) of bool: its values are not real
auto s = ∇(F > 0);
// CHECK: :[[@LINE+1]]:10: error: cannot apply '∇' to a function: it takes a field; write grad(f) or jacobian(f) for a function
auto t = ∇sin;
// CHECK: :[[@LINE+1]]:11: error: '#' applies to a kernel, not to field#2(2)[]
auto u = F#2;
// CHECK: :[[@LINE+2]]:18: error: expected field#1(2)[] for 'v', found field#0(2)[]
// CHECK: note: it has only 0 continuous derivatives
field#1(2)[] v = G;
// CHECK: :[[@LINE+1]]:9: error: expected tensor[2] for the point at which field#2(2)[] is probed, found int
print(F(1));
// CHECK: :[[@LINE+1]]:7: error: a field is probed at a point, not at a field; a formula composes fields: field(3)[] G(p) = F(U(p));
print(F(∇F));
// CHECK: :[[@LINE+1]]:7: error: cannot apply 'inside' to field#2(2)[] and tensor[2]: it takes a point and then a field
print(inside(F, [0, 0]));
function void show(real x) { print(x); }
// CHECK: :[[@LINE+1]]:10: error: a field cannot have void as its value
auto w = show(F);
// CHECK: :[[@LINE+1]]:27: warning: this field has only 0 continuous derivatives, although Diderot's compiler credits it with more
field#2(2)[] overstated = F / G;

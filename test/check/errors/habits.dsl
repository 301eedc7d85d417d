// Habits from C, GLSL and NumPy get the form that this language has.
// RUN: %status 1 %dslc check %s 2>&1 | FileCheck %s --implicit-check-not=error:

// CHECK: :[[@LINE+2]]:7: error: unknown function 'sinh'{{$}}
// CHECK: note: after 'import math;' it is math.sinh
print(sinh(1.0));
// CHECK: :[[@LINE+2]]:1: error: unknown type 'double'
// CHECK: note: this language calls it 'float64'
double d = 1;

vec3 v = [1, 2, 3];
// CHECK: :[[@LINE+2]]:7: error: unknown function 'len'
// CHECK: note: this language calls it 'length'
print(len(v));
// CHECK: :[[@LINE+2]]:9: error: tensor[3] has no members, so it has no 'x'
// CHECK: note: a component is written v[0], and the shape shape(v)
print(v.x);
// CHECK: :[[@LINE+1]]:10: error: cannot apply ':' to int and int: {{.*}}; a slice is written t[a..<b]
print(v[0:2]);
// CHECK: :[[@LINE+1]]:9: error: cannot apply '@' {{.*}}; the matrix product is '•', or matmul
print(v @ v);

input image(3)[] scan;
// CHECK: :[[@LINE+2]]:7: error: cannot call 'scan', which is image(3)[]
// CHECK: note: a kernel makes a field of an image, as in 'bspln3 ⊛ scan'
print(scan(v));
// CHECK: :[[@LINE+1]]:10: error: cannot apply '∇' to image(3)[]: it takes a field, such as bspln3 ⊛ image
auto G = ∇scan;

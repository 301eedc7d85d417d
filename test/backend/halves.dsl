// 16-bit floats are stored rounded to the nearest, and computed with in float32.
// REQUIRES: numpy
// RUN: %dslc %s --cpu=x86-64-v3 --dump-after=halves | FileCheck %s --check-prefix=NATIVE
// RUN: %dslc %s --cpu=x86-64-v2 --dump-after=halves | FileCheck %s --check-prefix=BITS
// NATIVE: convert {{.*}} : f16
// BITS-NOT: convert {{.*}} : {{b?f16}}
// RUN: %in_every_mode %s %t -o %t.txt | FileCheck %s --match-full-lines
// RUN: %dslc %s --backend=c --vector-bits=256 -o %t && %t -o %t.txt | FileCheck %s --match-full-lines
// RUN: %status 1 %t -given 1,70000 2>&1 | FileCheck %s --check-prefix=LARGE
// LARGE: "70000" does not fit in float16

// Every value, each tie and its neighbours, against NumPy; through files, Python and C's names.
// RUN: rm -rf %t.folder && mkdir %t.folder && cd %t.folder && %python %S/Inputs/halves.py %t

// RUN: echo 'print(grad(function(real x) = 2 * float16(x))(1.0));' > %t.slope.dsl
// RUN: %status 1 %dslc %t.slope.dsl -o %t.slope 2>&1 | FileCheck %s --check-prefix=SLOPE
// SLOPE: slope.dsl:1:35: error: cannot differentiate through a 16-bit float
input real one = 1;
input tensor<float16>[?] given = [1, 2.5];

// CHECK: [1,65504,inf,5.96046448e-08,nan]
tensor<float16>[5] h = one * [1.0004, 65519, 65520, 3.1e-8, nan];
print(h, "\n");
// CHECK-NEXT: [1,1.015625,3.00405527e+38]
print(bfloat16(one * [1.00390625, 1.01171875, 3e38]), "\n");
// CHECK-NEXT: 4097 131008 15360
print(sum(full({4097}, float16(one))), " ", 2 * h[1], " ", bitcast(h[0], uint16), "\n");

output tensor<float16>[?] doubled = 2 * given;

// A fault stops the program with its position and its values. One within the standard library has
// the position of the program's call.
// RUN: %dslc %s -o %t
// RUN: for k in 0 1 2 3 4 5 6 7 8 9; do %status 1 %t -which $k 2>&1; done | FileCheck %s

input int which;
input int big = 7;
vec3 v = [1, 2, 3];
auto line = to_image(v, 0, 1);
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}}index 7 is out of range for an axis of length 3
if (which == 0) { print(v[big]); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}}the slice of 2 elements from index 7 leaves an axis of length 3
if (which == 1) { print(v[big..big + 1]); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}}integer division by zero: 7 % 0
if (which == 2) { print(big % (which - 2)); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}}assertion failed: {small} 7 [1,2,3]
if (which == 3) { assert(big < 3, "{small}", big, v); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}}the sequences have different lengths, 7 and 2
if (which == 4) { print((1..big) + {1, 2}); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}}index 7 is out of range for an image axis of 3 samples
if (which == 5) { print(line[big]); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}}sample positions differ by up to 7 steps
if (which == 6) { print(sum(line + to_image(v, big, 1))); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}}the range from -1400000000 to 1400000000 has too many elements
if (which == 7) { print(length(-200000000 * big..which * 200000000)); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}}there is no least or greatest of no elements
if (which == 8) { print(argmin(big..0)); }
// CHECK: faults.dsl:[[@LINE+1]]:{{.*}}an image cannot have -7 samples along an axis
if (which == 9) { print(size(make_image({-big}, 0, 1, function(int[1] at) = 0))); }

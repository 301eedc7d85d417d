// An expression of literals is as exact as the type that it meets.
// RUN: %dslc run %s | FileCheck %s --match-full-lines
// RUN: %dslc run %s -O0 --backend=c | FileCheck %s --match-full-lines
import math;

input float64 turns = 1000.25;
input float64 one = 1;
input float64 default = 1.0 / 3;
input int k = 1;
float64 third = 1.0 / 3.0;
function bool near(float64 x, float64 y) = |x - y| < 4e-16 * |y|;

// CHECK: scalars 0.33333333333333331 0.33333333333333331 true
print("scalars ", third, " ", default, " ", |cos(2 * π * turns)| < 1e-12, "\n");

// CHECK-NEXT: functions true true true true true true
print("functions ", one * sqrt(2) == sqrt(2 * one), " ", near(2^0.5, sqrt(2 * one)), " ", near(-exp(1) / 3, -exp(one) / 3), " ",
      near(lerp(0.1, 0.2, 0.3), 0.13), " ", near(math.sinh(0.1), math.sinh(one / 10)), " ", near(|[0.1, 0.2]|, sqrt(one / 20)), "\n");

// CHECK-NEXT: integers true true true
print("integers ", near(2 * π * k / 7, 2 * π * one / 7), " ", near(1.0 / (k + 2), third), " ", near(mean({k, 0, 0}), third), "\n");

// CHECK-NEXT: choices true true true
print("choices ", one * (0.1 if k > 0 else 1.0 / 3) == 0.1, " ", one * where(k < 0, 0.1, 1.0 / 3) == third, " ", clamp(0, 1.0 / 3, one) == third, "\n");

// CHECK-NEXT: tensors true true true true true true
tensor<float64>[2] pair = -[0.1, 1.0 / 3];
tensor<float64>[2, 2] tenth = 0.1 * identity[2];
print("tensors ", pair[1] == -third, " ", tenth[1, 1] == 0.1, " ", ([one, one] * ([1, 2] / 3.0))[0] == third, " ",
      near(pow([8 * one, one], [1.0 / 3, 1])[0], 2), " ", near((one * normalize([1, 2, 2]))[0], third), " ",
      (one * full({2}, 0.1))[1] == 0.1, "\n");

// CHECK-NEXT: comprehensions true true true
tensor<float64>[2, 4] table = [ 0.1 * i + j | j in 0..<2, i in 0..<4 ];
float64 series = sum{ 1.0 / n | n in 1..3 * k, n != 2 };
print("comprehensions ", table[0, 1] == 0.1, " ", near(series, 4 * third), " ", near(mean{ 0.1 | n in 0..k }, 0.1), "\n");

// CHECK-NEXT: whole 1000000000000 1099511627776 0 9.99999996e+11
int64 trillion = 1000000 * 1000000;
int64 bit = shift_left(1, 40);
float64 none = 1 / 2;
real rounded = 1000000 * 1000000;
print("whole ", trillion, " ", bit, " ", none, " ", rounded, "\n");

// A real is rounded once, and a variable holds no more than its type does.
// CHECK-NEXT: reals 1.00000001e-07 float32 false false
real held = 1.0 / 3;
print("reals ", 1.0000001 - 1, " ", "float32" if type_of(2 * π) == float32 else "wider", " ", one * held == third, " ", one * real(1.0 / 3) == third, "\n");

// Literals adapt to what is beside them, and nothing else changes type unasked.
// RUN: %dslc run %s | FileCheck %s --match-full-lines
// RUN: %dslc run -O0 %s | FileCheck %s --match-full-lines

input int k = 2;
input uint8 level = 200;
tensor<int>[2] whole = [k, 3];

// CHECK: [1,1] [3,5] [0.5,1] [0.5,1]
print(whole / 2, " ", whole + [1, 2], " ", k * [1, 2] / 4, " ", [1, 2] / k, "\n");
// CHECK-NEXT: 44 500 200.5 0 0.5
print(level + 100, " ", level + 300, " ", level + 0.5, " ", 1 / 2, " ", clamp(0, 10, k) / 4, "\n");
// CHECK-NEXT: -2147483648 9223372036854775807 18446744073709551615 -0.10000000000000001
print(-2147483648, " ", int64(9223372036854775807), " ", uint64(18446744073709551615), " ", float64(-0.1), "\n");
// CHECK-NEXT: 255 0 0 -56 1 8 0.5
print(uint8(150.0 * k), " ", uint8(-1.5), " ", int(nan), " ", int8(level), " ", int(k > 0), " ", k^3, " ", k^-1, "\n");
// CHECK-NEXT: {1,2.5} {1,2.5} {1} {1,2,3}
print(1 @ {2.5}, " ", {1} @ 2.5, " ", {} @ 1, " ", {1, 2} @ {3}, "\n");
// CHECK-NEXT: 0 -1 1065353216 héé
print(shift_left(uint8(1), k + 255), " ", shift_right(-8, 100), " ", bitcast(1.0, int32), " ", from_bytes(bytes("héé")), "\n");
// CHECK-NEXT: -1 1 true 1.25 [0.5,1] 0.75
print(sign(-k), " ", sign(level), " ", isnan(sign(nan)), " ", lerp(1, 2, 0.25), " ", lerp([0, 0], [2, 4], 0, 1, 4), " ", clerp(1, 0, 0.25), "\n");

// Literals keep their precision beside a float64 in the built-ins too.
float64 tenth = 0.1;
// CHECK-NEXT: true true true
print(|lerp(tenth, 0.3, 0.5) - 0.2| < 1e-15, " ", |clerp(0.1, 0.3, 0, tenth, 1) - 0.12| < 1e-15, " ",
      |scatter_add([tenth], {0}, {0.2})[0] - 0.3| < 1e-15, "\n");

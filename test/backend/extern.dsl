// C functions are called with narrow integers, tensors and a status, from scalars and from lanes.
// RUN: %dslc %s %S/Inputs/extern.c -lm -o %t && %t | FileCheck %s
// RUN: %dslc %s %S/Inputs/extern.c --backend=c -o %t && %t | FileCheck %s
// RUN: %status 1 %t -x -1 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: %status 1 %dslc %s -o %t 2>&1 | FileCheck %s --check-prefix=MISSING
extern function float64 cbrt(float64 x);
extern function int32 widen(int8 a, uint8 b, bool negate);
extern function tensor<float32>[2] roots(tensor<float32>[2] squares);
input real x = 9;

// CHECK: 3
print(round(cbrt(3 * x)), "\n");
// CHECK-NEXT: -241 -900
print(widen(int8(-x), uint8(250), true), " ",
      sum{ widen(int8(x - i), uint8(i), true) | i in 0..<100 }, "\n");
// CHECK-NEXT: [3,2]
// FAULT: extern.dsl:[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}roots
print(roots([x, 4]), "\n");
// MISSING: widen

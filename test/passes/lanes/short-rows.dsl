// Four floats that each lane stores side by side go in one piece, also under a mask and through C.
// RUN: %dslc %s --dump-after=lanes --vector-bits=256 | FileCheck %s --check-prefix=IR
// RUN: %in_every_mode %s %t | FileCheck %s --match-full-lines
// RUN: %dslc run %s --backend=c | FileCheck %s --match-full-lines
// RUN: %dslc run %s --double | FileCheck %s --match-full-lines

// IR-LABEL: export func @powers
// IR: store_row
// IR: store_lanes
export function tensor[n,5] powers<n>(tensor[n] x) = [ [1, v, v * v, round(exp(log(v + 1))) - 1, -v] | v in x ];

input int count = 1003;
auto rows = powers([ real(i % 50) | i in 0..<count ]);
rows[count % 2 - 1, 0] = 1; // keeps the array
// CHECK: [1,7,49,7,-7] [1,2,4,2,-2]
print(rows[7], " ", rows[count - 1], "\n");
// CHECK-NEXT: [1003,24503,808505,24503,-24503]
print(sum(rows, axis=0), "\n");

// An index that is clamped or wrapped is a plain load away from the edges, and a gather at them.
// RUN: %in_every_mode %s %t | FileCheck %s
// RUN: %dslc %s --dump-after=lanes --vector-bits=256 | FileCheck %s --check-prefix=IR

// IR: = any
// IR: = load_lanes [[SQUARES:%[a-z0-9.]+]]
// IR-NEXT: yield
// IR-NEXT: else
// IR-NOT: yield
// IR: = load_lanes [[SQUARES]]

input int shift = 3;
input int count = 101;
int[] squares = {};
foreach (int i in 0..<count) {
    squares = squares @ (i * i);
}
int[] clamped = { squares[max(0, min(i - shift, count - 1))] | i in 0..<count };
int[] wrapped = { squares[(i + shift) % count] | i in 0..<count };

// CHECK: 0 0 1 9409
print(clamped[0], " ", clamped[3], " ", clamped[4], " ", clamped[100], "\n");
// CHECK-NEXT: 9 10000 0 4
print(wrapped[0], " ", wrapped[97], " ", wrapped[98], " ", wrapped[100], "\n");
// CHECK-NEXT: 308945 338350
print(sum(clamped), " ", sum(wrapped), "\n");

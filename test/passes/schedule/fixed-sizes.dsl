// An image's sizes become constants only after checking, and its map is then flattened.
// RUN: %dslc run %s -D extra=0 | FileCheck %s --match-full-lines
// RUN: %dslc run %s | FileCheck %s --match-full-lines

input int extra = 0;
input real gain = 2;
input int row = 6;

auto picture = make_image({9 + extra, 7 + extra}, [0, 0], identity[2],
                          function(int[2] at) = [ gain * c | c in 0..<3 ]);
// CHECK: [0,2,4]
print((tent ⊛ picture)([2, row]), "\n");

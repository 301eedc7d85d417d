input int[] at;
output auto picked = [ at[40 * i + j] | i in 0..<40, j in 0..<40 ];
export function tensor[48,64] product(tensor[48,200] a, tensor[200,64] b) = a • b;

// A schedule goes to the nest that does the work, not to the copy that finds a failing index.
// RUN: %dslc %s --dump-after=schedule --schedule='2:lanes 1 4' | FileCheck %s
// CHECK: %picked = map {{.*}} schedule="lanes 1 4"

// Nor does it go to the function's form for batches, which has a third axis.
// RUN: not %dslc %s --emit=obj -o %t.o --schedule='3:lanes 2 8' 2>&1 | FileCheck %s --check-prefix=BATCH
// BATCH: it has no such axis

// A module's nest counts for the line that calls it.
// RUN: %dslc %s --dump-after=schedule --schedule='18:lanes 3 4' | FileCheck %s --check-prefix=MODULE
// MODULE: schedule="lanes 3 4"
import nn;
input tensor[1,1,40,40] picture;
output auto edges = nn.conv2d(picture, picture[:, :, 0..2, 0..2]);

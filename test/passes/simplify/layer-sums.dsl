// A short sum over channels and a window stays a loop, so that it gets register tiles. A window
// alone is unrolled.
// RUN: %dslc %s --emit=obj -o %t.o --triple=x86_64-linux-gnu --cpu=x86-64-v3 --dump-after=schedule 2>&1 | FileCheck %s
import nn;

// CHECK-LABEL: func @colours(
// CHECK: schedule="{{.*}}jam
// CHECK: combine=[add]
export function tensor[1,32,31,31] colours(tensor[1,3,64,64] x, tensor[32,3,3,3] w) =
    nn.conv2d(x, w, stride=2);

// CHECK-LABEL: func @greys(
// CHECK-NOT: combine=[add]
export function tensor[1,32,31,31] greys(tensor[1,1,64,64] x, tensor[32,1,3,3] w) =
    nn.conv2d(x, w, stride=2);

// A convolution with more terms than BLAS would add in a row keeps whole windows within each run.
// RUN: %dslc %s --emit=shared --cpu=x86-64-v3 --schedule='7:lanes 3 8; inside 1 by 8; jam 1 2' --dump-after=tile | FileCheck %s
// CHECK: map %{{[^ ,]+}} unsplit combine=[add, add]
// CHECK: map %{{[^ ,]+}}, %{{[^ ,]+}}, %{{[^ ,]+}}, %{{[^ ,]+}} unsplit combine=[add, add] : f32, f32
import nn;

export function auto layer(tensor[1,512,9,9] x, tensor[8,512,3,3] w) = nn.conv2d(x, w);

// Layers of one shape share a plan, and one of another shape gets its own.
// RUN: %dslc %s --cpu=x86-64-v3 --dump-after=schedule | FileCheck %s
input tensor[48,64] x;
input tensor[2,64,64] w;
input tensor[64,8] narrow;

// CHECK: map {{.*}} schedule="[[PLAN:lanes 1 16; inside 0 [^"]*]]" : f32[48,64]
// CHECK: map {{.*}} schedule="[[PLAN]]" : f32[48,64]
// CHECK: map {{.*}} schedule="lanes 1 8;{{.*}}" : f32[48,8]
auto first = x • w[0];
auto second = first • w[1];
output auto third = second • narrow;

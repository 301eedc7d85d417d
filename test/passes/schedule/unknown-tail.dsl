// A product of unknown width ends in narrow tiles, since it may be little wider than one.
// RUN: %dslc %s --emit=shared --cpu=x86-64-v3 --dump-after=schedule | FileCheck %s
// CHECK: schedule="lanes 1 16; {{.*}}; tail 8
export function tensor[m,n] product<m,k,n>(tensor[m,k] a, tensor[k,n] b) = a • b;

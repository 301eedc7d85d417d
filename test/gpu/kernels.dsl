// A costly map becomes a kernel, and the host asks for an array only where it uses one.
// RUN: %dslc %s --gpu --dump-after=offload | FileCheck %s --check-prefix=IR
// RUN: %dslc %s --gpu --explain -o %t | FileCheck %s --check-prefix=WHERE
// RUN: %status 2 %dslc %s --gpu --emit=c 2>&1 | FileCheck %s --check-prefix=USAGE
// USAGE: error: --gpu does not go with --emit=c
input real gain = 2;
function real show(real x) { print(x); return x; }

// IR: call {{.*}}"dsl_gpu_begin"
// IR: call {{.*}}"dsl_gpu_argument"
// IR: __global float *{{.*}}sinf({{.*}}void run(
// IR: call {{.*}}"dsl_gpu_launch"
// WHERE: kernels.dsl:[[@LINE+2]]:
// WHERE-NEXT: 300 x 400 elements: on the GPU
auto wave = [ sin(gain * i * j) | i in 0..<300, j in 0..<400 ];

// IR-NOT: dsl_gpu_fetch
// IR: dsl_share_f32({{.*}}dsl_barrier({{.*}}dsl_fused_f32(
// IR: call {{.*}}"dsl_gpu_launch"
// WHERE: kernels.dsl:[[@LINE+2]]:
// WHERE-NEXT: 300 x 300 elements: on the GPU, in tiles of {{[0-9]+ x [0-9]+}} through local memory
auto square = wave • transpose(wave);
square[0, 0] = 0;

// IR: call {{.*}}"dsl_gpu_fetch"
// IR: print
// WHERE: kernels.dsl:[[@LINE+3]]:
// WHERE-NEXT: 300 x 300 elements: on the host, as it prints
// WHERE-NEXT: the host reads 'square', which takes a copy if the GPU has changed it
auto shown = [ show(square[i, j]) | i in 0..<300, j in 0..<300 ];

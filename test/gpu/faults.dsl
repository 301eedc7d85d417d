// A kernel's fault is that of its lowest failing element, in the words of the CPU.
// REQUIRES: pocl
// RUN: %dslc %s -o %t.cpu && %dslc %s --gpu -o %t
// RUN: %t -v 2>&1 | FileCheck %s --check-prefix=RUNS
// RUNS: device {{.+}}: {{[1-9]}} kernels launched; {{[0-9]+}} bytes copied to it, and {{[0-9]+}} from it
// RUN: %status 1 %t -step 3 2> %t.found && %status 1 %t.cpu -n 1 -step 3 2> %t.expected
// RUN: diff %t.found %t.expected && FileCheck %s --check-prefix=INDEX < %t.found
// RUN: %status 1 %t -limit 70000.5 2>&1 | FileCheck %s --check-prefix=ASSERT

// RUN: %t --device list | FileCheck %s --check-prefix=LIST
// LIST: 0: {{.+}} MB)
// RUN: %t --device 0 && %status 1 %t --device abacus 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: error: there is no OpenCL device 'abacus'
// NAME-NEXT: 0:
// RUN: %status 1 %t.cpu --device 0 2>&1 | FileCheck %s --check-prefix=CPU
// CPU: error: --device has no use: the program was compiled without --gpu

// RUN: mkdir -p %t.empty && %status 1 env OCL_ICD_VENDORS=%t.empty %t 2>&1 | FileCheck %s --check-prefix=DRIVER
// DRIVER: error: this program needs OpenCL, but no driver offers a device; install
// RUN: %status 1 env POCL_MEMORY_LIMIT=1 %t -size 400000000 2>&1 | FileCheck %s --check-prefix=MEMORY
// MEMORY: error: the device '{{.+}}' has too little memory: an array needs 1600 MB{{.*}}use less data

// A damaged kernel in the cache is built again.
// RUN: rm -rf %t.cache && env DSLC_CACHE_DIR=%t.cache %t > %t.first && truncate -s -9 %t.cache/*.dslc-kernel
// RUN: env DSLC_CACHE_DIR=%t.cache %t | diff - %t.first && env DSLC_CACHE_DIR=%t.cache %t | diff - %t.first
input int size = 200000;
input int step = 1;
input real limit = 1e9;

auto order = [ real(i) | i in 0..<size ];
order[0] = 1;
function real checked(real x) {
    // ASSERT: faults.dsl:[[@LINE+1]]:5: error: {{.*}}over the limit{{.*}}70001
    assert(x <= limit, "over the limit", x);
    return x;
}
// INDEX: faults.dsl:[[@LINE+1]]:{{[0-9]+}}: error: index 200001 is out of range for an axis of length 200000
print(max{ checked(order[step * int(order[i])]) | i in 0..<size }, "\n");

// Functions that cannot cross to C.
// RUN: %status 1 %dslc check %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

// CHECK: :[[@LINE+1]]:17: error: an extern function must name sized types, such as float64 or int32, since the sizes of real and int depend on options
extern function real vague(float64 x);
// CHECK: :[[@LINE+1]]:30: error: an extern function cannot take or give string
extern function float64 text(string s);
// CHECK: :[[@LINE+1]]:17: error: an extern function must name the type of its result
extern function auto unnamed(float64 x);
// CHECK: :[[@LINE+1]]:25: error: 'λ' is not a name that C can spell
extern function float64 λ(float64 x);
// CHECK: :[[@LINE+1]]:25: error: an extern function cannot be generic, since C needs one signature
extern function float64 anything(auto x);
// CHECK: :[[@LINE+1]]:22: error: an exported function cannot have an 'auto' or a 'const' parameter, since C needs one signature
export function auto identical(auto x) = x;
// CHECK: :[[@LINE+1]]:31: error: an exported function can be generic only in the extents of tensors, since C needs one signature, but 'T' is none here
export function T first<T, n>(tensor<T>[n] x) = x[0];
// CHECK: :[[@LINE+1]]:30: error: {{.*}} but 'n' is none here
export function real last<n>(real[n] x) = x[n - 1];
// CHECK: :[[@LINE+1]]:{{.*}}: error: {{.*}}tensor[3]{{.*}}tensor[2]
export function auto misfit<n>(tensor[n,3] x) = x[0] + [1, 2];
// CHECK: :[[@LINE+1]]:29: error: an exported function cannot take or give field#0(1)[]
export function real probed(field#0(1)[] f) = f(0);
input real gain = 1;
// CHECK: :[[@LINE+1]]:22: error: the exported function 'scaled' may read only static globals, but it reads the input 'gain', which -D does not fix
export function real scaled(real x) = gain * x;
real total = 0;
total += 1;
// CHECK: :[[@LINE+1]]:22: error: the exported function 'shifted' may read only static globals, but it reads 'total', which the program assigns
export function real shifted(real x) = total + x;

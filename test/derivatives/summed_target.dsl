// Additions that become a gather cover their whole target, also when that is a sum of tensors with
// another number of terms.
// RUN: %dslc run %s | FileCheck %s --match-full-lines

input real step = 1;
tensor[12] ramp = [ step * i | i in 0..<12 ];
tensor[12] total = sum{ ramp if k % 2 == 0 else 2 * ramp | k in 0..<10 };

// CHECK: [0,16,32,48,64,80,96,112,128,144,160,176]
print(scatter_add(total, [ i | i in 0..<12 ], ramp), "\n");

// CHECK-NEXT: [0,17,34,51,68,85,102,119,136,153,170,187]
struct Pair { tensor[12] same; real squares; }
function Pair pair(tensor[12] x) = Pair(x, sum{ x[i] * x[i] | i in 0..<12 });
auto (value, adjoint) = vjp(pair)(ramp, Pair(total, 1));
print(adjoint, "\n");

// Layers that differ only in their arrays and offsets share one function.
// RUN: %dslc %s --dump-after=outline | FileCheck %s --check-prefix=IR
// RUN: %in_every_mode %s %t | FileCheck %s --match-full-lines
// IR: kernel func @kernel0(
// IR-NOT: kernel func
// IR: func @main(
// IR-COUNT-3: invoke {{.*}} callee=0
input int one = 1;

function tensor<int>[64] layer(tensor<int>[64,64] w, tensor<int>[64] x) =
    [ sum{ w[i, j] * x[j] | j in 0..<64 } % 101 | i in 0..<64 ];

auto w = [ (i * j + k * i + one) % 7 | k in 0..<5, i in 0..<64, j in 0..<64 ];
w[0, 0, 0] = one; // keeps the array
auto y = layer(w[4], layer(w[3], layer(w[2], layer(w[1], layer(w[0], w[0, 1])))));
print(y[0..<7], "\n");
// CHECK: [46,11,16,32,3,53,46]

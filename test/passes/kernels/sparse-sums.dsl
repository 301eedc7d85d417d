// The short rows of a sparse matrix get lanes only where gathers are quick. Without lanes, each row
// is one sum in double precision.
// RUN: %dslc %s --emit=obj -o %t.o --triple=x86_64-linux-gnu --cpu=skylake --explain | FileCheck %s --check-prefix=QUICK
// RUN: %dslc %s --emit=obj -o %t.o --triple=x86_64-linux-gnu --cpu=znver3 --dump-after=tile 2>&1 | FileCheck %s
// QUICK: lanes along axis 0 in the inner reduction
// CHECK-NOT: lanes=
// CHECK: = map {{.*}} : f64
// CHECK-NOT: map
// CHECK: = mul {{.*}} : f32
// CHECK-NEXT: = convert {{.*}} : f64
export function tensor[1000] product(tensor<int>[1001] starts, tensor<int>[9000] columns,
                                     tensor[9000] values, tensor[1000] x) =
    [ sum{ values[k] * x[columns[k]] | k in starts[i]..<starts[i + 1] } | i in 0..<1000 ];

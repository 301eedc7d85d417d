// Rows of unequal lengths get lanes if they load in order. One that gathers is a plain sum in double
// precision.
// DEFINE: %{compile} = %dslc %s --emit=obj -o %t.o --triple=x86_64-linux-gnu --dump-after=tile
// RUN: %{compile} --cpu=znver3 2>&1 | FileCheck %s
// RUN: %{compile} --cpu=skylake-avx512 2>&1 | FileCheck %s --check-prefix=WIDE

// CHECK-LABEL: func @product(
// CHECK-NOT: lanes=
// CHECK: = map {{.*}} : f64
// CHECK-NOT: map
// CHECK: = mul {{.*}} : f32
// CHECK-NEXT: = convert {{.*}} : f64
export function tensor[1000] product(tensor<int>[1001] starts, tensor<int>[9000] columns,
                                     tensor[9000] values, tensor[1000] x) =
    [ sum{ values[k] * x[columns[k]] | k in starts[i]..<starts[i + 1] } | i in 0..<1000 ];

// CHECK-LABEL: func @totals(
// CHECK: lanes={{[0-9]+}} {{.*}}combine=[add]
// WIDE-LABEL: func @totals(
// WIDE: lanes={{[0-9]+}} {{.*}}combine=[add]
export function tensor[1000] totals(tensor<int>[1001] starts, tensor[900000] values) =
    [ sum{ values[k] | k in starts[i]..<starts[i + 1] } | i in 0..<1000 ];

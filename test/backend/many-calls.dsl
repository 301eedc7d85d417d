// A function that does little but call kernels is compiled in haste, and still right.
// RUN: sed -n '/^input/p' %s > %t.dsl
// RUN: %python -c 'print("auto h0 = [ gain * j | i in 0..<16, j in 0..<64 ];")' >> %t.dsl
// RUN: %python -c 'for n in range(1200): print(f"auto h{n + 1} = h{n} • shift;")' >> %t.dsl
// RUN: echo 'print(h1200[3, 0], " ", h1200[15, 20], "\n");' >> %t.dsl
// RUN: %dslc %t.dsl --emit=llvm -o - | FileCheck %s --check-prefix=IR
// RUN: %dslc run %t.dsl | FileCheck %s --match-full-lines
input real gain = 1;
input tensor[64,64] shift = [ real(i == (j + 1) % 64) | i in 0..<64, j in 0..<64 ];

// IR: define {{.*}} @dsl_main({{.*}}) #[[HASTE:[0-9]+]]
// IR: attributes #[[HASTE]] = {{.*}} optnone
// CHECK: 48 4

// With -g, gdb stops at a line of the source, through either back end.
// REQUIRES: gdb
// RUN: %dslc %s -g -o %t && gdb -batch -nx -ex 'break debug.dsl:10' -ex run %t | FileCheck %s
// RUN: %dslc %s -g --backend=c -O0 -o %t
// RUN: gdb -batch -nx -ex 'break debug.dsl:10' -ex run %t | FileCheck %s
input int steps = 1000;
real x = 0.5;
foreach (int i in 0..<steps) {
  // CHECK: Breakpoint 1{{.*}} at {{.*}}debug.dsl:[[@LINE+1]]
  x = cos(x);
}
print(x, "\n");

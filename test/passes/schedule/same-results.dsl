// No schedule changes a result. The sizes leave a remainder for every step, and the sums are exact.
// DEFINE: %{under} = %dslc run %s --schedule
// DEFINE: %{check} = FileCheck %s --match-full-lines
// RUN: %{under}='18:' | %{check}
// RUN: %{under}='18:lanes 0 4; threads 3' | %{check}
// RUN: %{under}='18:lanes 1 16; inside 0 by 10; split 32; pack 1; jam 0 3; tail 2 4; threads 5' | %{check}
// RUN: %{under}='18:lanes 0 8; inside 1 by 64; pack 0 1; jam 1 4' | %{check}
// RUN: %{under}='18:jam 0 2 1 5' | %{check}
// RUN: %{under}='18:transpose 1; jam 0 4 / lanes 0 8' | %{check}
// RUN: %{under}=random:1 | %{check}
// RUN: %{under}=random:2 | %{check}
// RUN: %{under}=random:3 | %{check}
input int one = 1;
auto a = [ real((i * 5 + k * k + one) % 11 - 5) | i in 0..<23, k in 0..<71 ];
auto b = [ real((k * j + j + one) % 13 - 6) | k in 0..<71, j in 0..<35 ];
a[0, 0] = one; // the stores keep the arrays
b[0, 0] = one;
auto c = a • b;
c[0, 0] += one;
print(sum{ int(c[i, j]) * (35 * i + j + 1) | i in 0..<23, j in 0..<35 }, "\n");
// CHECK: 743844

// Every step is right for every size, and small whole numbers give exactly what -O0 gives.
// RUN: %dslc run %s -O0 > %t.plain
// RUN: FileCheck %s < %t.plain
// DEFINE: %{under} = %dslc run %s
// DEFINE: %{same} = diff - %t.plain
// RUN: %{under} --vector-bits=512 | %{same}
// RUN: %{under} --vector-bits=256 | %{same}
// RUN: %{under} --schedule=random:1 | %{same}
// RUN: %{under} '--schedule=33:lanes 1 16; inside 0 by 10; split 32; pack 1; jam 0 3; tail 4 2; threads 5' \
// RUN:   '--schedule=34:lanes 1 8; inside 0 by 7; split 9; pack 0 1; jam 0 2' \
// RUN:   '--schedule=35:transpose 0 1; jam 0 3 / lanes 0 8' \
// RUN:   '--schedule=36:lanes 1 8; inside 0 by 4; split 5; pack 1; jam 0 3; tail 2 2; threads 3' \
// RUN:   '--schedule=38:lanes 1 8; inside 0 by 5; split 6; pack 1; jam 0 2' | %{same}
// CHECK-COUNT-64: {{^[0-9]+ [0-9]+ [0-9]+:( -?[0-9]+){5}$}}
input int one = 1;

function auto ramp(int m, int n, int step) {
    auto t = [ real((i * step + j * j) % 7 - 3) | i in 0..<m, j in 0..<n ];
    if (m * n > 0) { t[0, 0] = one; } // keeps the array
    return t;
}

function int hash<m,n>(tensor[m,n] given) {
    auto t = given; int total = 0; if (m * n > 0) { t[0, 0] += one; }
    foreach (int i in 0..<m) { foreach (int j in 0..<n) { total = total * 31 + int(t[i, j]); } }
    return total;
}

function void check(int m, int k, int n) {
    auto a = ramp(m, k, 1);
    auto b = ramp(k, n, 2);
    auto at = ramp(k, m, 3); auto bt = ramp(n, k, 4);
    auto plain = [ max(sum{ a[i, p] * b[p, j] | p in 0..<k }, -9) | i in 0..<m, j in 0..<n ];
    auto rows = a • transpose(bt);
    auto columns = transpose(at) • b;
    real greatest = max{ sum{ at[p, i] * b[p, j] | p in 0..<k } - j | i in 0..<m, j in 1..<n };
    auto c = ramp(m, n, 5);
    foreach (int i in 0..<m) { foreach (int j in 0..<n) { foreach (int p in 0..<k) {
        c[i, j] += a[i, p] * b[p, j]; } } }
    print(m, " ", k, " ", n, ": ", hash(plain), " ", hash(rows), " ", hash(columns), " ",
          int(max(greatest, -99)), " ", hash(c), "\n");
}

int[] heights = {0, 1, 3, 13};
int[] depths = {0, 2, 37, 1100};
int[] widths = {0, 3, 84, 123};
foreach (int m in heights) { foreach (int k in depths) { foreach (int n in widths) { check(m, k, n); } } }

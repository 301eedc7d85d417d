// Work and memory that leave a loop are not spent if it has no turns.
// RUN: %dslc %s -o %t && (ulimit -v 2000000; ulimit -t 10; %t -n 1) | FileCheck %s --match-full-lines
// CHECK: 0
input int turns = 0;
input int size = 2000000000;
real s = 0;
foreach (int k in 0..<turns) { s = s * 0.5 + sum{ sin(real(i) * j) | i in 0..<size, j in 0..<size }; }
foreach (int k in 0..<turns) {
    auto rows = { [ sin(real(i + j)) | j in 0..<1000 ] | i in 0..<size };
    rows[k][0] = s;
    s += rows[k / 2][k];
}
print(s, "\n");

// A loop that adds reals keeps its order, and so its bits, when the rest of its work gets lanes.
// RUN: %in_every_mode %s %t | FileCheck %s --match-full-lines
// CHECK: 16777216 true
input int count = 10001;

// Each term is too small to move this total, though any two of them would.
real total = 16777216;
real[] roots = { 0.0 | i in 0..<count };
foreach (int i in 0..<count) {
    roots[i] = sqrt(real(i) * i);
    total += sqrt(sqrt(roots[i] / count)) / 1.001;
}
print(total, " ", roots[1000] == 1000, "\n");

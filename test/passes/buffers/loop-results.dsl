// Arrays that trade places end up under the right names after any number of turns.
// RUN: %dslc %s -o %t
// RUN: %t -steps 0 | FileCheck %s --match-full-lines -DWAVE='1 0' -DSWAP='0 7'
// RUN: %t -steps 1 | FileCheck %s --match-full-lines -DWAVE='1 1' -DSWAP='1 0'
// RUN: %t -steps 2 | FileCheck %s --match-full-lines -DWAVE='2 1' -DSWAP='2 1'
// RUN: %t -steps 11 | FileCheck %s --match-full-lines -DWAVE='144 89' -DSWAP='11 10'
input int steps;
const int n = 50000;

// CHECK: [[WAVE]]
auto now = full({n}, 1);
auto before = full({n}, 0);
foreach (int step in 0..<steps) {
    auto next = [ now[(i + 1) % n] + before[(i + 2) % n] | i in 0..<n ];
    before = now;
    now = next;
}
print(sum(now) / n, " ", sum(before) / n, "\n");

// Each turn moves the elements one place to the left.
// CHECK-NEXT: [[SWAP]]
auto a = [ i | i in 0..<n ];
auto b = full({n}, 7);
auto kept = a;
foreach (int step in 0..<steps) {
    foreach (int i in 0..<n - 1) { b[i] = a[i + 1]; }
    auto old = a;
    a = b;
    b = old;
}
print(a[0], " ", b[0], "\n");

// CHECK-NEXT: kept true
print("kept ", all{ kept[i] == i | i in 0..<n }, "\n");

// A size that a test rules out is no error, although the arguments of the call make it static.
// RUN: %dslc run %s | FileCheck %s

function int pairs(int n) = length(zeros[n - 1]) if n > 0 else -1;
function real head(auto x, int k) { if (k > length(x)) return sum(x); return sum(x[0..<k]); }
function int inner(tensor[?] x) { int n = length(x); if (n < 2) return -1; return length(zeros[n - 2]); }
function int parts(int k) { if (k != 0) { return length(zeros[6 / k]); } return -1; }
function real last(vec3 x, int k) = sum(x[3 - k..<3]) if k >= 0 && k <= 3 && length(full({3 - k}, 0)) >= 0 else -1;

// CHECK: -1 6 -1 -1 -1
print(pairs(0), " ", head([1, 2, 3], 5), " ", inner([1]), " ", parts(0), " ", last([1, 2, 3], 4), "\n");
// CHECK-NEXT: 2 3 1 3 5
print(pairs(3), " ", head([1, 2, 3], 2), " ", inner([1, 2, 3]), " ", parts(2), " ", last([1, 2, 3], 2), "\n");

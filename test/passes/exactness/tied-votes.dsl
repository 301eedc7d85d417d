// Classes with equal votes get equal totals, wherever they lie in a packet or a tile, so the first wins.
// RUN: %dslc run %s | FileCheck %s --match-full-lines
// RUN: %dslc run %s --vector-bits=128 | FileCheck %s --match-full-lines
// RUN: %dslc run %s --double | FileCheck %s --match-full-lines
input real share = 0.01;
const int classes = 19;

// CHECK: sums true 0
auto votes = [ share * (1 + tree % 7) | tree in 0..<100, c in 0..<classes ];
votes[0, 0] = share; // keeps the array
auto totals = sum(votes, axis=0);
print("sums ", min(totals) == max(totals), " ", argmax(totals), "\n");

// CHECK-NEXT: products true 0
auto weights = [ sin(share * (row + 3 * tree)) | row in 0..<13, tree in 0..<100 ];
auto scores = weights • votes;
print("products ", all(min(scores, axis=1) == max(scores, axis=1)), " ", max(argmax(scores, axis=1)), "\n");

// Two classes get 45 of 100 votes each, from different trees.
// CHECK-NEXT: scattered true 0
tensor<int>[100] choices = [ 1 if tree % 10 == 3 else 0 if tree < 50 else 2 | tree in 0..<100 ];
auto tally = scatter_add(zeros[3], choices, full({100}, share));
print("scattered ", tally[0] == tally[2], " ", argmax(tally), "\n");

// Narrow tiles, and the rows after a stencil's last tile, add in the order of the others.
// CHECK-NEXT: remainders true true
auto deep = [ sin(share * k) | k in 0..<5000, c in 0..<67 ];
deep[0, 0] = 0;
auto same = [ cos(share * k) | row in 0..<37, k in 0..<5000 ] • deep;
auto stripes = [ sin(share * j * j) | i in 0..<67, j in 0..<70 ];
stripes[0, 0] = 0;
auto blurred = [ sum{ stripes[i + u, j + v] * weights[u, v] | u in 0..<7, v in 0..<7 } | i in 0..<61, j in 0..<64 ];
blurred[0, 0] += 0;
print("remainders ", min(same) == max(same), " ", all(min(blurred, axis=0) == max(blurred, axis=0)), "\n");

// Each task has its own copy of a gradient of unknown size, if the work is worth that.
// RUN: %dslc %s --dump-after=tile | FileCheck %s --check-prefix=IR
// IR: map {{.*}} threads combine=[stack] : f{{32|64}}[?,?]
// IR: accumulate
// IR: add_at

// RUN: %dslc %s -o %t
// RUN: %t -bins 7 -count 400000 -n 1 | FileCheck %s --match-full-lines -DTOTAL=400000
// RUN: %t -bins 7 -count 400000 -n 3 | FileCheck %s --match-full-lines -DTOTAL=400000
// RUN: %t -bins 100000 -count 9 -n 3 | FileCheck %s --match-full-lines -DTOTAL=9
// RUN: %t -bins 1 -count 0 -n 3 | FileCheck %s --match-full-lines -DTOTAL=0
// CHECK: [[TOTAL]] 0
input int bins;
input int count;
function real picked<n>(tensor[n] w) = sum{ w[(i * 5) % n] | i in 0..<count };
auto tally = grad(function(tensor[bins] w) = picked(w))(zeros[bins]);
auto expected = zeros[bins];
foreach (int i in 0..<count) { expected[(i * 5) % bins] += 1; }
print(int(sum(tally)), " ", sum(abs(tally - expected)), "\n");

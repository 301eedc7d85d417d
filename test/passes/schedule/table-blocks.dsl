// Rows that search a large table take each part of it together, and reach what one row reaches.
// DEFINE: %{searching} = %dslc %s '--schedule=34:search 64; threads 64'
// RUN: %{searching} --dump-after=tile | FileCheck %s --check-prefix=IR
// RUN: %{searching} -o %t
// RUN: %t -rows 0 | FileCheck %s --match-full-lines -DROWS=0
// RUN: %t -rows 1 | FileCheck %s --match-full-lines -DROWS=1
// RUN: %t -rows 77 -n 3 | FileCheck %s --match-full-lines -DROWS=77
// RUN: %t -rows 5003 -n 3 | FileCheck %s --match-full-lines -DROWS=5003
// RUN: not %t -rows 5003 -n 3 -failing 70 2>&1 | FileCheck %s --check-prefix=FAULT
// CHECK: 0 of [[ROWS]] rows differ
// FAULT: index 140 is out of range
input int rows;
input int zero = 0;
input int failing = 1000000;

const auto links = [uint8((part * 37 + node * node + 11) % 256) | part in 0..<200, node in 0..<256];

function int follow(int part, int first) {
    uint8 node = uint8(first);
    foreach (int step in 0..<6) { node = links[part, int(node)]; }
    return int(node);
}

function int score(int row) {
    int first = row * row + 5;
    auto ends = [follow(part, first) | part in 0..<200];
    // From the failing row on, each reads a different place past the end.
    int probed = {first, ends[row % 200]}[row % 2 if row < failing else 2 * row];
    return sum{ ends[part] * ends[199 - part] | part in 0..<200 } + probed;
}

// IR: map {{.*}} threads
// IR: accumulate {{.*}} : i32[64,200]
int[] scores = { score(row) | row in 0..<rows };
if (rows > 0) { scores[0] += zero; } // keeps the array

int wrong = 0;
foreach (int row in 0..<rows) {
    if (scores[row] != score(row + zero)) { wrong += 1; }
}
print(wrong, " of ", rows, " rows differ\n");

// RUN: not %dslc %s -o %t '--schedule=34:search 64 / lanes 0 8' 2>&1 | FileCheck %s --check-prefix=INNER
// INNER: the search around it takes its elements one at a time

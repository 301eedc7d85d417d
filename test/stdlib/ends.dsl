// A range stops before its end, however its numbers were rounded.
// RUN: %dslc run %s | FileCheck %s --match-full-lines
// RUN: %dslc run %s --double | FileCheck %s --match-full-lines
import arrays;
import ragged;
import random;

// CHECK: 100 3 3 10 101 1 0
print(length(arrays.arange(0.0, 1.0, 0.01)), " ", length(arrays.arange(1.0, 1.3, 0.1)), " ",
      length(arrays.arange(0, 0.3, 0.1)), " ", length(arrays.arange(1, 0, -0.1)), " ",
      length(arrays.arange(0, 1.0001, 0.01)), " ", length(arrays.arange(0, 1e-30, 1)), " ",
      length(arrays.arange(1.0, 0.0)), "\n");

// Whole numbers are exact, however large.
// CHECK-NEXT: 6 [9007199254740993,9007199254740994] [5,3,1]
const int64 large = 9007199254740993;
print(length(arrays.arange(1e7, 1e7 + 21, 4)), " ", arrays.arange(large, large + 2), " ",
      arrays.arange(5, 0, -2), "\n");

// Decimals with two places, against the same ranges in hundredths.
// CHECK-NEXT: 0 wrong
int wrong = 0;
foreach (int from in -150..150) {
    foreach (int step in 1..30) {
        foreach (int span in {step, 7 * step, 100 * step, 100 * step + 1}) {
            auto (values, splits) = ragged.range({from / 100.0}, {(from + span) / 100.0}, {step / 100.0});
            wrong += int(length(values) != (span + step - 1) / step);
        }
    }
}
print(wrong, " wrong\n");

// CHECK-NEXT: true
auto key = random.key(1);
print(all(random.uniform(key, {1000}, 4000000, 4000001) < 4000001), "\n");

// All 64 bits of a number make its key.
// CHECK-NEXT: false
print(random.fold_in(key, 1).low == random.fold_in(key, 4294967297).low, "\n");

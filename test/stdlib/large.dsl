// At these sizes a quadratic method would take hours, and a backtracking search far longer.
// RUN: %dslc %s -o %t && timeout 120 %t | FileCheck %s --match-full-lines
import arrays;
import fft;
import random;
import regex;
import sorting;
import strings;
import tables;

const int n = 300007;
input int seed = 1;
auto key = random.key(seed);

// CHECK: sorted true
auto shuffled = random.permutation(key, n);
print("sorted ", all(sorting.sort(shuffled) == arrays.arange(0, n)), "\n");

// CHECK-NEXT: distinct 150004
auto (distinct, places) = sorting.unique(shuffled / 2);
print("distinct ", length(distinct), "\n");

// CHECK-NEXT: found true
auto table = tables.of_ints({ shift_left(int64(k), int64(32)) | k in shuffled });
print("found ", all{ shuffled[tables.find_int(table, shift_left(int64(k), int64(32)))] == k | k in 0..<n }, "\n");

// The length is a prime.
// CHECK-NEXT: transformed true
auto signal = random.normal(key, {n});
print("transformed ", max(abs(fft.irfft(fft.rfft(signal), n) - signal)) < 1e-4, "\n");

// CHECK-NEXT: words 300007 false true
string text = strings.join({ "a" | i in 0..<n }, " ");
print("words ", length(strings.split(text)), " ", regex.contains(text, "(a| |a )*b"), " ",
      regex.replace(text, "a ", "") == "a", "\n");

// A large constant reaches the program whole: as bytes, as an included file, and as C's strings.
// RUN: %dslc %s -o %t && %t | FileCheck %s
// RUN: %dslc %s --backend=c -o %t && %t | FileCheck %s
// RUN: %dslc %s --emit=c -o %t.c && FileCheck %s --check-prefix=SOURCE < %t.c
// RUN: %cc -std=c99 -pedantic -Wall -Wextra -Werror %t.c %S/Inputs/wrong_entries.c \
// RUN:   %build/lib/dslc/libdsl_runtime.a -lm -pthread -o %t && %t | FileCheck %s
// SOURCE: int32_t values[270000];
const tensor<int>[270000] table = [ i * 40503 | i in 0..<270000 ];
export function int wrong_entries(int step) =
    sum{ 1 if table[i] != i * step else 0 | i in 0..<270000 };
input int step = 40503;
// CHECK: 0 269999
print(wrong_entries(step), " ", wrong_entries(step + 1), "\n");

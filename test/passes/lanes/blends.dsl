// A value that changes only in an inner branch is blended there, and not again on the way out.
// RUN: %dslc %s --dump-after=lanes --vector-bits=256 | FileCheck %s --check-prefix=IR
// RUN: %in_every_mode %s %t | FileCheck %s --match-full-lines

// IR: = select {{.*}} : i64x
// IR-NOT: = select {{.*}} : i64x
// IR: store

input int count = 64;
auto table = [ int64(i) * i | i in 0..<count ];
table[count % 2] = 0; // keeps the array

function int64 looked(int i) {
    int64 found = i;
    if (i % 3 == 0) {
        if (table[i * 5 % count] > 1000) { found = table[i * 7 % count]; }
    }
    return found;
}

auto all = [ looked(i) | i in 0..<64 ];
all[count % 2] = 0;
// CHECK: 8 3969 10 400 3249
print(all[8], " ", all[9], " ", all[10], " ", all[12], " ", all[63], "\n");

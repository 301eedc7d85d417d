// A total of integers is right, or stops the program.
// RUN: %in_every_mode %s %t | FileCheck %s --match-full-lines
// RUN: %dslc run %s --backend=c | FileCheck %s --match-full-lines
// RUN: not %t.exe --fault 1 2>&1 | FileCheck %s --check-prefix=INT
// RUN: not %t.exe --fault 2 2>&1 | FileCheck %s --check-prefix=BYTE
// RUN: not %t.exe --fault 3 2>&1 | FileCheck %s --check-prefix=SUM64
// RUN: not %t.exe --fault 4 2>&1 | FileCheck %s --check-prefix=PRODUCT64
// RUN: not %t.exe --fault 5 2>&1 | FileCheck %s --check-prefix=AXIS
// RUN: not %t.exe --fault 6 2>&1 | FileCheck %s --check-prefix=MEMBER
// RUN: not %t.exe --fault 7 2>&1 | FileCheck %s --check-prefix=MATRIX
// RUN: not %t.exe --fault 8 2>&1 | FileCheck %s --check-prefix=DOT64
// RUN: not %t.exe --fault 9 2>&1 | FileCheck %s --check-prefix=SCATTER

input int fault = 0;
input uint8 level = 200;
input int big = 2000000000;
input int64 huge = 9000000000000000000;
input int side = 4;

// CHECK: bytes 3200 200 1000 [400,400,400] 1600000000
auto picture = make_image({side, side}, [0, 0], identity[2], function(auto at) = level);
int n = sum(full({10, 10, 10}, level / 200));
print("bytes ", sum(picture), " ", mean(picture), " ", n, " ", sum(full({2, 3}, level), axis=0), " ", product(full({4}, level)), "\n");

// CHECK-NEXT: kin 800 400 120000 [80000,80000] 600
auto bytes = full({2, 2}, level);
print("kin ", sum{ picture[i, 0] | i in 0..<side }, " ", trace(bytes), " ", full({3}, level) • full({3}, level), " ", matmul(bytes, bytes)[0], " ", sum({level, level, level}), "\n");

// CHECK-NEXT: wide 6000000000 6000000000 6e+09 2000000000 true [4000000000,4000000000] 2e+09
auto three = full({3}, big);
auto named = sum(three);
int64 wide = named;
int average = sum(three) / 3;
print("wide ", sum(three), " ", wide, " ", sum(three) * 1.0, " ", average, " ", sum(three) > 0, " ", sum(full({2, 2}, big), axis=1), " ", mean(three), "\n");

// A total fits whatever its partial totals do.
// CHECK-NEXT: cancels 9000000000000000000 0 -9223372036854775808 18000000000000000000
print("cancels ", sum([huge, huge, -huge]), " ", product(concat(full({40}, huge), [huge - huge])), " ", product(full({63}, int8(side - 6))), " ", sum(full({2}, uint64(huge))), "\n");

// CHECK-NEXT: dot 8000000000000000000
print("dot ", full({2}, big) • full({2}, big), "\n");

// CHECK-NEXT: matrix [16000000000,16000000000] [32,32] 6000000003
auto fours = full({2, 2}, side);
print("matrix ", matmul(full({2}, big), fours), " ", (fours • fours)[0], " ", sum{ x + 1 | x in three }, "\n");

// CHECK-NEXT: constant 6000000000
const int64 constant = sum(full({3}, 2000000000));
print("constant ", constant, "\n");

// CHECK-NEXT: narrow 2 32
uint8 few = sum(bytes[0] / 200);
print("narrow ", few, " ", uint8(sum(bytes)), "\n");

// INT: totals.dsl:[[@LINE+1]]:{{.*}} the total 6000000000 does not fit in int; give it to an int64 or a real
if (fault == 1) { int total = sum(three); print(total); }
// BYTE: the total 800 does not fit in uint8
if (fault == 2) { uint8 total = sum(bytes); print(total); }
// SUM64: the total, about 1.8e+19, does not fit in 64 bits
if (fault == 3) { print(sum([huge, huge])); }
// PRODUCT64: does not fit in 64 bits
if (fault == 4) { print(product(three)); }
// AXIS: the total 4000000000 does not fit in int
if (fault == 5) { print(sum(full({2, 2}, big), axis=1)[0]); }
// MEMBER: the total 400 does not fit in uint8
struct Count { uint8 n; }
if (fault == 6) { print(sum({Count(level), Count(level)})); }
// MATRIX: the total 16000000000 does not fit in int
if (fault == 7) { tensor<int>[2,2] squared = full({2, 2}, big) • fours; print(squared); }
// DOT64: does not fit in 64 bits
if (fault == 8) { print(full({2}, huge) • full({2}, huge)); }
// SCATTER: the sum of 200 and 200 does not fit in uint8
if (fault == 9) { print(scatter_add(bytes, [0], level)); }

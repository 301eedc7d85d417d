// A product of unknown width ends in narrow tiles, since it may be little wider than one.
// RUN: %dslc %s --cpu=x86-64-v3 --dump-after=schedule | FileCheck %s --check-prefix=AVX2
// RUN: %dslc %s --cpu=x86-64-v4 --dump-after=tile | FileCheck %s --check-prefix=AVX512
// RUN: %dslc run %s --vector-bits=512 | FileCheck %s --match-full-lines
// RUN: %dslc run %s --vector-bits=256 | FileCheck %s --match-full-lines
input int most = 130;

// AVX2: schedule="lanes 1 16; {{.*}}; tail 8
// The tails follow the whole packets of each block of rows.
// AVX512-LABEL: @add_product(
// AVX512: map %{{[0-9]+}} lanes=64
// AVX512: } else {
// AVX512: map %{{[0-9]+}} lanes=32
// AVX512: map %{{[0-9]+}} lanes=16
export function tensor[m,n] add_product<m,k,n>(tensor[m,n] c, tensor[m,k] a, tensor[k,n] b) {
    auto total = c;
    foreach (int i in 0..<m) {
        foreach (int j in 0..<n) { total[i, j] += sum{ a[i, p] * b[p, j] | p in 0..<k }; }
    }
    return total;
}
export function tensor[m,n] product<m,k,n>(tensor[m,k] a, tensor[k,n] b) = a • b;

// A last tile that moves back over finished rows must not add to them again.
int wrong = 0;
foreach (int n in 0..most) {
    int m = n % 19 if n < most else 1400;
    auto a = [ real(i + 1) | i in 0..<m, p in 0..<most / 13 ];
    auto b = [ real(j) | p in 0..<most / 13, j in 0..<n ];
    auto twice = add_product(product(a, b), a, b);
    wrong += sum{ int(twice[i, j] != 20 * (i + 1) * j) | i in 0..<m, j in 0..<n };
}
// CHECK: 0 wrong
print(wrong, " wrong\n");

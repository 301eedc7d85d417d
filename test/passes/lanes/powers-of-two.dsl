// AVX-512 scales by a power of two in one instruction, and three registers may end a row.
// RUN: %dslc %s --cpu=x86-64-v4 --dump-after=lanes | FileCheck %s --check-prefix=WIDE
// RUN: %dslc %s --cpu=x86-64-v4 --emit=asm -o - | grep vscalefps
// RUN: %dslc %s --cpu=x86-64-v3 --dump-after=lanes | not grep ldexp
// RUN: %dslc run %s -- -longest 200 | FileCheck %s --match-full-lines
// RUN: %dslc run %s --vector-bits=256 -- -longest 200 | FileCheck %s --match-full-lines
// RUN: %dslc run %s --double -- -longest 200 | FileCheck %s --match-full-lines
// REQUIRES: x86_64
input int longest;

// WIDE: ldexp {{.*}} : f32x48
export function tensor[m,n] powers<m,n>(tensor[m,n] x, tensor[m] top) =
    [ exp(x[i, j] - top[i]) | i in 0..<m, j in 0..<n ];

int wrong = 0;
foreach (int n in 0..longest) {
    auto x = [ 0.01 * (j - 7 * i) | i in 0..<3, j in 0..<n ];
    x[0, :] = 0;
    auto y = powers(x, [0, 1, 2]);
    y[0, :] = 1;
    foreach (int i in 1..<3) {
        foreach (int j in 0..<n) { wrong += int(!(|log(y[i, j]) + i - x[i, j]| < 1e-5)); }
    }
    print("" if n < longest else "rows done\n"); // keeps the lanes along each row
}
// CHECK: rows done
// CHECK-NEXT: 0
print(wrong, "\n");

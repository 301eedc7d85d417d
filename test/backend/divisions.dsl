// With Intel's AVX-512, a loop that divides by one number multiplies instead, and gets the divider's bits.
// RUN: %dslc %s --triple=x86_64-linux-gnu --cpu=x86-64-v4 --emit=llvm | FileCheck %s --check-prefix=IR
// RUN: %dslc run %s | FileCheck %s --match-full-lines
// RUN: %dslc run %s --double | FileCheck %s --match-full-lines
// IR: call {{.*}} @llvm.fma.v{{[0-9]+}}f32
// IR: fcmp ord
// IR: fcmp ord
// IR-NOT: fcmp ord
// IR: fdiv {{.*}}x float> %
// IR-NEXT: fdiv {{.*}}x float> %
// CHECK: 0 of 11272192 quotients differ
input real one = 1;
const int count = 16384;

function real scrambled(int i) = one + bit_and(i * 40503 + i * i * 2897, 8388607) / 8388608.0;
function int differs(real a, real b) = 0 if (a == b && 1 / a == 1 / b) || (a != a && b != b) else 1;

real[] extremes = {0, one / 0, 0 * (one / 0), 1e-44, 1e-38, 1e-20, 1e-9, 1e9, 1e19, 3e38, 1.9999999};
real[] special = extremes @ { -x | x in extremes };

// A packet holds ordinary numbers, whole ones, or special ones among the ordinary.
auto dividends = [
    scrambled(i) * 2.0^(i / 64 % 120 - 60) * (1 - i % 3) if i < 12288
    else real(i - 12288) if i < 15360
    else special[i / 32 % 22] if i % 32 == 7 else scrambled(i)
    | i in 0..<count
];
dividends[0] = -0 * one;

int wrong = 0;
int tried = 0;
real[] divisors = special @ { real(i) | i in 1..50 } @ { scrambled(7 * i) * 2.0^(i - 50) | i in 0..<100 };
// The reference has a divisor for each element, and so uses the divider.
auto ones = full({count}, one);
ones[0] = one;
// A store keeps each array, which would otherwise be computed one element at a time as it is read.
foreach (real divisor in divisors) {
    auto quotients = dividends / divisor;
    quotients[0] = dividends[0] / divisor;
    foreach (int i in 0..<count) {
        wrong += differs(quotients[i], dividends[i] / (divisor * ones[i]));
        tried += 1;
    }
}
// Two divisions share a guard, and either may be the one that needs the divider.
foreach (real divisor in divisors) {
    auto pairs = [[dividends[i], dividends[count - 1 - i]] / divisor | i in 0..<count];
    pairs[0, 0] = dividends[0] / divisor;
    foreach (int i in 0..<count) {
        real exact = dividends[i] / (divisor * ones[i]);
        wrong += differs(pairs[i, 0], exact) + differs(pairs[count - 1 - i, 1], exact);
        tried += 2;
    }
}
// A root is not guarded against underflow.
foreach (real divisor in divisors) {
    auto roots = [sqrt(dividends[i]) / divisor | i in 0..<count];
    roots[0] = sqrt(dividends[0]) / divisor;
    foreach (int i in 0..<count) {
        wrong += differs(roots[i], sqrt(dividends[i]) / (divisor * ones[i]));
        tried += 1;
    }
}
print(wrong, " of ", tried, " quotients differ\n");

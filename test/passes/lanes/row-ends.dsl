// A row whose length the lanes do not divide ends without masked stores, where it can.
// RUN: %dslc %s --cpu=x86-64-v3 --dump-after=buffers | FileCheck %s --check-prefix=IR
// RUN: %in_every_mode %s %t -longest 70 | FileCheck %s --match-full-lines
input int longest;

// A map that overwrites what it reads must not run an element twice.
// IR: map {{.*}} repeatable lanes=
int wrong = 0;
foreach (int n in 0..longest) {
    auto x = [ 3 * i + j | i in 0..<2, j in 0..<n ];
    x[0, :] = 0;
    foreach (int turn in 0..<3) { x = x + 1; }
    auto rolled = [ x[1, j - 2 + (n if j < 2 else 0)] if n > 1 else 0 | j in 0..<n ];
    auto padded = [ x[i - 1, j - 1] if 0 < i && i < 3 && 0 < j && j <= n else -1 | i in 0..<4, j in 0..<n + 2 ];
    wrong += sum{ int(x[0, j] != 3 || x[1, j] != 6 + j) | j in 0..<n };
    wrong += sum{ int(n > 1 && rolled[j] != 6 + (j + n - 2) % n) | j in 0..<n };
    wrong += int(sum(padded) != sum(x) - 2 * n - 8);
}
// CHECK: 0
print(wrong, "\n");

auto bytes = [ uint8(longest + i * j) | i in 0..<50, j in 0..<47 ];
bytes[longest - 70, 0] = 1;
// CHECK-NEXT: 20 70 101
print(bytes[49, 46], " ", bytes[0, 46], " ", (bytes + bytes[::-1])[1, 41], "\n");

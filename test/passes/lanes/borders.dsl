// In rows of unknown length, the few elements whose clamps act run alone, and the lanes test nothing.
// RUN: %dslc %s --cpu=x86-64-v3 --dump-after=lanes | FileCheck %s --check-prefix=IR
// RUN: %in_every_mode %s %t -longest 70 | FileCheck %s --match-full-lines
input int longest;

// IR-LABEL: export func @sharpen
// IR: load_lanes
// IR-NOT: {{max|min}} {{.*}} : i32x
export function tensor[m,n] sharpen<m,n>(tensor[m,n] a) =
    [ 4 * a[i, j] - a[i, max(j - 2, 0)] - a[i, min(j + 1, n - 1)] | i in 0..<m, j in 0..<n ];

// The zeros of a padded row are such a border too.
// IR-LABEL: export func @padded
// IR-NOT: {{lt|le|in_range}} {{.*}} : boolx
// IR: load_lanes
export function tensor[m,n + 2] padded<m,n>(tensor[m,n] a) =
    [ a[i, j - 1] if 0 <= j - 1 && j - 1 < n else 0 | i in 0..<m, j in 0..<n + 2 ];

// Each sample holds its own place, so a read shows where it went.
int wrong = 0;
foreach (int n in 0..longest) {
    auto x = [ 100 * i + j | i in 0..<3, j in 0..<n ];
    x[0, :] = x[0, :] * 1;
    auto read = [ x[i, min(max(j - 3, 0), n - 1)] + 1000 * x[i, min(j + 2, n - 1)] +
                  (x[i, j - 1] if j != 0 else -7) + (5 if j + 4 < n else 0) | i in 0..<3, j in 0..<n ];
    read[0, :] = read[0, :] * 1;
    auto wide = padded(x);
    wrong += int(wide[2, 0] != 0 || wide[2, n + 1] != 0 || sum(wide) != sum(x));
    int j = 0;
    while (j < n) {
        int expected = 200 + (j - 3 if j > 3 else 0) + 1000 * (200 + (j + 2 if j + 2 < n else n - 1)) +
                       (199 + j if j > 0 else -7) + 5 * int(j < n - 4);
        wrong += int(read[2, j] != expected);
        j += 1;
    }
}
// CHECK: 0
print(wrong, "\n");

// Threads share one long row in pieces, of which only the first and the last have a border.
auto line = [ real(j % 1000) | i in 0..<1, j in 0..<longest * 10000 + 3 ];
auto sharp = sharpen(line);
// CHECK-NEXT: -1 2 -998 3001 6
print(sharp[0, 0], " ", sharp[0, 1], " ", sharp[0, 1000] + 1, " ", sharp[0, 999] + 2, " ", sharp[0, longest * 10000 + 2], "\n");

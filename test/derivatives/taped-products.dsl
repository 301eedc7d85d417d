// The reverse sweep of a loop reads a turn's matrix products from a tape, and does not repeat them.
// RUN: %dslc %s --dump-after=fuse | FileCheck %s --check-prefix=IR
// IR: for {{.*}} f32[5,12,80]
// RUN: %in_every_mode %s %t | FileCheck %s --match-full-lines
input real gain = 1;

function real loss(tensor[40,80] w) {
    auto h = [ sin(gain * (i + 2 * j)) | i in 0..<12, j in 0..<40 ];
    foreach (int step in 0..<5) {
        auto z = h • w + 0.1;
        h = tanh(z[:, 0..<40]) * cos(z[:, 40..<80]);
    }
    return sum(h * h);
}

auto w = [ cos(gain * i * j) / 5 | i in 0..<40, j in 0..<80 ];
auto direction = [ sin(gain * (i - j)) | i in 0..<40, j in 0..<80 ];
auto (value, forward) = jvp(loss)(w, direction);
// CHECK: true true
print(|forward| > 1, " ", |sum(grad(loss)(w) * direction) / forward - 1| < 1e-4, "\n");

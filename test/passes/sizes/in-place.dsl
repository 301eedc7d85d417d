// Changing one element of a tensor of run-time size copies nothing, so each loop takes linear time.
// RUN: %dslc %s -o %t && timeout 60 %t -size 400000 | FileCheck %s
// RUN: %dslc %s -O0 -o %t && timeout 60 %t -size 400000 | FileCheck %s

input int size;

function tensor[n] bumped<n>(tensor[n] x, int i) {
    auto y = x;
    if (i % 3 == 0) {
        return y;
    }
    y[i] += 1;
    return y;
}

auto a = zeros[size];
foreach (int i in 0..<size) {
    a = bumped(a, i);
}
// CHECK: 266666
print(sum(a), "\n");

auto table = zeros[size, size / 100000];
tensor[?] free = zeros[size];
int at = 1;
while (at < size) {
    table[at] = table[at - 1] + 1;
    if (at % 2 == 0) {
        free[at] = free[at - 2] + 1;
    } else if (at == size) {
        free = zeros[3];
    }
    at += 1;
}
// CHECK-NEXT: 399999 199999
print(table[size - 1, 3], " ", free[size - 2], "\n");

tensor[?][] rows = {};
foreach (int i in 0..<size) {
    rows = rows @ {table[i]};
}
// CHECK-NEXT: 400000
print(length(rows), "\n");

function real decayed(tensor[size] start) {
    auto x = start;
    foreach (int i in 1..<size) {
        x[i] = x[i] * x[i] + 0 * x[i - 1];
    }
    return sum(x);
}
// CHECK-NEXT: 533333
print(sum(grad(decayed)(a)), "\n");

function real gathered(tensor[?] v) {
    tensor[shape(v)[0]][] all = {};
    foreach (int i in 0..<size) {
        all = all @ {v};
    }
    return sum{ sum(row) | row in all };
}
// CHECK-NEXT{LITERAL}: [400000,400000,400000,400000]
print(grad(gathered)(table[1]), "\n");

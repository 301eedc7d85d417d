// A probe at a fixed point sees each change of the samples, although they change in place.
// RUN: %dslc run %s | FileCheck %s

input real at = 4;
tensor[9,9] m = full({9, 9}, at);
real total = 0;
foreach (int turn in 0..<10) {
    total += (ctmr ⊛ clamp(to_image(m, [0, 0], identity[2])))([at, at]);
    m[4, 4] += 1;
}
// CHECK: total 85
print("total ", total, "\n");

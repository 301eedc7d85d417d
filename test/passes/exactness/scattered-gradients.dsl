// Gradients that many terms add to are as accurate as `sum`. One running float would be off by percents.
// RUN: %dslc %s -o %t
// RUN: %t -n 1 | FileCheck %s --match-full-lines
// RUN: %t -n 3 | FileCheck %s --match-full-lines
// RUN: %dslc run %s -O0 | FileCheck %s --match-full-lines
input real tenth = 0.1;
input int count = 3000000;
int[] bins = { i % 2 | i in 0..<count };
function bool near(real found, real exact) = |found / exact - 1| < 1e-6;

// CHECK: gathered true true 0
function real gathered(tensor[100] table) = sum{ tenth * table[bin] | bin in bins };
auto slopes = grad(gathered)(zeros[100]);
print("gathered ", near(slopes[0], 150000), " ", near(slopes[1], 150000), " ", slopes[2], "\n");

// CHECK-NEXT: shared true
function real shared(vec2 w) = sum{ tenth * w[0] + bin * w[1] | bin in bins };
print("shared ", near(grad(shared)([1, 1])[0], 300000), "\n");

// CHECK-NEXT: probed true
function real probed(tensor[8] samples) =
    sum{ tenth * (tent ⊛ clamp(to_image(samples, 0.0, 1.0)))(2.5 + 2 * bin) | bin in bins };
print("probed ", near(grad(probed)(zeros[8])[2], 75000), "\n");

// CHECK-NEXT: scatter_add true
auto places = [ bins[i] | i in 0..<2000000 ];
print("scatter_add ", near(scatter_add(zeros[2], places, full({2000000}, tenth))[1], 100000), "\n");

// In lanes these powers take a square root, and keep pow's rules for zeros and infinities.
// RUN: %dslc run %s | FileCheck %s --match-full-lines
input real zero = 0;
auto x = [4, 0.25, zero, -zero, 1 / zero, -1 / zero, 16, 1, 64];
auto many = [ x[i % 9] | i in 0..<90 ];
many[0] += zero;
// CHECK: [2,0.5,0,0,inf,inf,4,1,8]
// CHECK: [8,0.125,0,0,inf,inf,64,1,512]
// CHECK: [0.125,8,inf,inf,0,0,0.015625,1,0.001953125]
function void show(tensor[90] powers) {
    auto stored = powers;
    stored[89] = zero;
    print(stored[9..<18], "\n");
}
show(many^0.5);
show(many^1.5);
show(many^-1.5);

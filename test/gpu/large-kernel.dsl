// A long kernel with a reduction builds on a real driver, whose optimiser would keep it a function.
// REQUIRES: pocl, numpy
// RUN: %python -c "import numpy; numpy.save('%t.npy', numpy.ones((9, 9, 9, 3), 'f4'))"
// RUN: %dslc run %s --gpu --gpu-least-work=0 -- -scan %t.npy -o %t.txt -v 2>&1 | FileCheck %s
// CHECK: {{[1-9][0-9]*}} kernel{{s?}} launched
input image(3)[3] scan;
auto F = c4hexic ⊛ scan;
strand Probe(int i) {
    output tensor[3, 3, 3] bend = zeros[3, 3, 3];
    update {
        bend = ∇⊗∇⊗F([4, 4, 4] + 0.1 * i);
        stabilize;
    }
}
create_array { Probe(i) | i in 0..6 }

// A product that all threads share is made before they start, and fused with an addition in them.
// RUN: %dslc run %s --vector-bits=0 -- -o %t.txt | FileCheck %s
// RUN: %dslc run %s --backend=c -- -o %t.txt | FileCheck %s
// RUN: %dslc run %s -- -o %t.txt | FileCheck %s
// CHECK: 37.5

input real depth = 1.5;
auto ramp = make_image({4, 4, 4}, [0, 0, 0], [[0, depth / 1.5, 0], [1, 0, 0], [0, 0, 1]], function(int[3] at) = real(at[2]));
auto F = tent ⊛ ramp;

strand probe(int j, int i) {
    output real value = 0;
    update {
        value = F([0.5 + i / 4.0, 0.5 + j / 4.0, depth]);
        stabilize;
    }
}

update { print(sum{ p.value | p in probe.all }, "\n"); }

create_array { probe(j, i) | j in 0..4, i in 0..4 }

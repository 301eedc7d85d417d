// A value and a gradient at one point share one set of row loads, in lanes and without gathers.
// RUN: %dslc %s --dump-after=probes --vector-bits=256 | FileCheck %s
// RUN: %dslc %s --dump-after=probes -O0 | FileCheck %s --check-prefix=ONE-LANE

// CHECK-NOT: = probe
// CHECK: = rows {{.*}}length=4
// CHECK-NOT: = rows
// CHECK-NOT: = probe

// ONE-LANE-NOT: = {{probe|rows}}
// ONE-LANE: = extract

input image(3)[] scan;
auto F = bspln3 ⊛ scan;

strand point(int i) {
    vec3 p = [i, 2, 3];
    output real result = 0;
    update {
        result = F(p) + |∇F(p)|;
        stabilize;
    }
}

create_array { point(i) | i in 0..<100 }

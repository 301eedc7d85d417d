// A check ignores idle lanes, and reports the values of the first lane that fails.
// RUN: %dslc %s -o %t
// RUN: %t -bound 5 -o %t.nrrd
// RUN: %status 1 %t -bound 50 -o %t.nrrd 2>&1 | FileCheck %s

input int bound;
int[] table = {10, 20, 30, 40, 50};

strand reader(int i) {
    output int value = 0;
    update {
        if (i < bound) {
            // CHECK: faults.dsl:[[@LINE+1]]:{{.*}} 5
            value = table[i];
        }
        stabilize;
    }
}

create_array { reader(i) | i in 0..<100 }

// Births, deaths and sequences in the state give the same strands, in the same order, in every mode.
// RUN: %in_every_mode %s %t -o %t.out | FileCheck %s

strand node(int number, int[] ancestors) {
    output int[] path = ancestors @ number;
    bool greeted = false;
    start {
        greeted = true;
    }
    update {
        if (number >= 500) {
            stabilize;
        }
        new node(2 * number, path);
        new node(2 * number + 1, path);
        die;
    }
}

update {
    if (numActive() == 0) {
        print(numStable(), " leaves, ", sum{ length(n.path) | n in node.all }, " on their paths\n");
        print("all started: ", all{ n.greeted | n in node.stable }, "\n");
    }
}

create_collection { node(n, {}) | n in 1..1 }

// CHECK: 500 leaves, 4988 on their paths
// CHECK-NEXT: all started: true

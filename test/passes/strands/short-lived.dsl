// Most strands stop at once, and a few that lie far apart go on. Each takes exactly its own steps.
// RUN: %in_every_mode %s %t -o %t.out | FileCheck %s --match-full-lines
input int count = 20011;
int rounds = 0;

function int lifetime(int i) = 50 + i / 100 if i % 4001 == 63 || i == count - 1 else 1 + i % 3;

strand walker(int i) {
    output int steps = 0;
    int stops = 0;
    int due = lifetime(i);
    update {
        steps += 1;
        if (steps == due) { stabilize; }
    }
    stabilize { stops += 1; }
}

update {
    rounds += 1;
    if (rounds == 3) { print(numActive(), " go on\n"); }
    if (numActive() == 0) {
        print(rounds, " rounds, ", numStable(), " stable\n");
        print("right: ", all{ w.steps == w.due && w.stops == 1 | w in walker.all }, "\n");
    }
}

create_array { walker(i) | i in 0..<count }

// CHECK: 6 go on
// CHECK-NEXT: 250 rounds, 20011 stable
// CHECK-NEXT: right: true

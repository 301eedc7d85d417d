// Strands whose parameters, state and outputs have run-time extents.
// RUN: %in_every_mode %s %t -k 3 -count 40 -o-x %t.x.txt -o-totals %t.totals.txt | FileCheck %s
// RUN: %dslc run %s --backend=c -- -k 3 -count 40 -o-x %t.x.txt -o-totals %t.totals.txt | FileCheck %s
// RUN: %dslc %s --dump-after=strands | FileCheck %s --check-prefix=IR

// Only what differs between the strands, or changes its size, needs blocks of its own.
// IR-COUNT-2: adopt
// IR-NOT: adopt

input int k;
input int count;
auto step = [ 1.0 + j | j in 0..<k ];

strand walker(int i, tensor[k] from) {
    output tensor[k] x = from;
    auto square = zeros[k, k];
    tensor[i % 3] own = zeros[i % 3];
    tensor[?] trail = [0];
    output tensor[2] totals = [0, 0];
    update {
        x += step;
        square += x ⊗ step;
        own += 1;
        trail = concat(trail, x);
        if (shape(trail)[0] > k * (i % 4)) {
            totals = [sum(square), sum(own) + sum(trail)];
            stabilize;
        }
    }
}

update {
    if (numActive() == 0) {
        // CHECK: [850,1700,2550] [54360,9128]
        print(sum{ w.x | w in walker.all }, " ", sum{ w.totals | w in walker.all }, "\n");
    }
}

create_array { walker(i, step * i) | i in 0..<count }

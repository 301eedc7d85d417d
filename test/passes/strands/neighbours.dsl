// Life: each cell sees its neighbours as they were when the step began.
// RUN: %in_every_mode %s %t -o %t.nrrd | FileCheck %s
// RUN: %dslc %s --dump-after=strands | FileCheck %s --check-prefix=IR

// IR: "dsl_index_build"
// IR: one_lane
// IR: prefetch
// IR: = candidates

int step = 0;

strand cell(int row, int col) {
    vec2 pos = [col, row];
    output bool alive = row == 0 && col == 1 || row == 1 && col == 2 || row == 2 && col < 3;
    update {
        int around = 0;
        foreach (cell other in sphere(1.5)) {
            around += 1 if other.alive else 0;
        }
        alive = around == 3 || alive && around == 2;
    }
}

update {
    step += 1;
    if (step % 40 == 0) {
        print(sum{ 1 if c.alive else 0 | c in cell.all }, " cells, sum of positions ",
              sum{ c.pos if c.alive else [0, 0] | c in cell.all }, "\n");
    }
    if (step == 80) {
        stabilize;
    }
}

create_array { cell(row, col) | row in 0..<37, col in 0..<41 }

// A glider's five cells move one place diagonally in four steps.
// CHECK: 5 cells, sum of positions [56,57]
// CHECK-NEXT: 5 cells, sum of positions [106,107]

// Strands are born and die on the device, in the CPU's order. A loop of `new`s takes a step again
// with more room.
// REQUIRES: oclgrind
// RUN: %dslc %s -o %t.cpu && %t.cpu -o %t.expected.txt
// RUN: %dslc %s --gpu --gpu-least-work=0 --verify-each --explain -o %t | not grep 'on the host, as'
// RUN: %oclgrind %t -o %t.txt && diff %t.expected.txt %t.txt
int turn = 0;
int busiest = 0;
strand Cell(int name, real place) {
    real pos = place;
    output int[3] life = {name, 0, 0};
    start {
        if (name % 23 == 0 && turn < 2) { new Cell(name + 1, place + 0.3); }
    }
    update {
        int crowd = sum{ 1 | other in sphere(1.1) };
        life = {life[0], life[1] + crowd, busiest};
        if (turn < 3) {
            foreach (int k in 0..<(name + turn) % 17 - 12) { new Cell(7 * name + k, pos + 0.25 * k); }
        }
        pos += 0.5 * (name % 3);
        if ((name + turn) % 5 == 0) { die; }
        if (turn == 4 || name % 11 == 3) { stabilize; }
    }
}
update {
    turn += 1;
    busiest = sum{ cell.life[1] | cell in Cell.active };
}
create_collection { Cell(k, k) | k in 0..<70 }

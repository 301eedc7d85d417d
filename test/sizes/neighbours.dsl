// A strand adds up its neighbours' state, which has its size also where there is no neighbour.
// RUN: %in_every_mode %s %t -k 2 | FileCheck %s

input int k;
strand Cell(real place, tensor[k] given) {
    real pos = place;
    tensor[k] declared = given;
    auto inferred = 2 * given;
    tensor[?] open = given;
    output real total = 0;
    update {
        declared += sum{ other.declared + other.given | other in sphere(1.5) };
        inferred += sum{ other.inferred | other in sphere(1.5) };
        total = sum(sum{ other.open | other in sphere(1.5) });
        stabilize;
    }
}
// CHECK{LITERAL}: [12,12] [18,18] 6 [5,5]
update {
    print(sum{ c.declared | c in Cell.all }, " ", sum{ c.inferred | c in Cell.all }, " ",
          sum{ c.total | c in Cell.all }, " ", sum{ c.open | c in Cell.all, c.pos > 0 }, "\n");
}
create_collection { Cell(i * i, zeros[k] + i + 1) | i in 0..2 }

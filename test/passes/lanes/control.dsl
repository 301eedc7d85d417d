// Lanes that part ways in branches and loops give what one lane gives.
// RUN: %in_every_mode %s %t -o %t.nrrd | FileCheck %s
// RUN: %dslc %s --dump-after=lanes --vector-bits=256 | FileCheck %s --check-prefix=IR

// IR: parallel
// IR: = any
// IR: = loop {{.*}}boolx8
// IR-NOT: = map

input int count = 1003;
input int divisor = 7;

function int collatzSteps(int start) {
    int n = start;
    int steps = 0;
    while (n != 1) {
        n = n / 2 if n % 2 == 0 else 3 * n + 1;
        steps += 1;
    }
    return steps;
}

// A table of each lane's own, too long for registers and read at computed places.
function int sieved(int n) {
    tensor<int>[50] marks = full({50}, 0);
    foreach (int i in 0..n % 60) {
        if (i >= 50) {
            break;
        }
        marks[(i * n) % 50] += i;
    }
    return marks[n % 50] + sum(marks);
}

function int edges(int n) {
    int by = n % 5 - 2;
    return 0 if by == 0 else (n - 500) / by + (n - 500) % by + n / divisor;
}

strand number(int n) {
    output int[4] found = {collatzSteps(n), sieved(n), edges(n), int(real(-1)^n * 2.0^(n % 5))};
    update {
        stabilize;
    }
}

update {
    print(max{ s.found[0] | s in number.all }, "\n");
    print(sum{ s.found[1] | s in number.all }, "\n");
    print(sum{ s.found[2] | s in number.all }, "\n");
    print(sum{ s.found[3] | s in number.all }, "\n");
}

create_array { number(n) | n in 1..count }

// CHECK: 178
// CHECK-NEXT: 576639
// CHECK-NEXT: 57473
// CHECK-NEXT: -6

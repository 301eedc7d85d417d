// Every strand of a grid runs once and lands in its place, whether the grid is cut into whole
// tiles, ragged tiles or plain rows.
// RUN: %dslc %s -o %t
// RUN: %python %S/Inputs/check_tiles.py %t
// RUN: %dslc %s --vector-bits=512 -o %t
// RUN: %python %S/Inputs/check_tiles.py %t
// RUN: %dslc %s --dump-after=strands --vector-bits=256 | FileCheck %s
// REQUIRES: numpy

// CHECK: call {{.*}}"dsl_next_request"
// CHECK: = map {{.*}}threads{{.*}}lanes=8
// CHECK-NOT: = strands

input int[3] sizes;

strand cell(int k, int j, int i) {
    int left = (i * 7 + j * 3 + k) % 11;
    output int code = 1000000 * k + 10000 * j + 100 * i;
    update {
        if (left == 0) {
            stabilize;
        }
        left -= 1;
        code += 1;
    }
}

create_array { cell(k, j, i) | k in 0..<sizes[0], j in 0..<sizes[1], i in 0..<sizes[2] }

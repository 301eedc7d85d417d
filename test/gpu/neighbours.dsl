// Searches on the device find each neighbour once, however many there are.
// REQUIRES: oclgrind
// RUN: %dslc %s -o %t.cpu && %t.cpu -o %t.expected.txt
// RUN: %dslc %s --gpu --gpu-least-work=0 --explain -o %t | not grep 'on the host, as'
// RUN: %oclgrind %t -o %t.txt && diff %t.expected.txt %t.txt
strand Point(int k) {
    vec3 pos = [k % 7, k / 7 % 7, k / 49] if k != 5 else [nan, 0, 0];
    int number = k;
    output int total = 0;
    update {
        total += sum{ other.number | other in sphere(99 if k % 100 == 0 else k % 3 * 0.7) };
        if (k % 4 == 1) { die; }
        if (numActive() < 300) { stabilize; }
    }
}
create_collection { Point(k) | k in 0..<300 }

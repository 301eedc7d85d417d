// Work for many threads: a long sum, growing sequences, faults, and strands that see each other.
export function real energy(real[] x, int tag) {
    assert(tag >= 0, "bad tag ", tag);
    return sum{ sin(v * tag) * cos(v) | v in x };
}

input uint8[] votes = {};
output int total = sum{ int(vote) | vote in votes };

input real radius = 1.5;
strand Particle(int i) {
    output vec2 pos = [real(i % 64), real(i / 64)];
    output int[] counts = {};
    update {
        vec2 push = [0, 0];
        int count = 0;
        foreach (Particle other in sphere(radius)) {
            push += pos - other.pos;
            count += 1;
        }
        pos += 0.01 * push;
        counts = counts @ count;
        if (length(counts) == 3) stabilize;
    }
}
create_array { Particle(i) | i in 0..<2048 }

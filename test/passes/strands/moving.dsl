// `sphere` finds what a scan of all strands finds, while they drift, jump, vanish and come back.
// RUN: %in_every_mode %s %t -o %t.nrrd | FileCheck %s

// CHECK: 0 wrong, some found: true

int step = 0;

strand point(int n) {
    vec3 home = [(n * 7) % 23, (n * 11) % 19, (n * 5) % 13];
    vec3 pos = home;
    output int wrong = 0;
    int found = 0;
    update {
        real radius = 1 + n % 4;
        int near = length(sphere(radius));
        int scanned = 0;
        foreach (point other in sphere([0, 0, 0], 1000)) {
            scanned += 1 if (other.pos - pos) • (other.pos - pos) < radius * radius else 0;
        }
        wrong += |near - scanned|;
        found += near;
        home[n % 3] += 0.03125 * (n % 5 - 2) + (9 if step == 8 && n % 2 == 0 else 0);
        pos = [nan, 0, 0] if step == 14 && n % 50 == 0 else home;
    }
}

update {
    step += 1;
    if (step == 20) {
        print(sum{ p.wrong | p in point.all }, " wrong, some found: ",
              sum{ p.found | p in point.all } > 10000, "\n");
        stabilize;
    }
}

create_array { point(n) | n in 0..<700 }

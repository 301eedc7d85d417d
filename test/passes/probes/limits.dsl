// A table of ceilings is built before the loop. The ceiling meets a limit only if nothing else needs the probe.
// DEFINE: %{lower} = %dslc %s --vector-bits=256 --dump-after=probes
// RUN: %{lower} -D use=0 | FileCheck %s --check-prefixes=TABLE,LIMIT
// RUN: %{lower} -D use=1 | FileCheck %s --check-prefixes=TABLE,LIMIT
// RUN: %{lower} -D use=2 | FileCheck %s --check-prefixes=TABLE,BLANK
// RUN: %{lower} -D use=3 | FileCheck %s --check-prefixes=TABLE,BLANK
// RUN: %{lower} -D use=4 | FileCheck %s --implicit-check-not=one_lane --check-prefix=NONE
// A probe with no limit takes the blank windows from the table of another kernel of its width.
// RUN: %{lower} -D use=5 | grep 'map .* threads' | FileCheck %s --check-prefix=ONE
// RUN: %dslc %s -D use=0 -O0 --dump-after=probes | not grep one_lane

// TABLE: bitcast
// TABLE: map {{.*}} threads gang
// TABLE: one_lane {{.*}} : i32
// LIMIT: one_lane {{.*}} : f32
// BLANK-NOT: one_lane
// TABLE: = rows
// NONE: = rows
// ONE: combine=[stack]
// ONE-NEXT: gang

input image(3)[] scan;
input int use = 0;
input real level = 100;
auto F = ctmr ⊛ scan;
auto Smooth = bspln3 ⊛ scan;
auto Coarse = tent ⊛ scan;

strand ray(int row, int column) {
    vec3 p = [column, row, 0];
    output real seen = 0;
    update {
        if (inside(p, F)) {
            if (use == 0) { seen = max(seen, F(p)); }
            if (use == 5) { seen = max(seen + Smooth(p + 0.25), F(p)); }
            if (use == 1 && F(p) > level) { seen += |∇F(p)|; }
            if (use == 2) { seen = max(seen, F(p)) + F(p); }
            if (use == 3) { seen = max(seen, F(p)) + |∇F(p)|; }
            if (use == 4) { seen = max(seen, Coarse(p)); }
        }
        p[2] += 0.5;
        if (p[2] > 200) { stabilize; }
    }
}

create_array { ray(row, column) | row in 0..<64, column in 0..<64 }

// A strand that waits on its roots gets two registers a value. Lanes end at different times, take new
// strands, and store each result in its own row. AMD's scatter is slow, so there a loop does that.
// DEFINE: %{for} = %dslc %s --triple=x86_64-linux-gnu --emit=llvm
// RUN: %{for} --cpu=x86-64-v4 | FileCheck %s --check-prefixes=WIDE,INTEL
// RUN: %{for} --cpu=znver4 | FileCheck %s --check-prefix=WIDE --implicit-check-not=masked.scatter
// RUN: %dslc run %s --vector-bits=512 -- -o %t.wide.txt
// RUN: %dslc run %s -O0 -- -o %t.plain.txt && cmp %t.wide.txt %t.plain.txt

// WIDE: llvm.sqrt.v32f32
// INTEL: masked.scatter.v32f32

input int count = 1003;

strand walker(int i) {
    output vec2 at = [i, 0];
    update {
        real x = at[0];
        foreach (int k in 1..4) { x = sqrt(x + k) / sqrt(x + 2 * k); }
        at = [at[0] + x, at[1] + 1];
        if (at[1] > i * i % 13) { stabilize; }
    }
}

create_array { walker(i) | i in 0..<count }

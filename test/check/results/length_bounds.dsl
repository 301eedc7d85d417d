// A length that meets a constant takes no root, and gives what the root would, to the last bit.
// RUN: %dslc %s --dump-after=simplify | FileCheck %s --check-prefix=IR
// RUN: %dslc run %s | FileCheck %s --match-full-lines
// RUN: %dslc run %s --double | FileCheck %s --match-full-lines
input real scale = 1;

// IR-LABEL: export func @escapes
// IR-NOT: sqrt
// IR: = lt
// IR-NOT: sqrt
// IR: {{^}}}
export function bool escapes(vec2 z) = |z| > 2;

function int disagreements(vec2 v, const real bound) {
    real hidden = bound * scale;
    return int((|v| < bound) != (|v| < hidden)) + int((|v| <= bound) != (|v| <= hidden)) +
           int((|v| > bound) != (|v| > hidden)) + int((bound <= |v|) != (hidden <= |v|));
}

// Points of a circle have lengths within a few units of the last place of its radius.
int wrong = 0;
int ties = 0;
foreach (int i in 0..<20000) {
    vec2 unit = [cos(i * scale), sin(i * scale)];
    wrong += disagreements(unit, 1) + disagreements(0.7 * unit, 0.7) + disagreements(3e9 * unit, 3e9) +
             disagreements(1e-25 * unit, 1e-25) + disagreements(1e25 * unit, 1e25);
    ties += int(|0.7 * unit| == 0.7);
}
foreach (real size in {0, 1e-30, 1e30, inf, nan}) {
    wrong += disagreements([size, -size] * scale, 1e-9) + disagreements([size, 0] * scale, 1e9);
}
// CHECK: 0 true
print(wrong, " ", 0 < ties && ties < 20000, "\n");

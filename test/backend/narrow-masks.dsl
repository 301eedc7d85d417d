// A masked store of eight statuses, whose mask outlives a call, leaves the next eight alone.
// RUN: %dslc %s --double -o %t && %t -o %t.txt && uniq %t.txt | FileCheck %s --match-full-lines
// RUN: %dslc %s --double --triple=x86_64-linux-gnu --cpu=x86-64-v4 --emit=asm \
// RUN:   | FileCheck %s --check-prefix=ASM
// ASM-NOT: kmovb %k{{.}}, %k{{.}}
// ASM: kandb [[MASK:%k.]], [[MASK]],
// CHECK: 1
// CHECK-NOT: {{.}}
input real zero = 0;

strand walker(int number) {
    real angle = zero * number;
    output real result = 0;
    update {
        if (number / 4 % 3 != 0) { stabilize; }
    }
    stabilize { result += cos(angle); }
}
update { stabilize; }
create_array { walker(i) | i in 0..<38 }

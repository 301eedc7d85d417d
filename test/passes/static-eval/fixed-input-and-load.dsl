// A fixed input times a probe of an embedded image is one number, and a branch on it is gone.
// RUN: %dslc %s -D gain=3 --dump-after=static-eval | FileCheck %s --implicit-check-not=probe \
// RUN:   --implicit-check-not='= input' --implicit-check-not='if %' --implicit-check-not=dark
// CHECK: %[[LEVEL:.*]] = const 10.5 : f32
// CHECK: print %[[LEVEL]] text="bright {}\n"

// The executable needs neither the input nor the file.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %dslc %s -D gain=3 -o fixed && ./fixed | FileCheck %s --check-prefix=FIXED
// FIXED: bright 10.5

// Without -D the input and the branch stay, but the probe still folds.
// RUN: %dslc %s --dump-after=static-eval | FileCheck %s --check-prefix=FREE --implicit-check-not=probe
// FREE-DAG: = input
// FREE-DAG: const 3.5 : f32
// FREE: if %

input real gain;
image(3)[] ramp = load_image("Inputs/ramp.nrrd");
auto F = tent ⊛ ramp;
real level = gain * F([0, 0, 0]);
if (level > 5) { print("bright ", level, "\n"); } else { print("dark\n"); }

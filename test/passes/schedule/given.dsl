export function tensor[48,64] product(tensor[48,200] a, tensor[200,64] b) = a • b;

// `schedule` only attaches the steps, and `tile` carries them out.
// DEFINE: %{blocked} = '--schedule=1:lanes 1 16; inside 0 by 12; split 50; pack 1; jam 0 3; threads 4'
// RUN: %dslc %s %{blocked} --dump-after=schedule | FileCheck %s --check-prefix=DATA
// DATA: map {{.*}} schedule="lanes 1 16; inside 0 by 12; split 50; pack 1; jam 0 3; threads 4" : f32[48,64]
// DATA-NOT: lanes=

// RUN: %dslc %s %{blocked} --dump-after=tile | FileCheck %s --check-prefix=BLOCKED --implicit-check-not=schedule=
// BLOCKED: map {{.*}} threads lanes=16 (
// BLOCKED: accumulate {{.*}} : f32[12]
// BLOCKED: [[PANEL:%[0-9]+]] = accumulate {{.*}} : f32[50]
// BLOCKED: extract %b,
// BLOCKED: combine=[add, add, add] :
// BLOCKED-COUNT-3: extract %a,
// BLOCKED: extract [[PANEL]],

// Eight sums share six loads.
// RUN: %dslc %s '--schedule=1:jam 0 2 1 4' --dump-after=tile | FileCheck %s --check-prefix=JAM
// JAM: combine=[add, add, add, add, add, add, add, add] :
// JAM-COUNT-2: extract %a,
// JAM-COUNT-4: extract %b,
// JAM-NOT: extract

// What follows a slash is for the sum within.
// RUN: %dslc %s '--schedule=1:transpose 1; jam 0 2 / lanes 0 8' --dump-after=tile | FileCheck %s --check-prefix=DOTS
// DOTS: [[TURNED:%[0-9]+]] = map {{.*}} : f32[64,200]
// DOTS: lanes=8 combine=[add, add] :
// DOTS: extract [[TURNED]],

// A seed always draws the same schedules.
// RUN: %dslc %s --schedule=random:1 --dump-after=schedule > %t.first
// RUN: %dslc %s --schedule=random:1 --dump-after=schedule | diff - %t.first
// RUN: %dslc %s --schedule=random:2 --dump-after=schedule > %t.second
// RUN: not diff %t.first %t.second

// The checker's IR does not keep the passes from explaining.
// RUN: %dslc %s %{blocked} --emit=ir -o %t.ir --explain | FileCheck %s --check-prefix=EXPLAIN
// EXPLAIN: 16 lanes along axis 1; tiles of 3 along axis 0

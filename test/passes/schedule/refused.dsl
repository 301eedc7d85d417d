input tensor[48,200] a;
output auto c = a • transpose(a);
input tensor<int>[40,40] at;
output auto picked = [ a[i, at[i, j]] | i in 0..<40, j in 0..<40 ];

// A schedule that is malformed, or that the map cannot take, is an error with a reason.
// DEFINE: %{with} = %dslc %s -o %t --schedule

// RUN: %status 2 %{with}='lanes 0 8' 2>&1 | FileCheck %s --check-prefix=FORM
// FORM: error: --schedule takes LINE:STEPS or random:SEED, not 'lanes 0 8'

// RUN: %status 2 %{with}='random:x' 2>&1 | FileCheck %s --check-prefix=SEED
// SEED: error: --schedule takes LINE:STEPS or random:SEED, not 'random:x'

// RUN: %status 1 %{with}='5:lanes 0 8' 2>&1 | FileCheck %s --check-prefix=NOWHERE
// NOWHERE: error: --schedule names a loop over a tensor that line 5 does not have

// RUN: %status 1 %{with}='2:lanes 1 8; wiggle 3' 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: refused.dsl:2:{{[0-9]+}}: error: cannot use the schedule 'lanes 1 8; wiggle 3': 'wiggle 3' is no step

// RUN: %status 1 %{with}='2:lanes 1' 2>&1 | FileCheck %s --check-prefix=SHORT
// SHORT: 'lanes 1' is no step of a schedule

// RUN: %status 1 %{with}='2:lanes 2 8' 2>&1 | FileCheck %s --check-prefix=AXIS
// AXIS: it has no such axis

// RUN: %status 1 %{with}='2:lanes 1 6' 2>&1 | FileCheck %s --check-prefix=WIDTH
// WIDTH: the lanes must be a power of two

// RUN: %status 1 %{with}='2:lanes 1 8; inside 1 by 4' 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: an axis is named twice

// RUN: %status 1 %{with}='2:lanes 1 8; pack 5' 2>&1 | FileCheck %s --check-prefix=ARRAY
// ARRAY: it reads no such array

// RUN: %status 1 %{with}='2:pack 0' 2>&1 | FileCheck %s --check-prefix=PLAIN
// PLAIN: need lanes

// RUN: %status 1 %{with}='2:lanes 1 8; jam 0 2' 2>&1 | FileCheck %s --check-prefix=OUTER
// OUTER: with lanes, only an inside axis can be jammed

// RUN: %status 1 %{with}='2:jam 0 2 1 5' 2>&1 | FileCheck %s --check-prefix=UNEVEN
// UNEVEN: an extent that its height divides

// RUN: %status 1 %{with}='2:lanes 1 8 / lanes 0 8' 2>&1 | FileCheck %s --check-prefix=NESTED
// NESTED: cannot use the schedule 'lanes 0 8': a map around it has the lanes

// RUN: %status 1 %{with}='2:threads 2 / threads 2' 2>&1 | FileCheck %s --check-prefix=THREADS
// THREADS: threads need a map

// RUN: %status 1 %{with}='4:lanes 0 8' 2>&1 | FileCheck %s --check-prefix=ORDER
// ORDER: refused.dsl:4:{{.*}} would change which check fails first

// RUN: %status 1 %{with}='4:jam 0 2' 2>&1 | FileCheck %s --check-prefix=SUMLESS
// SUMLESS: only a contraction

// RUN: %status 1 %{with}='2:lanes 1 8; lanes 0 4' 2>&1 | FileCheck %s --check-prefix=REPEATED
// REPEATED: it has two 'lanes' steps

// RUN: %status 2 %{with}='2:lanes 1 8' -O0 2>&1 | FileCheck %s --check-prefix=UNUSED
// UNUSED: --schedule has no effect with -O0

// RUN: %status 1 %{with}='66:lanes 0 16; inside 1 by 8; tail 4' 2>&1 | FileCheck %s --check-prefix=ARRAYS
// ARRAYS: a map that reduces arrays has no tail
input tensor[20,20,?] rows;
output auto total = sum{ rows[i, j] | i in 0..<20, j in 0..<20 };

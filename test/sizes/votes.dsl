// Integer votes go through 64 bits where they are many, and are added in turn where they are few.
// RUN: %dslc %s -o %t
// RUN: %t -bins 2 -votes 5 -weight 80 | FileCheck %s --check-prefix=MANY
// RUN: %t -bins 4 -votes 2 -weight 80 | FileCheck %s --check-prefix=FEW
// RUN: %status 1 %t -bins 2 -votes 5 -weight 90 2>&1 | FileCheck %s --check-prefix=MANY-FULL
// RUN: %status 1 %t -bins 4 -votes 3 -weight 200 2>&1 | FileCheck %s --check-prefix=FEW-FULL
// MANY: [241,161]
// FEW: [81,81,1,1]
// MANY-FULL: the sum 271 does not fit in uint8
// FEW-FULL: the sum of 201 and 200 does not fit in uint8

input int bins;
input int votes;
input uint8 weight;
print(scatter_add(full({bins}, uint8(1)), [ i % 2 | i in 0..<votes ], weight), "\n");

// Two variables with one initial value are not the same, so this range has no static length.
// RUN: %dslc opt %s --evaluate | FileCheck %s
// CHECK: {0,1,2}
int from = 0;
int to = 0;
to += 3;
from += 0;
print({ i | i in from..<to }, "\n");

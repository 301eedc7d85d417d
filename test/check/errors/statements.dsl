// Assignments and jumps where they are not allowed, and paths that leave a variable unset.
// RUN: %status 1 %dslc check %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

const int limit = 3;
real total = 0;
auto h = tent;
// CHECK: :[[@LINE+2]]:1: error: cannot assign to the constant 'limit'
// CHECK: note: it is declared here
limit = 4;
// CHECK: :[[@LINE+2]]:1: error: cannot assign to 'h', which is kernel#0 and exists only while compiling
// CHECK: note: it is declared here
h = ctmr;
// CHECK: :[[@LINE+1]]:1: error: unknown name 'missing'
missing = 1;
// CHECK: :[[@LINE+4]]:27: error: cannot assign to the parameter 'x'; copy it to a variable first
// CHECK: :[[@LINE+3]]:22: note: it is declared here
// CHECK: :[[@LINE+2]]:34: error: cannot assign to the global 'total' in a function
// CHECK: note: it is declared here
function real f(real x) { x = 1; total = 2; return x; }
// CHECK: :[[@LINE+1]]:1: error: 'break' is allowed only in a loop
break;
// CHECK: :[[@LINE+1]]:1: error: 'continue' is allowed only in a loop, a method or a global block
continue;
// CHECK: :[[@LINE+1]]:1: error: 'return' is allowed only in a function
return;
// CHECK: :[[@LINE+1]]:1: error: 'stabilize' is allowed only in a 'start' or 'update' method or global block
stabilize;
function real g(bool b) {
    real x;
    if (b) { x = 1; }
    real y;
    foreach (int i in 0..2) { y = i; }
    // CHECK: :[[@LINE+4]]:12: error: 'x' may be read before it is assigned
    // CHECK: note: it is declared here, with no value
    // CHECK: :[[@LINE+2]]:16: error: 'y' may be read before it is assigned
    // CHECK: note: it is declared here, with no value
    return x + y;
}
real later;
// CHECK: :[[@LINE+2]]:38: error: 'later' may be read before it is assigned
// CHECK: note: it is declared here, with no value
auto formed = function(real x) = x + later;
later = 1;
print(formed(1));
function real counted() {
    real total = 0;
    // CHECK: :[[@LINE+2]]:35: error: cannot assign to 'total' in a closure
    // CHECK: note: it is declared here
    auto add = function(real x) { total += x; return x; };
    return add(1);
}
// CHECK: :[[@LINE+1]]:6: error: the global 'never' must be assigned by the end of the program's initialisation
real never;

// Parts of the strand model in the wrong place.
// RUN: %status 1 %dslc check %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

int steps = 0;
// CHECK: :[[@LINE+1]]:20: error: 'numActive' is allowed only in a method or a global block
output int total = numActive();
// CHECK: :[[@LINE+1]]:14: error: 'sphere' is allowed only in a strand's methods
print(length(sphere(1)));
strand S(int i) {
    // CHECK: :[[@LINE+1]]:5: error: a strand cannot hold kernel#0
    auto h = tent;
    // CHECK: :[[@LINE+1]]:19: error: an output cannot be string
    output string name = "a";
    // CHECK: :[[@LINE+2]]:16: error: there is already an output named 'total'
    // CHECK: note: the earlier declaration is here
    output int total = 0;
    // CHECK: :[[@LINE+1]]:17: error: the output 'unset' must be assigned by the end of the strand's initialisation
    output real unset;
    real late;
    update {
        // CHECK: :[[@LINE+2]]:9: error: cannot assign to the global 'steps' in a strand
        // CHECK: note: it is declared here
        steps = 1;
        // CHECK: :[[@LINE+2]]:9: error: cannot assign to the parameter 'i'; copy it to a variable first
        // CHECK: note: it is declared here
        i = 2;
        // CHECK: :[[@LINE+2]]:15: error: 'late' may be read before it is assigned
        // CHECK: note: it is declared here, with no value
        print(late);
        // CHECK: :[[@LINE+2]]:29: error: 'sphere' needs a state variable named 'pos', of type real, vec2 or vec3
        // CHECK: :[[@LINE+1]]:42: error: cannot assign to the state of another strand
        foreach (S other in sphere(1)) { other.total = 1; }
        // CHECK: :[[@LINE+2]]:35: error: 'continue' would end the whole method here, not the turn of the loop
        // CHECK: note: put the rest of the loop's body under an 'if', or move the loop to a function
        foreach (int k in 0..1) { continue; }
        // CHECK: :[[@LINE+1]]:35: error: a strand set is allowed only in a global 'start' or 'update' block
        print(sum{ s.total | s in S.all });
        // CHECK: :[[@LINE+1]]:15: error: the strand 'S' is not a value; 'new' and the program's creation make strands
        print(S);
        // CHECK: :[[@LINE+2]]:9: error: 'new' is not allowed in a grid, whose strands are fixed
        // CHECK: note: the strands are created as a grid here
        new S(1);
        // CHECK: :[[@LINE+2]]:9: error: 'die' is not allowed in a grid, which has an output for every strand
        // CHECK: note: the strands are created as a grid here
        die;
    }
    // CHECK: :[[@LINE+1]]:17: error: 'stabilize' is allowed only in a 'start' or 'update' method or global block
    stabilize { stabilize; }
}
update {
    // CHECK: :[[@LINE+1]]:5: error: 'new' is allowed only in a 'start' or 'update' method
    new S(1);
    // CHECK: :[[@LINE+1]]:18: error: S has no state variable 'totl'; did you mean 'total'?
    print(sum{ s.totl | s in S.all });
    // CHECK: :[[@LINE+1]]:33: error: the sets of strands are 'all', 'active' and 'stable', not 'stabel'; did you mean 'stable'?
    print(sum{ s.total | s in S.stabel });
    // CHECK: :[[@LINE+1]]:18: error: a strand set can only be the source of a reduction, such as sum{…}
    print(length(S.all));
    // CHECK: :[[@LINE+1]]:57: error: a strand set cannot be reduced inside a loop
    foreach (int k in 0..1) { print(sum{ s.total | s in S.all }); }
}
// CHECK: :[[@LINE+1]]:16: error: unknown strand 'T'; the program's strand is 'S'
create_array { T(i) | i in 0..1 }

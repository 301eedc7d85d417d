// What is odd but allowed.
// RUN: %dslc check %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:

function real f(real x) {
    real unused = 1;
    real _ignored = 2;
    return x;
    // CHECK: :[[@LINE+2]]:5: warning: this statement is never reached
    // CHECK: warning: the variable 'unused' is never read
    print("after");
}
// CHECK: :[[@LINE+1]]:36: warning: cannot find the file "absent.nrrd", which the program will need when it runs
input image(2)[] scan = load_image("absent.nrrd");
print(f(1));

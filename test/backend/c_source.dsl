// The C keeps the program's names, and nothing that the program says can break it.
// REQUIRES: gcc, clang-19
// RUN: %dslc %s --emit=c | FileCheck %s --check-prefix=SOURCE
// RUN: %dslc %s --emit=c -o %t.c
// DEFINE: %{strict} = -std=c99 -pedantic -Wall -Wextra -Werror -O2 -c %t.c -o %t.o
// RUN: gcc %{strict} && clang-19 %{strict}
// RUN: %dslc %s --backend=c -o %t && %t | FileCheck %s
input real gain ("*/ \"??/ \\") = 2;

// SOURCE: float double_ =
// SOURCE: float theta =
// SOURCE: float NAN_ =
// SOURCE: float context_1 =
real double = sqrt(gain + 2);
real θ = double * gain;
real NAN = θ + double;
real context = NAN * θ;
// CHECK: 2 4 6 24 */ ??/ %s %n "\ λ{}
print(double, " ", θ, " ", NAN, " ", context, " */ ??/ %s %n \"\\ λ{}\n");

// Variables of a loop change together.
int a = 0;
int b = 1;
foreach (int i in 0..<int(5 * gain)) {
  int old = a;
  a = b;
  b = old;
  b += a;
}
// CHECK-NEXT: 55 89
print(a, " ", b, "\n");

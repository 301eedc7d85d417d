// Precedence, and the statements that look alike until their end.
// RUN: %dslc --emit=ast %s | FileCheck %s

real a = 1 + 2 * -x^2 - 3;
bool b = p || q && !r == s;
real c = 1 if p else 2 if q else 3;
real d = |∇F(p)| * u • v;
auto e = [ t[i, :] | i in 0..<n + 1 ];
auto (f, g) = h(x, axis=0);
p.w[i] -= 1;
m.T[3] y = z;
function E first<E,n>(tensor<E>[n] x) = x[0];
if (p) if (q) x = 1; else x = 2;

// CHECK: program in the full language
// CHECK-NEXT:   variable real a (- (+ 1 (* 2 (- (^ x 2)))) 3)
// CHECK-NEXT:   variable bool b (|| p (&& q (== (! r) s)))
// CHECK-NEXT:   variable real c (if p 1 (if q 2 3))
// CHECK-NEXT:   variable real d (• (* (|…| (call (∇ F) p)) u) v)
// CHECK-NEXT:   variable auto e (tensor (index t i :) (in i (..< 0 (+ n 1))))
// CHECK-NEXT:   destructure variable f g (call h x (named axis 0))
// CHECK-NEXT:   assign (index (. p w) i) - 1
// CHECK-NEXT:   variable (sequence (. m T) 3) y z
// CHECK-NEXT:   function E first E n (parameter (tensor E n) x) (index x 0)
// CHECK-NEXT:   if p
// CHECK-NEXT:     if q
// CHECK-NEXT:       assign x 1
// CHECK-NEXT:     else
// CHECK-NEXT:       assign x 2

// Tensors, sequences and structs agree with NumPy and with Python's CSV reader.
// REQUIRES: numpy
// RUN: rm -rf %t && mkdir %t && cd %t && %dslc %s -o program
// RUN: %python %S/Inputs/arrays.py ./program

struct Layer { tensor[2,3] w; int[] seen; }
struct Net { Layer first; bool trained; }
struct Person { string name; vec2 at; }
input Net net;
input Person[] people;
input vec3[] points;
output Net netOut = net;
output Person[] peopleOut = people;
output vec3[] pointsOut = points;

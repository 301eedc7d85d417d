// A volume keeps its samples, their type and its place, from any format to any other.
// REQUIRES: numpy, nibabel, PIL, teem-unu
// RUN: rm -rf %t && mkdir %t && cd %t && %dslc %s -o program
// RUN: %python %S/Inputs/volumes.py ./program

input image<int16>(3)[] volume;
output image<int16>(3)[] result = volume;

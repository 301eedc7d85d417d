// --displacement declares an input or an output spatial, which has its vectors converted.
// REQUIRES: numpy, nibabel, teem-unu
// RUN: rm -rf %t && mkdir %t && cd %t && %dslc %s -o program
// RUN: %python %S/Inputs/warps.py ./program

input image(3)[3] warp;
output image(3)[3] result = warp;

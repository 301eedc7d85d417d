// Tiles, planes, byte orders and BigTIFF, as tifffile writes them.
// REQUIRES: numpy, tifffile
// RUN: rm -rf %t && mkdir %t && cd %t && %dslc %s -o program
// RUN: %python %S/Inputs/tiff_layouts.py ./program

input image(3)[3] stack;
output image(3)[3] result = stack;

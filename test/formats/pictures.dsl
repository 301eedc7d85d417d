// PNG, TIFF and JPEG agree with Pillow, and a plane keeps its place.
// REQUIRES: numpy, nibabel, PIL, teem-unu
// RUN: rm -rf %t && mkdir %t && cd %t && %dslc %s -o program
// RUN: %python %S/Inputs/pictures.py ./program

input image(2)[] grey;
input image(2)[3] colour;
input image<uint16>(2)[] deep;
output image(2)[] greyOut = grey;
output image(2)[3] colourOut = colour;
output image<uint16>(2)[] deepOut = deep;

// An executable links no codec, and loads only those that its files call for.
// RUN: rm -rf %t && mkdir %t && cd %t && %dslc %s -o program
// RUN: llvm-readelf --needed-libs program | FileCheck %s --check-prefix=PLAIN
// RUN: printf '1 2\n3 4\n' > in.txt
// RUN: env LD_DEBUG=files ./program -picture in.txt -o out.npz 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: env LD_DEBUG=files ./program -picture out.npz -o out.png 2>&1 | FileCheck %s --check-prefix=PNG

// PLAIN-NOT: {{lib(z|bz2|png16|jpeg|tiff|stdc\+\+)\.so}}
// PLAIN: libc.so
// PLAIN-NOT: {{lib(z|bz2|png16|jpeg|tiff|stdc\+\+)\.so}}

// PNG-NOT: {{lib(bz2|jpeg|tiff)\.so}}
// PNG: libpng16.so
// PNG-NOT: {{lib(bz2|jpeg|tiff)\.so}}

input image(2)[] picture;
output image(2)[] result = picture;

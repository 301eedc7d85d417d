#include "scale.h"

#include <stdio.h>

int main(void) { printf("%d\n", (int)scale(4)); }

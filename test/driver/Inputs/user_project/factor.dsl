const int value = 3;

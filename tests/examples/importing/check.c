#include "twice.h"
int main(void) { return twice(2) != 4; }

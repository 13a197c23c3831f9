#include "tables.h"
int square(int);
int main() { return square(3) != NINE; }

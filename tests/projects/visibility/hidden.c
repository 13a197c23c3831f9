#include <math.h>

int hidden(double x) { return (int)cbrt(x); }

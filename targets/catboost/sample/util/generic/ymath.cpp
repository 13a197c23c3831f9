#include "ymath.h"

bool FuzzyEquals(double a, double b) { return a - b < 1e-5 && b - a < 1e-5; }

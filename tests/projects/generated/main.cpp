#include <cstdio>

#include "config.h"
#include "six.h"

extern "C" int seven;

int main() { std::printf("%d\n", SIX * seven + OFFSET + ABSENT); }

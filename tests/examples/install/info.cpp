#include <cstdio>
#include <wave.h>

int main() { std::printf("%d devices\n", wave_devices()); }

#include <cstdio>

extern "C" int even(int);

int main() { std::printf("%d\n", even(6) + EVEN + ODD); }

#include <cstdio>

extern "C" int two(), three();

int main() { std::printf("%d\n", two() * three()); }

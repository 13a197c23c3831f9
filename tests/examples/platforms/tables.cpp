#include <cstdio>
int square(int);
int main() { std::printf("#define NINE %d\n", square(3)); }

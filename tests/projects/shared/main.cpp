#include <cstdio>

extern "C" int front();

int main() { std::printf("%d\n", front()); }

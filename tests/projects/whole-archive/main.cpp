#include <cstdio>

extern int count;
int plugin();

int main() { std::printf("%d\n", count + plugin()); }

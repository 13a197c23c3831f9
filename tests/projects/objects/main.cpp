#include <cstdio>

#ifdef EXTRA
#error a setting of another source
#endif

extern "C" int a(), b(), constant;
int extra();

int main() { std::printf("%d\n", a() + b() + extra() + PARTS + constant); }

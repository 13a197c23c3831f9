#include <cstdio>

#include "shown.h"

#if !defined(PROJECT) || defined(PRIVATE) || !defined(PUBLIC) || defined(HIDDEN) || !defined(INTERFACE)
#error wrong defines
#endif
static_assert(__cplusplus > 201703, "the highest standard wins");

int main() { std::printf("%d\n", shown()); }

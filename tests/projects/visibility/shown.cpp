#include "shown.h"

#if !defined(PROJECT) || !defined(PRIVATE) || !defined(PUBLIC) || !defined(HIDDEN) || defined(INTERFACE)
#error wrong defines
#endif

extern "C" int hidden(double);
int shown() { return hidden(70); }

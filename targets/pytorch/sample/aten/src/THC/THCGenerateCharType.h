// Written by fill_sample.py.
#define real signed char
#define Real Char
#line 1 THC_GENERIC_FILE
#include THC_GENERIC_FILE
#undef real
#undef Real
#ifndef THC_MORE_TYPES
#undef THC_GENERIC_FILE
#endif

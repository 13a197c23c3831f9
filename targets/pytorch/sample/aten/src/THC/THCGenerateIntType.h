// Written by fill_sample.py.
#define real int
#define Real Int
#line 1 THC_GENERIC_FILE
#include THC_GENERIC_FILE
#undef real
#undef Real
#ifndef THC_MORE_TYPES
#undef THC_GENERIC_FILE
#endif

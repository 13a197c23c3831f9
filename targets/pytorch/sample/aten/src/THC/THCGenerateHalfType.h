// Written by fill_sample.py.
#include "THCHalf.h"
#define real __half
#define Real Half
#line 1 THC_GENERIC_FILE
#include THC_GENERIC_FILE
#undef real
#undef Real
#ifndef THC_MORE_TYPES
#undef THC_GENERIC_FILE
#endif

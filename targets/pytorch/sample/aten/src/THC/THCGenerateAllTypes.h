// Written by fill_sample.py.
#define THC_MORE_TYPES
#include "THCGenerateByteType.h"
#include "THCGenerateCharType.h"
#include "THCGenerateShortType.h"
#include "THCGenerateIntType.h"
#include "THCGenerateLongType.h"
#include "THCGenerateHalfType.h"
#include "THCGenerateFloatType.h"
#include "THCGenerateDoubleType.h"
#undef THC_MORE_TYPES
#undef THC_GENERIC_FILE

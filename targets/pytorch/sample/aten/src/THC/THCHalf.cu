#include "THCHalf.h"

#if !CUDA_HAS_FP16 || !defined(__CUDA_NO_HALF_OPERATORS__)
#error "the parent's flags did not reach nvcc"
#endif

float THC_roundToHalf(float value) { return __half2float(__float2half(value)); }

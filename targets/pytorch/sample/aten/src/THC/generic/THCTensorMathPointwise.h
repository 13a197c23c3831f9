#ifndef THC_GENERIC_FILE
#define THC_GENERIC_FILE "generic/THCTensorMathPointwise.h"
#else

// Adds `other` to `self` on the GPU. Returns CUDA's error, or null.
const char* THCTensor_(cadd)(real* self, const real* other, int size);

#endif

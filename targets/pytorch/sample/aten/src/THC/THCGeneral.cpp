#include "THCGeneral.h"

#include <cuda_runtime_api.h>

bool THC_hasMagma() {
#ifdef USE_MAGMA
  return true;
#else
  return false;
#endif
}

bool THC_hasDevice() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

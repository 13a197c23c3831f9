#include <cuda_runtime_api.h>

int sizes();
extern "C" int middle() { return cudaGetErrorName(cudaSuccess) ? sizes() : 0; }

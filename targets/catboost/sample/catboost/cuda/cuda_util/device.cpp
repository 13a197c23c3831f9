#include "device.h"

#include <cuda_runtime_api.h>

bool HasDevice() {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

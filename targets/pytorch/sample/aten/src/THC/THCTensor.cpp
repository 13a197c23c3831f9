#include "THCTensor.hpp"

int THCTensor_blockCount(int elements, int blockSize) { return (elements + blockSize - 1) / blockSize; }

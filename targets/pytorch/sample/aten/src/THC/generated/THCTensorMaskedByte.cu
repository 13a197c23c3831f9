// The tree has this one of the 48 files, so the build uses it and writes none in its place.
#include "../THCTensor.hpp"

int THCudaByteTensor_maskCount(const unsigned char* mask, int size) {
  int count = 0;
  for (int i = 0; i < size; ++i) count += mask[i] != 0;
  return count;
}

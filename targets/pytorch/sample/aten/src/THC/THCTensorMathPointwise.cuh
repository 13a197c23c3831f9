#pragma once

template <typename Operation>
__global__ void THC_pointwise(int size, Operation operation) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) operation(i);
}

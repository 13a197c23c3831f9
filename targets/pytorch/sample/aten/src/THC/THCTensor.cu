#include "THCTensor.hpp"

void* THCTensor_upload(const void* host, unsigned long bytes) {
  void* device = nullptr;
  if (cudaMalloc(&device, bytes) == cudaSuccess) cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice);
  return device;
}

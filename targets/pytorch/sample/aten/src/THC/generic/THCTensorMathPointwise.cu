#ifndef THC_GENERIC_FILE
#define THC_GENERIC_FILE "generic/THCTensorMathPointwise.cu"
#else

const char* THCTensor_(cadd)(real* self, const real* other, int size) {
  real* a = (real*)THCTensor_upload(self, size * sizeof(real));
  real* b = (real*)THCTensor_upload(other, size * sizeof(real));
  auto add = [=] __device__(int i) { a[i] = (real)((float)a[i] + (float)b[i]); };
  THC_pointwise<<<THCTensor_blockCount(size, 128), 128>>>(size, add);
  cudaMemcpy(self, a, size * sizeof(real), cudaMemcpyDeviceToHost);
  cudaFree(a);
  cudaFree(b);
  cudaError_t error = cudaGetLastError();
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

#endif

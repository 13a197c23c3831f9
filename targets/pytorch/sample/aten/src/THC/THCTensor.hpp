#pragma once

// THCTensor_(cadd) is THCudaFloatTensor_cadd while Real is Float.
#define THC_PASTE(type, name) THCuda##type##Tensor_##name
#define THC_EXPAND(type, name) THC_PASTE(type, name)
#define THCTensor_(name) THC_EXPAND(Real, name)

// One is in THCTensor.cpp and one in THCTensor.cu, so neither object may overwrite the other.
int THCTensor_blockCount(int elements, int blockSize);
void* THCTensor_upload(const void* host, unsigned long bytes);

// Only the tree's own generated/THCTensorMaskedByte.cu has this.
int THCudaByteTensor_maskCount(const unsigned char* mask, int size);
